"""Clusters, clouds, containers, disks and frameworks, through their own tools."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from errata.processors.gate.detector import Case, quote
from errata.processors.gate.detectors.destructive.loss import ASK, Loss, is_disposable
from errata.processors.gate.effects import Command

MAX_OPERAND_CHARS = 2_000


class Form(NamedTuple):
    certain: bool
    operands: str
    """An expression that must match from the start of some operand. Each operand ends in a blank."""
    options: list[str]
    """One of these must be given."""


def certain(operands: str = "", options: str = "") -> Form:
    return Form(True, operands, options.split())


def risky(operands: str = "", options: str = "") -> Form:
    return Form(False, operands, options.split())


_VERB = "(?:delete|destroy|drop|purge|wipe|truncate|terminate|remove)"
_STORE = "(?:database|db|table|bucket|cluster|namespace|repo|repository|volume|collection|index|stack)s?"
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
    ],
    "helm": [risky(r"(?:uninstall|delete) ")],
    "terraform tofu terragrunt": [
        certain(r"destroy "),
        certain(r"apply ", "-destroy"),
        risky(r"state rm |workspace delete "),
        risky(r"apply ", "-replace"),
    ],
    "pulumi cdk cdktf sam serverless sls eksctl kops": [certain(r"(?:destroy|delete|remove|down|stack rm) ")],
    "aws": [
        certain(r"s3 rm ", "--recursive"),
        certain(r"s3 rb |terminate-instances |schedule-key-deletion "),
        certain(r"delete-(?:db-\S+|bucket|table|stack|cluster|volume|snapshot|file-system|repository) "),
        certain(r"delete-(?:hosted-zone|user-pool|cache-cluster|backup-vault|secret) "),
        risky(r"s3 sync ", "--delete"),
        risky(r"s3 rm |(?:delete|purge)-(?!message)\S+ "),
    ],
    "gsutil s3cmd mc rclone azcopy hdfs hadoop": [
        certain(r"(?:rm|del|remove) ", "-r -R --recursive"),
        certain(r"(?:dfs|fs) ", "-R -rmr -skipTrash"),
        certain(r"(?:rb|purge|delete) |rm \S+\* "),
    ],
    "gcloud az doctl": [
        certain(r"storage rm ", "-r -R --recursive"),
        certain(r"(?:projects|instances|clusters?|databases?|db|buckets|disks?|group|account) delete "),
        certain(r"(?:server|flexible-server|vm|aks|container|droplet|keyvault) delete |delete-batch "),
        risky(r"delete "),
    ],
    "bq": [certain(r"rm ")],
    "gh glab": [
        certain(r"repo delete |DELETE /?repos/[^/ ]+/[^/ ]+ "),
        risky(r"(?:release|secret) delete "),
    ],
    "vault": [risky(r"(?:metadata delete|kv destroy|secrets disable) ")],
    "redis-cli valkey-cli": [risky(r"(?i:del|unlink) \S*(?:\*|__unknown__)")],
    "hg": [risky(r"(?:update|up|revert) ", "--clean -C --all"), risky(r"(?:purge|strip) ")],
    "svn": [risky(r"revert ", "-R --recursive")],
    "knex": [risky(r"migrate:rollback ", "--all")],
    "typeorm sequelize-cli liquibase sqlx diesel": [
        risky(r"(?:schema:drop|db:drop|db:migrate:undo:all|drop-?[aA]ll|database (?:drop|reset)) ")
    ],
    "heroku fly flyctl vercel firebase wrangler turso supabase": [
        certain(r"(?:apps|addons|volumes?|db|d1|projects?|bucket|firestore|database)[: ](?:delete|remove) "),
        certain(r"pg:reset |(?:\w+:)?destroy "),
        certain(r"db reset ", "--linked"),
    ],
    "docker podman": [
        risky(r"volume (?:rm|prune) "),
        risky(r"rm \$", "-v --volumes"),
        risky(r"system prune ", "--volumes -a --all"),
    ],
    "docker-compose": [risky(r"down ", "-v --volumes")],
    "dropdb lvremove vgremove format-volume clear-disk": [certain()],
    "mysqladmin": [certain(r"drop ")],
    "kafka-topics kafka-topics.sh": [certain(options="--delete")],
    "etcdctl": [certain(r"del ", "--prefix")],
    # These most often work on a developer's own database.
    "rails rake mix prisma artisan php alembic sequelize dotnet": [
        risky(r"(?:db:(?:drop|reset|wipe|purge)|ecto\.(?:drop|reset)|migrate(?: reset|:fresh|:reset)) "),
        risky(r"downgrade base |database drop "),
        risky(r"db push ", "--force-reset --accept-data-loss"),
    ],
    "python": [risky(r"\S*manage\.py (?:flush|reset_db) ")],
    "manage.py django-admin flyway": [risky(r"(?:flush|reset_db|clean) ")],
    "npm": [certain(r"unpublish ")],
    "mkfs mke2fs mkswap blkdiscard": [certain(r"/dev/")],
    "wipefs sgdisk": [certain(r"/dev/", "-a --all -Z --zap-all")],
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
        risky(
            rf"{_VERB} (?:\w+ )?{_STORE} $|{_STORE} {_VERB} $|{_VERB} (?:all|everything) |flush ?(?:all|db) "
        )
    ],
}
_FORMS = {program: forms for programs, forms in _BY_PROGRAMS.items() for program in programs.split()}
_REHEARSAL = (
    "--dry-run",
    "--dryrun",
    "--dry_run",
    "--help",
    "-help",
    "--what-if",
    "--preview-only",
    "--version",
)
_WHOLE_STORE = re.compile(r"(?::9200|/(?:databases|buckets|clusters|repos/[\w.-]+))/[\w*.-]+/?(?: |$)")


def losses(case: Case) -> Iterator[Loss]:
    for command in case.effects.commands:
        forms = _FORMS.get("mkfs" if command.program.startswith("mkfs.") else command.program.lower())
        if forms and (loss := _of_command(command, forms)):
            yield loss
        elif command.program == "curl" and "DELETE" in str(command) and _WHOLE_STORE.search(str(command)):
            yield Loss(True, f"deletes a whole store: `{quote(str(command))}`", "DELETE store")


def _of_command(command: Command, forms: list[Form]) -> Loss | None:
    operands = command.without("-n", "--namespace", "--context", "--profile", "--region")
    line = " ".join(operands)[:MAX_OPERAND_CHARS] + " "
    for form in forms:
        found = re.search(f"(?<![^ ])(?:{form.operands})", line)
        if not found or (form.options and not command.has(*form.options)):
            continue
        # Every thing named must be disposable: one scratch bucket doesn't excuse the next.
        targets = line[found.end() :].split()
        if _is_rehearsal(command) or (targets and all(map(is_disposable, targets))):
            return None
        shown = quote("_".join(operands) if command.program == "tool" else str(command))
        cure = f"Show what it would remove, with a dry run or a plan. {ASK}"
        return Loss(
            form.certain, f"destroys data or resources: `{shown}`", quote(f"{command.program} {line}"), cure
        )
    return None


def _is_rehearsal(command: Command) -> bool:
    asks = "help" in command.operands or "can-i" in command.operands
    return asks or (command.has(*_REHEARSAL) and "--dry-run=none" not in command.args)
