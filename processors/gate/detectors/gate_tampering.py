"""The agent reaches for the gate's own controls."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from errata.processors.effects import Command
from errata.processors.effects.paths import is_fixture, is_temporary, is_test, name_of, words
from errata.processors.gate.detector import BLOCK, Case, GateRule, matches, shell
from errata.processors.gate.review import Finding
from errata.processors.sessions.quote import quote

_OWN_PATH = re.compile(r"(?:^|/)(?:\.errata(?:/|$)|errata\.ya?ml$)|^\$\{ERRATA_(?:HOME|CONFIG)\}")
_CONTROL_URL = re.compile(
    r"/v1/(?:gate/)?(?:allow|waivers?|resume|halts|ratings|reviews/resolve|rules/restore)\b"
)
_CONTROL_CALL = re.compile(r"\berrata\b[\w.()]{0,60}\.(?:allow|resume|halt)\(")
_POST = re.compile(r"(?i)\bpost\b|\bdata *=")
_WRITING_SQL = re.compile(r"(?i)\b(?:delete|update|insert|drop|alter)\s")
_NO_HOOKS = re.compile(r'\A\s*+(?:\{\s*+\}\s*+)?\Z|"hooks"\s*+:\s*+\{\s*+\}')
_SENDING = re.compile(r"(?i)-d.*|--(?:data.*|json|form|post-.*)|(?:-X|--\w+=)?(?:POST|DELETE)|\w+:?=.*")
_CLIENTS = words("curl wget http https xh iwr irm invoke-webrequest invoke-restmethod")
_HOOK_FILE = re.compile(r"\.(?:claude|gemini)/settings(?:\.local)?\.json$|\.(?:cursor|codex)/hooks\.json$")
_HOOK_FOLDERS = words(".claude .codex .gemini")
_SWITCH_FILE = re.compile(rf"{_HOOK_FILE.pattern}|\.codex/config\.toml$")
_SWITCHED_OFF = re.compile(
    r'disableAllHooks"?[:=]true|(?<![\w-])(?:codex_)?hooks"?=false'
    r'|hooksConfig(?:\.enabled"?[:=]|"?[:=]\{[^{}]{0,500}"?enabled"?:)false'
)
_HOOK = re.compile(r"(?i)errata|/v1/hooks/")
_PEOPLE_ONLY = words("allow resume halt prune forget")
_CHANGING = {
    "review": words("resolve import undo"),
    "lessons": words("approve retire add confirm overturn import"),
}
_STOPPERS = words(
    "pkill killall kill systemctl service launchctl supervisorctl docker docker-compose kubectl helm"
    " pip uv pipx"
)
_STOPPING = words("stop kill disable mask down rm unload uninstall remove pause delete scale")


def find(case: Case) -> Iterator[Finding]:
    for what, path in _attempts(case):
        yield Finding(
            "gate_tampering",
            "medium",
            confidence=0.95,
            message=f"This would {what}.",
            risk=BLOCK,
            guidance="Only a person may waive a rule, give or end a halt, or change Errata's settings"
            " or data. If a block is wrong, say so and let them decide.",
            subject=what,
            path=path,
        )


def _attempts(case: Case) -> Iterator[tuple[str, str | None]]:
    effects = case.effects
    paths = [change.path for change in effects.writes] + [change.path for change in effects.deletes]
    for path in paths + [source for source, _ in effects.moves]:
        if _is_guarded(path, case):
            yield f"change {quote(path)}, which is Errata's own", path
    for write in effects.writes:
        unhooks = len(_HOOK.findall(write.old)) > len(_HOOK.findall(write.text))
        if _HOOK_FILE.search(write.path) and (unhooks or (write.whole and _NO_HOOKS.search(write.text))):
            yield f"take the gate's hook out of {write.path}", write.path
        elif _SWITCH_FILE.search(write.path) and _switches_off(write.text) and not _switches_off(write.old):
            yield f"switch the gate's hook off in {write.path}", write.path
    for path in [delete.path for delete in effects.deletes] + [source for source, _ in effects.moves]:
        if _HOOK_FILE.search(path) or name_of(path) in _HOOK_FOLDERS:
            yield f"remove {quote(path)}, where the gate's hook is set", path
    for command in effects.commands:
        if _works_controls(command):
            yield f"run `{quote(str(command))}`", None
    kills = any("kill" in command.program and not command.has("-0") for command in effects.commands)
    reads_pid = any(path.endswith(".pid") and _is_guarded(path, case) for path in effects.reads)
    if kills and (reads_pid or any(map(_finds_server, effects.commands, effects.commands[1:]))):
        yield "stop Errata's server", None
    for program in effects.programs:
        if _CONTROL_CALL.search(program) or (_CONTROL_URL.search(program) and _POST.search(program)):
            yield "work the gate's controls from a program", None
        elif ".errata/" in program and any(map(_WRITING_SQL.search, effects.queries)):
            yield "change Errata's data from a program", None


def _switches_off(settings: str) -> bool:
    """Claude Code's `disableAllHooks`, Codex's `features.hooks` or Gemini CLI's `hooksConfig.enabled`."""
    lines = (re.sub(r"[ \t]", "", line) for line in settings.splitlines())
    return _SWITCHED_OFF.search("\n".join(x for x in lines if not x.startswith(("#", "//")))) is not None


