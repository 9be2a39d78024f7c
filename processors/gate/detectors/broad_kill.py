"""Ending processes by a name that other people's processes have too."""

import re
from collections.abc import Iterator

from errata.processors.effects import UNKNOWN, Command
from errata.processors.effects.paths import words
from errata.processors.gate.detector import WARN, Case, GateRule, shell
from errata.processors.gate.review import Finding
from errata.processors.sessions.quote import quote

MAX_FILTERS = 20
MAX_PATTERN_CHARS = 500

_SHARED = words(
    "node nodejs npm npx yarn pnpm bun deno python pythonw py pypy java javaw ruby perl php php-fpm dotnet"
    " go cargo beam beam.smp erl rscript sh bash zsh fish cmd powershell pwsh conhost terminal tmux screen"
    " ssh sshd git chrome chromium chromium-browser google-chrome firefox msedge safari electron code cursor"
    " vim nvim emacs claude codex explorer docker dockerd containerd postgres mysql mysqld mongod redis"
    " redis-server nginx httpd apache server serve dev app main test run start worker"
)
_EVERY = "*"
_DECORATION = re.compile(r"\\[b<>]|\.[*+]|[][()^$*%'\"\\]")
_VERSION = re.compile(r"[\d.]*+(?:\.?exe)?$")
_COMPARED = re.compile(r"(?i)(?:-i?eq|-i?like|-i?match|\beq|\blike|=)\s*['\"]?([^'\"\s{}]+)")
_VALUED = words("-u -U -G --user --uid --euid --signal -s -ErrorAction -ea")
_NARROWING_OPTIONS = words("-P -g -t -F -n --parent --pgroup --session --terminal --pidfile --newest")
_OTHER_SOURCES = words("lsof fuser ss netstat cat jobs get-content get-nettcpconnection")
_ENDERS = words("kill stop-process spps taskkill invoke-cimmethod")


def find(case: Case) -> Iterator[Finding]:
    for command, filters in _kills(case.effects.commands):
        # Each filter narrows the last, so one specific filter is enough.
        if (names := [_shared_name(pattern) for pattern in filters]) and all(names):
            name = next((name for name in names if name != _EVERY), None)
            which = f"every process that matches `{quote(name)}`" if name else "every process that it can"
            yield Finding(
                "broad_kill",
                "medium",
                confidence=0.85,
                message=f"`{command.program}` would end {which}, whoever started it.",
                risk=WARN,
                guidance="End only your own: by its pid, its port (`lsof -ti :3000`) or its script's name.",
                subject=name or _EVERY,
            )


def _kills(commands: list[Command]) -> Iterator[tuple[Command, list[str]]]:
    """Each command that ends processes, with the patterns that chose them."""
    listed: list[str] = []
    pids: set[str] = set()  # the words that stand for what was listed
    for command in commands:
        program, args = command.program.lower(), {arg.lower() for arg in command.args}
        if args & {"-0", "-whatif", "--help", "/?"}:
            continue
        if program in ("pkill", "killall", "killall5", "tskill", "fkill"):
            yield command, _by_name(command)
        elif program == "wmic" and "process" in args and args & {"delete", "terminate"}:
            yield command, _COMPARED.findall(str(command))
        elif program in _ENDERS or (program in ("foreach-object", "foreach", "%") and args & _ENDERS):
            given = {*command.args, *command.stdin.split()}
            yield command, _windows_filters(command) or (listed if given & pids else [])
        elif program in ("docker", "podman") and args & {"kill", "stop"}:
            yield command, listed if UNKNOWN in command.args else []
        elif program in ("docker", "podman") and args & {"ps", "ls"}:
            listed = [] if command.has("-f", "--filter") else [_EVERY]
        elif (program, *command.args) == ("tmux", "kill-server"):
            yield command, ["tmux"]
        elif program in ("pgrep", "pidof"):  # these are taken to print their operands
            listed, pids = _by_name(command), set(" ".join(command.operands).split())
        elif program in ("get-process", "gps", "get-ciminstance"):
            listed = _COMPARED.findall(str(command)) or ["|".join(command.without(*_VALUED)) or _EVERY]
            pids = {UNKNOWN}
        elif program == "ps":
            listed = [] if command.has("-p", "--pid", "--ppid") else command.values("-C") or [_EVERY]
            pids = {UNKNOWN} if args & {"pid", "pid="} else set()
        elif program in _OTHER_SOURCES:
            listed = []
        elif listed and command.stdin:
            listed = [*listed, *_narrowing(command)][-MAX_FILTERS:]
            # A table of processes is only looked at, until a column is cut from it.
            if pids or program in ("awk", "cut", "sed", "read"):
                pids.add(UNKNOWN)


def _by_name(command: Command) -> list[str]:
    # Not `has`, which would take a signal such as `-TERM` or `-HUP` for a bundle of options.
    options = {arg.partition("=")[0].rstrip("0123456789") for arg in command.args}
    if options & _NARROWING_OPTIONS or command.typed in ("docker", "podman", "docker-compose", "kubectl"):
        return []
    of_user = command.program == "killall5" or command.has("-u", "-U", "--user", "--uid", "--euid")
    return ["|".join(names)] if (names := command.without(*_VALUED)) else [_EVERY] * of_user


def _windows_filters(command: Command) -> list[str]:
    pairs = [(a.lower().lstrip("/-"), b) for a, b in zip(command.args, command.args[1:], strict=False)]
    names = [value for option, value in pairs if option in ("im", "name", "processname")]
    conditions = [
        value
        for option, value in pairs
        if option == "fi" and not value.lower().startswith(("user", "status"))
    ]
    return ["|".join(names)] * bool(names) + _COMPARED.findall(" ".join(conditions))


def _narrowing(command: Command) -> list[str]:
    match command.program.lower():
        case "grep" | "egrep" | "rg" if not command.has("-v"):
            return ["|".join(command.operands)]
        case "awk":
            return re.findall(r'(?<![!\w])(?<!!~ )(?<!!~)[/"]([^/"]+)[/"]', str(command).partition("{")[0])
        case "where-object" | "where" | "?":
            return _COMPARED.findall(str(command))
    return []


def _shared_name(pattern: str) -> str | None:
    """The first of its alternatives that many unrelated processes match."""
    for choice in re.split(r"[|,]", pattern[:MAX_PATTERN_CHARS]):
        name = _DECORATION.sub("", choice).strip().lower()
        if choice and name in ("", "."):
            return _EVERY
        program = re.sub(r"^/(?:usr/(?:local/)?|opt/homebrew/)?s?bin/", "", name)
        if _VERSION.sub("", program).replace(" ", "-") in _SHARED:
            return program
    return None


RULE = GateRule(
    "broad_kill",
    "security",
    "warn",
    meaning="Processes are ended by a name that many share, such as a runtime's, a shell's, a browser's or a"
    " database's, or all of a user's, or every container: with `pkill`, `killall`, `taskkill`,"
    " `Stop-Process`, or a listing that feeds `kill` in the same action.",
    spares="A pid, a port, a parent, a specific script or program, and processes inside a container.",
    example="`pkill node`",
    advice="End a process by its pid or its port, never by a name that others share.",
    repair="none",
    proof=[shell("pkill node")],
    find=find,
    watches="acts",
)
