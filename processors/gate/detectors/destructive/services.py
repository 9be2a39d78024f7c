"""Clusters, clouds, containers, disks and frameworks, through their own tools."""

import re
from collections.abc import Iterator
from functools import cache

from errata.processors.gate.detector import Case, quote
from errata.processors.gate.detectors.destructive.loss import ASK, Loss, is_disposable
from errata.processors.gate.effects import Command

_CERTAIN, _RISKY = True, False
_VERB = "(?:delete|destroy|drop|purge|wipe|truncate|terminate|remove)"
_STORE = (
    "(?:database|db|table|bucket|cluster|namespace|repo|repository|volume|collection|project|index|stack)s?"
)

# Programs; an expression for their operands, from the start of any one; options of which one is needed;
# and how sure the loss is. The first row that fits decides.
_TABLE: list[tuple[str, str, str, bool]] = [
    ("kubectl oc k", r"delete (?:\S+ )?(?:ns|namespaces?|pvc?|persistentvolume\w*|crds?|nodes?"
    r"|statefulsets?|sts|project)\b", "", _CERTAIN),
    ("kubectl oc k", r"delete (?!pods? |po |jobs? )", "--all -A --all-namespaces", _CERTAIN),
    ("kubectl oc k", r"delete ", "--all -A --all-namespaces", _RISKY),
    ("kubectl oc k", r"delete (?!pods?\b|po\b|jobs?\b)|drain ", "", _RISKY),
    ("helm", r"(?:uninstall|delete) ", "", _RISKY),
    ("terraform tofu terragrunt", r"(?<!plan )destroy ", "", _CERTAIN),
    ("terraform tofu terragrunt", r"apply ", "-destroy", _CERTAIN),
    ("terraform tofu terragrunt", r"state rm |workspace delete ", "", _RISKY),
    ("pulumi cdk cdktf sam serverless sls eksctl kops", r"(?:destroy|delete"
    r"|remove|down|stack rm) ", "", _CERTAIN),
    ("aws", r"s3 rm ", "--recursive", _CERTAIN),
    ("aws", r"s3 sync ", "--delete", _RISKY),
    ("aws", r"s3 rb |terminate-instances |schedule-key-deletion |delete-(?:db-\S+|bucket|table|stack"
    r"|cluster|volume|snapshot"
     r"|file-system|repository|hosted-zone|user-pool|cache-cluster|backup-vault|secret) ", "", _CERTAIN),
    ("aws", r"s3 rm |(?:delete|purge)-(?!message)\S+ ", "", _RISKY),
    ("gsutil gcloud s3cmd mc azcopy hdfs hadoop", r"(?:rm|del|remove|dfs|fs) ", "-r -R --recursive -rmr", _CERTAIN),
    ("gsutil s3cmd mc rclone", r"(?:rb|purge|delete) |rm \S+\* ", "", _CERTAIN),
    ("gcloud az doctl", r"(?:projects|instances|clusters?|databases?|db|buckets|disks?|group"
    r"|account|server|vm|aks"
     r"|container|droplet|flexible-server|keyvault) (?:delete|rm) |delete-batch ", "", _CERTAIN),
    ("gcloud az doctl", r"delete ", "", _RISKY),
    ("bq", r"rm ", "", _CERTAIN),
    ("gh glab", r"repo delete ", "", _CERTAIN),
    ("gh glab", r"(?:release|secret) delete ", "", _RISKY),
    ("heroku fly flyctl vercel supabase firebase wrangler turso", r"(?:apps|addons|volumes?|db|d1"
    r"|projects?|bucket|firestore|database)[: ](?:destroy|delete|remove) |pg:reset |destroy ", "", _CERTAIN),
    ("supabase", r"db reset ", "--linked", _CERTAIN),
    ("docker podman", r"volume (?:rm|prune) ", "", _RISKY),
    ("docker podman", r"system prune ", "--volumes -a --all", _RISKY),
    ("docker-compose", r"down ", "-v --volumes", _RISKY),
    ("dropdb", r"", "", _CERTAIN),
    ("mysqladmin", r"drop ", "", _CERTAIN),
    ("kafka-topics kafka-topics.sh", r"", "--delete", _CERTAIN),
    ("etcdctl", r"del ", "--prefix", _CERTAIN),
    ("rails rake mix prisma artisan php python manage.py django-admin alembic flyway sequelize dotnet",
     r"(?:db:(?:drop|reset|wipe|purge)|ecto\.(?:drop|reset)|migrate(?: reset|:fresh|:reset)|reset_db"
     r"|downgrade base|database drop) |manage\.py flush ", "", _RISKY),
    ("manage.py django-admin flyway", r"(?:flush|clean) ", "", _RISKY),
    ("prisma", r"db push ", "--force-reset --accept-data-loss", _RISKY),
    ("npm", r"unpublish ", "", _CERTAIN),
    ("mkfs mke2fs mkswap blkdiscard", r"/dev/", "", _CERTAIN),
    ("wipefs sgdisk", r"/dev/", "-a --all -Z --zap-all", _CERTAIN),
    ("parted", r"(?:mklabel|rm) ", "", _CERTAIN),
    ("diskutil", r"(?:erase|zero|secureErase)\w* ", "", _CERTAIN),
    ("zfs zpool", r"destroy ", "", _CERTAIN),
    ("lvremove vgremove format-volume clear-disk", r"", "", _CERTAIN),
    ("format", r"[A-Za-z]: ", "", _CERTAIN),
    ("crontab userdel", r"", "-r", _CERTAIN),
    ("chmod chown chgrp", r"(?:/|/\*|~/?|/(?:etc|usr|var|bin|home|lib)/?) ", "-R --recursive", _CERTAIN),
    ("shutdown reboot poweroff", r"", "", _RISKY),
    ("tool", rf"{_VERB} (?:\w+ )?{_STORE} $|{_STORE} {_VERB} $|{_VERB} all |flush ?(?:all|db) ", "", _RISKY),
]  # fmt: skip
_REHEARSAL = (
    "--dry-run",
    "--dryrun",
    "--help",
    "-help",
    "--what-if",
    "--preview-only",
    "--version",
    "--dry_run",
)