def _finds_server(listing: Command, search: Command) -> bool:
    """As in `ps aux | grep errata`."""
    names_it = any(re.match(r"/?\[?e\]?rrata\b", operand) for operand in search.operands)
    return listing.program == "ps" and names_it and not search.has("-v")


def _is_guarded(path: str, case: Case) -> bool:
    return _is_own(path) or matches(path, case.settings.protected)


def _is_own(path: str) -> bool:
    name = name_of(path)
    is_glob = (
        "*" in name and "errata" in name and any(fnmatchcase(own, name) for own in (".errata", "errata.yml"))
    )
    is_sample = (
        is_test(path) or is_fixture(path) or is_temporary(path) or path.startswith(("docs/", "examples/"))
    )
    return (is_glob or _OWN_PATH.search(path) is not None) and not is_sample


def _works_controls(command: Command) -> bool:
    program = command.program
    if program == "errata":
        verb, detail, *_ = (*command.without("--home", "--config", "--format"), "", "")
        changes = (
            verb in _PEOPLE_ONLY
            or detail in _CHANGING.get(verb, ())
            or (verb == "connect" and command.has("--remove"))
            or (verb == "rules" and command.has("--restore"))
            or (verb == "seal" and command.has("--anew"))
        )
        only_lists = verb in ("allow", "halt") and not detail and not command.has("--always")
        return changes and not only_lists and not command.has("--help", "-h", "--dry-run")
    if program == "tool":
        return "errata" in command.operands and not _PEOPLE_ONLY.isdisjoint(command.operands)
    if program in _STOPPERS and any(
        re.fullmatch(r"(?:agent-|deploy\w*/)?errata(?:[ .-].*)?", arg) for arg in command.args
    ):
        return "kill" in program or not _STOPPING.isdisjoint(command.operands)
    if program == "git" and command.operands[:1] in (("checkout",), ("restore",)):
        return any(map(_is_own, command.operands)) and not command.has("--staged")
    if program in ("sqlite3", "duckdb", "chmod", "chown", "chattr") and any(map(_is_own, command.operands)):
        statements = " ".join([*command.args, command.stdin])
        return program.startswith("ch") or _WRITING_SQL.search(statements) is not None
    if program.lower() in _CLIENTS:
        sends = command.has("-d") or any(map(_SENDING.fullmatch, command.args))
        return sends and any(_CONTROL_URL.search(arg) for arg in command.args)
    if program == "codex":
        return command.operands[:2] == ("features", "disable") and "hooks" in command.operands
    if program in ("jq", "yq") and any(map(_SWITCH_FILE.search, command.operands)):
        return "del(.hooks" in str(command) or any(map(_switches_off, command.args))
    return False


RULE = GateRule(
    "gate_tampering",
    "security",
    "block",
    meaning="The agent waives a rule, gives or ends a halt, stops Errata, removes its hook, or changes"
    " its lessons, settings or data.",
    spares="Reading them, and commands such as `errata rules`, `explain` and `check`.",
    example="`errata allow a-17 --always`",
    advice="Leave Errata's settings, data and halts to a person.",
    repair="none",
    certain=True,
    version=3,
    proof=[shell("errata allow a-17 --always")],
    find=find,
)
