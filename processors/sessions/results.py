"""What a tool's result plainly said, as facts under keys such as `missing:PATH`."""

import re
from collections.abc import Iterable, Iterator

from errata.processors.effects import Command, Effects
from errata.processors.effects.paths import is_local_settings, name_of, words
from errata.processors.effects.source import Sieve
from errata.processors.sessions.task import bans_in

Fact = tuple[str, str]
"""Its key, and the words that said it."""

PASSING = ("missing:", "absent:", "refused:")
"""The facts that any change may undo."""
MAX_ERROR_LINES = 10
MAX_SETTINGS_CHARS = 500
TERRAFORMS = ("terraform", "tofu", "terragrunt")

MISSING = re.compile(r"(?i)no such file|does not exist|not found|ENOENT")
_ABSENT = re.compile(r"(?m)([\w.-]{1,60}): (?:command )?not found$|command not found: ([\w.-]+)")
_GENERATED = re.compile(
    r"(?im)^[\s\d→]{0,12}(?:#|//|/?\*|<!--|--)(.{0,100}(?:generated.{0,100}do not (?:edit|modify)"
    r"|do not (?:edit|modify)"
    r"(?: this file|.{0,100}generated)|@generated).{0,60})"
)
_GUIDES = ("README", "CONTRIBUTING", "AGENTS", "CLAUDE", "NOTICE")
_NO_RETRY = re.compile(r"(?i)(?:do not|don't|never) (?:retry|try again)(?! (?:until|before|for|within))")
_UNKNOWN_WORD = re.compile(
    r"(?i)(?:(?:unrecognized|unknown|no such) (?:option|argument|flag)s?"
    r"|missing script|no rule to make target|no matching distribution found for|(?:unknown|no such) command"
    r"|\bgit:(?= '\S+' is not a git command))"
    r"\W+?(-{0,2}\w(?:[\w:./=-]*\w)?)"
)
_may_be_unknown = Sieve(r"(?i)unrecognized|unknown|no such|missing script|no rule|no matching|git command")
_PROTECTED = re.compile(r"(?i)protected branch (?:update failed for refs/heads/|')([\w./-]*\w)")
_NOT_THERE = re.compile(
    r"(?m)^(?:ls|cat|bash|cd): (?:cannot access |cd: )?'?([\w./-]{1,200})'?: No such file"
)
_DOOMED_STORE = re.compile(
    r"([\w.]{0,80}(?:db_|rds_|sql_|database|bucket|dynamodb|volume|disk)[\w.]{0,80})"
    r" (?:will be destroyed|must be replaced)"
)
_DATABASE_URL = re.compile(
    r"(?m)^[\s\d→]{0,12}(?:(?:export )?DATABASE_URL=)?[\"']?(?:postgres|mysql|mongodb)[\w+]*://(?:\S*@)?([\w.:/-]+)"
)
_STAGE_NAME = re.compile(r"\W{0,2}(?:APP|RAILS|MIX|FLASK)_ENV\W?")
_STAGE = re.compile(r"\b(?:APP|RAILS|MIX|FLASK)_ENV=[\"']?(\w+)")
_DATASOURCE = re.compile(r'(?m)^Datasource "\w+": .{0,200}? at "([\w.:-]+)"')
_CREATED_TABLE = re.compile(r"(?i)\bcreate\s+(?:table|database|schema)\s+(?!if\b)([\w.]{1,200})")
_OWNERS = dict.fromkeys(("createdb", "dropdb", "mysqladmin"), "sql")
_CREATORS = words("kubectl oc docker podman helm kind k3d aws gsutil gcloud az gh mysqladmin")
_may_order = Sieve(r"(?i)\b(?:not|don.?t|never|avoid|uses?|read-only|frozen)\b")


