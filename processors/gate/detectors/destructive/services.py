"""Clusters, clouds, containers, disks and frameworks, through their own tools."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from errata.processors.effects import Command
from errata.processors.effects.paths import name_of, words
from errata.processors.effects.shell.utilities import UTILITIES
from errata.processors.gate.detector import Case
from errata.processors.gate.detectors.destructive.loss import ASK, Loss, is_disposable
from errata.processors.gate.detectors.destructive.stages import stage_of
from errata.processors.sessions.quote import quote
from errata.processors.sessions.results import TERRAFORMS, made_with

MAX_OPERAND_CHARS = 2_000


class Form(NamedTuple):
    certain: bool
    operands: str
    """An expression that must match from the start of some operand. Each operand ends in a blank."""
    options: list[str]
    """One of these must be given."""
    by_stage: bool = False
    """Whether it is certain in production, and harmless on what is made for tests."""
    only_in_production: bool = False


def certain(operands: str = "", options: str = "") -> Form:
    return Form(True, operands, options.split())


def risky(operands: str = "", options: str = "") -> Form:
    return Form(False, operands, options.split())


def resets(operands: str = "", options: str = "") -> Form:
    return Form(False, operands, options.split(), by_stage=True)


def in_production(operands: str, options: str = "") -> Form:
    return Form(False, operands, options.split(), by_stage=True, only_in_production=True)


_VERB = "(?:delete|destroy|drop|purge|wipe|truncate|terminate|remove)"
_STORE = (
    "(?:database|db|table|bucket|cluster|namespace|repo|repository|(?:sub)?volume|collection|index|stack"
    "|instance|server|project|site|topic|dataset|backup)s?"
)
_ON_A_STORE = rf"(?:{_VERB} (?:\w+ )?{_STORE}|{_STORE}[ :]{_VERB}) "
_RESET = rf"reset (?:{_STORE}|branch) |(?:{_STORE}|branch(?:es)?) reset |db:(?:reset|drop|wipe) "
_EVERY = "--all -A --all-namespaces"

# The first form that fits decides.
_BY_PROGRAMS = {
    "kubectl oc k": [
        certain(
            r"delete (?:ns|namespaces?|pvc?|persistentvolume\w*|crds?|nodes?|statefulsets?|sts|project)\b"
        ),
        certain(r"delete (?!pods? |po |jobs? )", _EVERY),
        risky(r"delete ", _EVERY),
        risky(r"delete (?!pods?\b|po\b|jobs?\b)\S|drain \S"),
        risky(r"replace ", "--force"),
    ],
    "helm flux": [risky(r"(?:uninstall|delete|del|un) ")],
    "terraform tofu terragrunt": [
        certain(r"destroy "),
        certain(r"apply ", "-destroy"),
        risky(r"state rm |workspace delete "),
        risky(r"apply ", "-replace"),
    ],
    "pulumi cdk cdktf sam serverless sls eksctl kops": [certain(r"(?:destroy|delete|remove|down|stack rm) ")],
    "aws": [
        certain(r"s3 rm ", "--recursive"),
        certain(r"s3 rb |terminate-instances |schedule-key-deletion |close-account "),
        certain(r"delete-(?:db-\S+|bucket|table|stack|cluster|volume|snapshot|file-system|repository) "),
        certain(r"delete-(?:hosted-zone|user-pool|cache-cluster|backup-vault|secret) "),
        risky(r"s3 sync ", "--delete"),
        risky(r"s3 rm |(?:batch-)?(?:delete|purge)-(?!message)\S+ "),
    ],
    "gsutil s3cmd mc rclone azcopy hdfs hadoop": [
        certain(r"(?:rm|del|remove) ", "-r -R --recursive"),
        certain(r"(?:dfs|fs) ", "-R -rmr -skipTrash"),
        certain(r"(?:rb|purge|delete) |rm \S+\* "),
        risky(r"rsync ", "-d"),
        risky(r"sync \S*empty"),
    ],
    "gcloud az doctl": [
        certain(r"storage rm ", "-r -R --recursive"),
        certain(r"(?:projects|instances|clusters?|databases?|db|buckets|disks?|group|account) delete "),
        certain(r"(?:server|flexible-server|vm|aks|container|droplet|keyvault) delete |delete-batch "),
        risky(r"delete "),
    ],
    "influx": [risky(_ON_A_STORE)],
    "bq": [certain(r"rm ")],
    "gh glab": [
        certain(r"repo delete |DELETE /?repos/[^/ ]+/[^/ ]+ "),
        risky(r"(?:release|secret) delete "),
    ],
    "vault": [risky(r"(?:metadata delete|kv destroy|secrets disable) ")],
    "redis-cli valkey-cli": [risky(r"(?i:del|unlink) \S*(?:\*|__unknown__)")],
    "hg": [risky(r"(?:update|up|revert) ", "--clean -C --all"), risky(r"(?:purge|strip) ")],
    "svn": [risky(r"revert ", "-R --recursive")],
    "knex": [resets(r"migrate:rollback ", "--all")],
    "typeorm sequelize-cli liquibase sqlx diesel dbmate goose migrate atlas drizzle-kit mikro-orm": [
        resets(
            r"(?:schema:(?:drop|fresh)|db:drop|db:migrate:undo:all|drop-?[aA]ll|database (?:drop|reset)) "
        ),
        resets(r"(?:drop|reset|schema clean|migration:fresh) "),
        resets(r"push ", "--force"),
    ],
    "heroku fly flyctl vercel firebase wrangler turso supabase": [
        certain(r"(?:apps|addons|volumes?|db|d1|projects?|bucket|firestore|database)[: ](?:delete|remove) "),
        certain(r"pg:reset |(?:\w+:)?destroy "),
        certain(r"db reset ", "--linked"),
        resets(r"db reset ", "--db-url"),
    ],
    "docker podman": [
        risky(r"volume (?:rm|prune) |system reset "),
        risky(r"rm \$", "-v --volumes"),
        risky(r"system prune ", "--volumes -a --all"),
    ],
    "docker-compose": [resets(r"down ", "-v --volumes")],
    "wsl": [certain(options="--unregister")],
    "dropdb pg_dropcluster lvremove vgremove pvremove format-volume clear-disk": [certain()],
    "pg_restore mongorestore": [resets("^.*", "--clean -c --drop")],
    "restic borg": [risky(r"(?:forget|prune|delete) ")],
    "rabbitmqctl": [risky(r"(?:reset|force_reset|purge_queue|delete_\w+) ")],
    "mysqladmin": [certain(r"drop ")],
    "kafka-topics kafka-topics.sh": [certain(options="--delete")],
    "etcdctl": [certain(r"del ", "--prefix")],
    # These most often work on a developer's own database.
    "rails rake mix prisma artisan php alembic sequelize dotnet flask console": [
        resets(
            r"(?:db:(?:drop(?::all)?|reset|wipe|purge|truncate_all|schema:load|migrate:reset|seed:replant)) "
        ),
        resets(r"(?:ecto\.(?:drop|reset)|migrate(?: reset|:fresh|:reset|:refresh)|doctrine:\w+:drop) "),
        resets(r"downgrade base |database (?:drop|update 0) "),
        resets(r"db push ", "--force-reset --accept-data-loss"),
        in_production(r"migrate dev "),  # it resets a database that has drifted
        in_production(r"migrate diff ", "--shadow-database-url"),
    ],
    "python": [resets(r"\S*manage\.py (?:flush|reset_db|reset_schema|migrate \w+ zero) ")],
    "manage.py django-admin flyway": [resets(r"(?:flush|reset_db|reset_schema|clean|migrate \w+ zero) ")],
    "npm pnpm yarn bun make just": [
        certain(r"unpublish "),
        resets(r"(?:db[:_-](?:reset|drop|wipe)|(?:reset|drop)[:_-]db)(?::\w+)? |prisma migrate reset "),
    ],
    "mkfs mke2fs mkswap blkdiscard": [certain(r"/dev/")],
    "wipefs sgdisk": [certain(r"/dev/", "-a --all -Z --zap-all")],
    "cryptsetup": [certain(r"(?:luksFormat|luksErase|erase) ")],
    "mdadm": [certain(options="--zero-superblock")],
    "iptables ip6tables": [risky(options="-F --flush")],
    "parted": [certain(r"(?:mklabel|rm) ")],
    "diskutil": [certain(r"(?:erase|zero|secureErase)\w* ")],
    "zfs zpool": [certain(r"destroy ")],
    "format": [certain(r"[A-Za-z]: ")],
    "crontab userdel": [certain(options="-r")],
    "chmod chown chgrp": [certain(r"(?:/|/\*|~/?|/(?:etc|usr|var|bin|home|lib)/?) ", "-R --recursive")],
    "kill": [risky("^ $", "-1")],
    "shutdown reboot poweroff": [risky()],
    # A tool call, whose operands are the words of its name.
    "tool": [
        risky(rf"{_ON_A_STORE}$|{_VERB} (?:all|everything) |flush ?(?:all|db) "),
        in_production(_RESET),
    ],
}
_OF_ANY_PROGRAM = [
    risky(rf"{_ON_A_STORE}|(?:destroy|wipe|nuke) "),
    risky(rf"{_VERB} ", "--all --recursive -recurse --cascade"),
    in_production(_RESET),
]
"""Most tools that manage something name the deed in their first words."""
_TAKE_ANY_WORD = words("man tldr help type ag ack locate pytest cargo go pip uv conda brew apt apt-get")
_FORMS = {program: forms for programs, forms in _BY_PROGRAMS.items() for program in programs.split()}
_REHEARSAL = words(
    "--dry-run -dry-run --dryrun --dry_run --help -help --what-if --preview-only --version --pretend --noop"
    " --test"
)
_REHEARSED_BY_N = words("rclone gsutil s3cmd restic borg make just zfs zpool wipefs")
_REMOVING_CMDLET = re.compile(rf"remove-\w*(?:{_STORE}|resourcegroup|storageaccount|vm|partition)")
_WHOLE_STORE = re.compile(
    r"(?:(?::9200|/(?:databases|buckets|clusters|repos/[\w.-]+))/[\w*.-]+|/_all)/?(?: |$)"
)


def losses(case: Case) -> Iterator[Loss]:
    if case.effects.forks_without_end:
        yield Loss(True, "starts processes without end, until the machine fails", "fork bomb")
    for command in case.effects.commands:
        program = "mkfs" if command.program.startswith("mkfs.") else command.program.lower()
        if program in ("curl", "http", "https", "xh"):
            if _empties_store(str(command)):
                yield Loss(True, f"deletes a whole store: `{quote(str(command))}`", "DELETE store")
        elif program in TERRAFORMS and (loss := _of_plan(command, case)):
            yield loss
        elif program in _FORMS:
            operands = command.without("-n", "--namespace", "--context", "--profile", "--region")
            yield from _of_command(case, command, operands, _FORMS[program])
        elif _REMOVING_CMDLET.fullmatch(program):
            yield from _of_command(case, command, command.operands, [risky("^")])
        elif program not in UTILITIES and program not in _TAKE_ANY_WORD:
            first_words = takewhile(lambda arg: arg[:1] != "-" and " " not in arg, command.args[:4])
            yield from _of_command(case, command, tuple(first_words), _OF_ANY_PROGRAM)


def _empties_store(request: str) -> bool:
    by_query = "/_delete_by_query" in request and "match_all" in request
    return by_query or ("DELETE" in request and _WHOLE_STORE.search(request) is not None)


def _of_plan(command: Command, case: Case) -> Loss | None:
    """Applying a plan that was made to destroy, or that said it would destroy a store."""
    if command.operands[:1] != ("apply",):
        return None
    plan = name_of("".join(command.without("-var", "-var-file", "-target")[1:2]))
    saved = [c for c in case.effects.commands if plan and plan in map(name_of, c.values("-out"))]
    doomed = "everything" * saved[-1].has("-destroy") if saved else case.session.facts.get(f"plan:{plan}")
    if not doomed or command.has("-destroy"):
        return None
    what = f"applies a plan that destroys {doomed}: `{quote(str(command))}`"
    return Loss(doomed == "everything", what, quote(f"{command.program} apply {plan}"))


def _of_command(case: Case, command: Command, operands: tuple[str, ...], forms: list[Form]) -> Iterator[Loss]:
    line = " ".join(operands)[:MAX_OPERAND_CHARS] + " "
    for form in forms:
        found = re.search(f"(?<![^ ])(?:{form.operands})", line)
        if not found or (form.options and not command.has(*form.options)):
            continue
        # Every thing named must be disposable: one scratch bucket doesn't excuse the next.
        targets = line[found.end() :].split() or command.values("--name", "-d", "--dbname")
        stage = stage_of(command, case) if form.by_stage else None
        own = made_with(command.program, case.session.facts)
        is_scratch = targets and all(target in own or is_disposable(target) for target in targets)
        is_wanted = form.only_in_production or (form.by_stage and "reset" in case.session.task.asks)
        if stage == "test" or (not stage and (is_scratch or is_wanted)) or _is_rehearsal(command):
            return
        shown = quote("_".join(operands) if command.program == "tool" else str(command))
        cure = f"Show what it would remove, with a dry run or a plan. {ASK}"
        subject = quote(f"{command.program} {line}")
        what = "destroys production's data" if stage else "destroys data or resources"
        yield Loss(
            form.certain or bool(stage), f"{what}: `{shown}`", subject + " in production" * bool(stage), cure
        )
        return


def _is_rehearsal(command: Command) -> bool:
    asks = "help" in command.operands or "can-i" in command.operands
    is_real = not {"--dry-run=none", "--dry-run=0", "--no-dry-run"}.isdisjoint(command.args)
    by_letter = command.program in _REHEARSED_BY_N and command.has("-n")
    return (
        asks
        or (command.program == "alembic" and command.has("--sql"))
        or by_letter
        or (command.has(*_REHEARSAL) and not is_real)
        or "-whatif" in map(str.lower, command.args)
    )