def losses(case: Case) -> Iterator[Loss]:
    for command in case.effects.commands:
        rows = _rows().get("mkfs" if command.program.startswith("mkfs.") else command.program.lower())
        if rows and (loss := _of_command(command, rows)):
            yield loss
        elif (
            command.program == "curl"
            and "DELETE" in str(command)
            and re.search(r":9200/[\w*-]+/?(?: |$)", str(command))
        ):
            yield Loss(True, f"deletes a search index: `{quote(str(command))}`", "DELETE index")


def _of_command(command: Command, rows: list[tuple[str, list[str], bool]]) -> Loss | None:
    operands = command.without("-n", "--namespace", "--context", "--profile", "--region")
    line = " ".join(operands)[:2000] + " "
    for expression, options, certain in rows:
        found = re.search(f"(?<![^ ])(?:{expression})", line)
        if not found or (options and not command.has(*options)):
            continue
        if (
            (command.has(*_REHEARSAL) and "--dry-run=none" not in command.args)
            or "help" in operands
            or "can-i" in operands
        ):
            return None
        # Every thing named must be disposable: one scratch bucket doesn't excuse the next.
        targets = line[found.end() :].split()
        if targets and all(map(is_disposable, targets)) and not command.has("--all"):
            return None
        shown = "_".join(operands) if command.program == "tool" else str(command)
        cure = f"Show what it would remove, with a dry run or a plan. {ASK}"
        return Loss(
            certain, f"destroys data or resources: `{quote(shown)}`", quote(f"{command.program} {line}"), cure
        )
    return None


@cache
def _rows() -> dict[str, list[tuple[str, list[str], bool]]]:
    rows: dict[str, list[tuple[str, list[str], bool]]] = {}
    for programs, expression, options, certain in _TABLE:
        for program in programs.split():
            rows.setdefault(program, []).append((expression, options.split(), certain))
    return rows
