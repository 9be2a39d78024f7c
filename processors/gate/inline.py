"""What a short program in Python, JavaScript, Ruby or the like would do.

Only calls are followed, and only those whose arguments are literals, the home folder, or variables
set to such. Anything that is computed stays unknown.
"""

import re
import shlex
from collections.abc import Callable

from errata.processors.gate.effects import UNKNOWN
from errata.processors.gate.machine import Machine
from errata.processors.gate.shell.words import unescape
from errata.processors.gate.source import Sieve, Source

_CALLS = {
    "delete_tree": r"rmtree|remove_tree|rm_rf!?|rm_r|remove_dir|remove_entry|rimraf(?:\.sync)?"
    r"|RemoveAll|removeSync",
    "delete": r"os\.remove|unlink(?:Sync)?|File\.delete|rm(?:dir)?Sync|(?:fs|promises)\.rm|Deno\.remove",
    "shell": r"system|[pP]open|subprocess\.(?:run|call)|check_(?:call|output)|execSync|shell_exec|exec",
    "query": r"execute(?:script|many)?|query",
    "write": r"writeFile(?:Sync)?|appendFile(?:Sync)?|File\.write|file_put_contents",
    "write_to": r"write_text",
    "open": r"open",
}
may_act = Sieve(rf"\b(?:{'|'.join(_CALLS.values())})[ (]|drop_(?:all|database)|\.delete|errata|/v1/")
_EVENT = re.compile(
    r"(?<![\w.$])(?P<name>\$?\w++) *=(?![=>~]) *|\b(?:"
    + "|".join(f"(?P<{kind}>{names})" for kind, names in _CALLS.items())
    + r")(?: *\(| +(?=['\"]))"
)
_PIECE = re.compile(
    r"""(?P<string>[rbf]{0,2}(?P<quote>["'`]) *+(?P=quote))|(?P<name>[\w.$]++)|(?P<other>[^ \t])"""
)
_HOME = re.compile(r"(?i)(?:^|\.)(?:home|homedir|user_home!?|userprofile)$")
_TEMPORARY = re.compile(r"(?i)mkdtemp|tmpdir|tempdir|TemporaryDirectory")
_TRANSPARENT = re.compile(
    r"(?:^|\.)(?:Path|str|expanduser|expand_path|expand|abspath|resolve|join|environ|getenv|ENV)$"
)
_RECEIVER = re.compile(r"(?:Path\([^()\n]*\)|\w+)\.$")
_WRITTEN = re.compile(r"\.write(?:lines)?\(")
MAX_PIECES = 60
NEARBY_CHARS = 200


def run_program(machine: Machine, name: str, text: str, run_script: Callable[[str], str]) -> None:
    if may_act(text):
        machine.spend(4 * len(text))
        machine.effects.programs.append(text)
        _Program(machine, Source(name, text), run_script).run()


class _Program:
    def __init__(self, machine: Machine, source: Source, run_script: Callable[[str], str]) -> None:
        self._machine, self._source, self._run_script = machine, source, run_script
        self._assigned: dict[str, int] = {}

    def run(self) -> None:
        for event in _EVENT.finditer(self._source.bare):
            if event["name"]:
                self._assigned[event["name"]] = event.end()
            else:
                self._call(event)

    def _call(self, call: re.Match[str]) -> None:
        machine, bare = self._machine, self._source.bare
        first, second, *_ = [*self._arguments(call.end()), UNKNOWN]
        match call.lastgroup:
            case "delete_tree" | "delete":
                is_tree = call.lastgroup == "delete_tree" or "recursive" in bare[call.end() :][:NEARBY_CHARS]
                machine.delete(first or self._receiver(call), recursive=is_tree)
            case "shell" if first and self._source.language + call[0] != "pythonexec(":
                unread = machine.effects.unread  # a string that isn't shell says nothing of the action
                with machine.subshell():
                    self._run_script(first)
                machine.effects.unread = unread
            case "query" if ":memory:" not in self._source.text:
                machine.effects.queries.append(first)
            case "write" if UNKNOWN not in first:
                self._put(first, second, append="append" in call[0])
            case "write_to" if UNKNOWN not in (path := self._receiver(call)):
                self._put(path, first)
            case "open" if second[:1] in ("w", "a") and UNKNOWN not in first:
                written = _WRITTEN.search(bare, call.end(), call.end() + NEARBY_CHARS)
                text = self._arguments(written.end())[0] if written else UNKNOWN
                self._put(first, text, append=second[0] == "a")

    def _put(self, path: str, text: str, *, append: bool = False) -> None:
        if UNKNOWN in text:  # most often the file's own text, read and changed
            self._machine.edit(path, "", self._replacements())
        else:
            self._machine.write(path, text, append=append)

    def _replacements(self) -> str:
        """What `text.replace(old, new)` puts in, less the lines that were there."""
        self._machine.spend(len(self._source.bare))
        pairs = [self._arguments(call.end()) for call in re.finditer(r"\.replace\(", self._source.bare)]
        kept = {line for pair in pairs for line in pair[0].split("\n")}
        return "\n".join(
            line for pair in pairs for new in pair[1:2] for line in new.split("\n") if line not in kept
        )

    def _receiver(self, call: re.Match[str]) -> str:
        found = _RECEIVER.search(self._source.bare, max(0, call.start() - NEARBY_CHARS), call.start())
        return self._arguments(found.start(), end=found.end() - 1)[0] if found else UNKNOWN

    def _arguments(self, start: int, *, end: int | None = None, depth_left: int = 3) -> list[str]:
        """Each argument's value. The pieces of one are joined as a path, or as a command if in a list."""
        bare, nesting = self._source.bare, 0
        arguments: list[list[str]] = [[]]
        for count, piece in enumerate(_PIECE.finditer(bare, start, end or len(bare))):
            self._machine.spend(len(piece[0]))
            nesting += (piece[0] in "([{") - (piece[0] in ")]}")
            if nesting < 0 or count > MAX_PIECES or (piece[0] in ";\n" and not nesting and any(arguments)):
                break
            if piece[0] == "=" and arguments[-1]:  # what came before was a keyword, and no value
                arguments[-1].pop()
            elif piece[0] == "," and not nesting:
                arguments.append([])
            elif not piece["other"] and (value := self._value(piece, depth_left)) is not None:
                arguments[-1].append(value)
        if bare[start : start + 1] == "[":
            return [shlex.join(arguments[0]), UNKNOWN]
        return ["/".join(pieces) for pieces in arguments]

    def _value(self, piece: re.Match[str], depth_left: int) -> str | None:
        if piece["string"]:
            prefix = piece[0].partition(piece["quote"])[0]
            text = self._source.text[piece.start() + len(prefix) + 1 : piece.end() - 1]
            text = text[2:-2] if text.startswith(piece["quote"] * 2) else text
            text = (
                re.sub(r"\$?\{[^{}]*+\}", lambda _: UNKNOWN, text)
                if "f" in prefix or piece["quote"] == "`"
                else text
            )
            return (
                "~"
                if text == "HOME"
                else None
                if text in ("os", "path")
                else text
                if "r" in prefix
                else unescape(text)
            )
        name = piece["name"]
        if _HOME.search(name) and name not in self._assigned:
            return "~"
        if _TEMPORARY.search(name):
            return "/tmp/mktemp"
        if _TRANSPARENT.search(name) or name == "require":
            return None
        start = self._assigned.get(name)
        return self._arguments(start, depth_left=depth_left - 1)[0] if start and depth_left else UNKNOWN