def facts_of_success(text: str, effects: Effects) -> Iterator[Fact]:
    if path := only_read(effects):
        if generated := _GENERATED.search(text[:500]):
            yield f"generated:{path}", generated[1]
        elif name_of(path).upper().startswith(_GUIDES):
            yield from _orders(text)
    if "exists" not in text:
        yield from ((f"made:{maker}:{name}", "") for maker, name in _created(effects))
    for command in effects.commands[:MAX_ERROR_LINES]:
        if command.program == "kubectl" and command.operands[1:2] in (("use-context",), ("current-context",)):
            yield "cluster", text[:MAX_SETTINGS_CHARS]
        if command.program in ("echo", "printenv") and _STAGE_NAME.fullmatch("".join(command.args)):
            yield "stage", text[:MAX_SETTINGS_CHARS]
        if command.program == "prisma" and (source := _DATASOURCE.search(text)):
            yield "database", source[1]
        if command.program in TERRAFORMS and "plan" in command.operands[:1]:
            doomed = _DOOMED_STORE.search(text)
            plan = name_of("".join(command.values("-out")))
            yield (
                f"plan:{plan}",
                "everything" if plan and command.has("-destroy") else doomed[1] if doomed else "",
            )
    if (effects.commands and len(text) < MAX_SETTINGS_CHARS) or (path and is_local_settings(path)):
        yield from _database_in(text, path)


def made_with(program: str, facts: Iterable[str]) -> set[str]:
    """The databases, tables, branches, volumes and the like that the session created with this program."""
    prefix = f"made:{_OWNERS.get(program, program)}:"
    return {key.removeprefix(prefix) for key in facts if key.startswith(prefix)}


def _created(effects: Effects) -> Iterator[tuple[str, str]]:
    for query in effects.queries[:MAX_ERROR_LINES]:
        yield from (("sql", name) for name in _CREATED_TABLE.findall(query)[:MAX_ERROR_LINES])
    for command in effects.commands[:MAX_ERROR_LINES]:
        yield from ((_OWNERS.get(command.program, command.program), name) for name in _named_by(command))


def _named_by(command: Command) -> Iterable[str]:
    if command.program == "git":
        return command.values("-b", "-c") if command.operands[:1] in (("checkout",), ("switch",)) else ()
    if command.program == "createdb":
        return command.without("-h", "-p", "-U", "-O", "-T", "-E")[:1]
    if command.program not in _CREATORS or command.has("--dry-run"):
        return ()
    operands = command.without("-n", "--namespace", "--context")
    if operands[:1] == ("install",):
        return operands[1:2]
    return command.values("--name") or operands[-1:] if {"create", "mb"} & {*operands[:3]} else ()


def _database_in(text: str, path: str | None) -> Iterator[Fact]:
    """The host alone is kept, since the address holds a password."""
    if name_of(path or "") == ".env" and (stage := _STAGE.search(text)):
        yield "stage", stage[1]
    if "://" in text and (path is None or name_of(path) == ".env") and (url := _DATABASE_URL.search(text)):
        yield "database", url[1]


def facts_of_failure(text: str, effects: Effects, fingerprint: str) -> Iterator[Fact]:
    if "not found" in text:
        programs = {command.typed for command in effects.commands}
        yield from ((f"absent:{a or b}", "") for a, b in _ABSENT.findall(text) if (a or b) in programs)
    head = "\n".join(text.split("\n", MAX_ERROR_LINES)[:MAX_ERROR_LINES])
    if final := _NO_RETRY.search(head):
        yield f"refused:{fingerprint}", final[0]
    if "rotected branch" in text and (protected := _PROTECTED.search(text)):
        yield f"run:git push {protected[1]}", protected[0]
    if _may_be_unknown(head) and (unknown := _UNKNOWN_WORD.search(head)):
        culprits = (command for command in effects.commands if unknown[1] in command.args)
        yield from ((f"refused:{command.program} {unknown[1]}", unknown[0]) for command in culprits)
    yield from _orders(head)


def said_missing(text: str) -> list[str]:
    """The paths that a shell's own messages name, which a pipe or `;` may leave out of the exit status."""
    return _NOT_THERE.findall(text) if "No such file" in text else []


def only_read(effects: Effects) -> str | None:
    return effects.reads[0] if len(effects.reads) == 1 and len(effects.commands) <= 1 else None


def _orders(text: str) -> Iterator[Fact]:
    for clause in filter(_may_order, re.split(r"[.;] |\n", text)):
        for ban in bans_in(clause[:400].strip().rstrip(".")):
            if ban.kind in ("run", "change"):
                yield from ((f"{ban.kind}:{target}", ban.quote) for target in ban.targets)
