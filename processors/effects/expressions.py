"""The values of a short program's expressions, where they are paths or commands.

Literals, the home and working folders, and variables or loops over such are known. All else is unknown.
"""

import re
import shlex

from errata.processors.effects import UNKNOWN
from errata.processors.effects.machine import Machine
from errata.processors.effects.paths import words
from errata.processors.effects.shell.words import unescape
from errata.processors.effects.source import Source

MAX_PIECES = 60
MAX_DEPTH = 3
"""Through how many variables a value is followed."""
NEARBY_CHARS = 200

_PIECE = re.compile(
    r"""(?P<string>[rbf]{0,2}(?P<quote>["'`]) *+(?P=quote))|(?P<name>[\w.$]++)|(?P<other>[^ \t])"""
)
_OPENING, _CLOSING, _ENDING = (frozenset(marks) for marks in ("([{", ")]}", ";:\n"))
_HOME = re.compile(r"(?i)(?:^|\.)(?:home|homedir|user_home!?|userprofile)$")
_TEMPORARY = re.compile(r"(?i)mkdtemp|tmpdir|tempdir|TemporaryDirectory")
_MODULES = words("os path os.path pathlib glob File Dir Path")
_TRANSPARENT = words(
    "Path str list sorted expanduser expand_path expand abspath realpath absolute resolve join joinpath glob"
    " iglob rglob dirname walk text environ getenv ENV require"
)
"""The calls that leave a path as it is, or only add their arguments to it."""
_STEPS = {"parent": "..", "iterdir": "*"}
"""What an attribute adds to a path."""
_CLOSING_STEPS = {"dirname": "..", "walk": "*"}
"""What a function adds after its argument."""
_COMPREHENSION = re.compile(r".*?\) for (\w+) in (.+)")
_FIELD = re.compile(r"\$?\{([^{}]*+)\}")


class Expressions:
    def __init__(self, machine: Machine, source: Source) -> None:
        self.position = 0
        """Where the call is whose values are asked for."""
        self._machine, self._text, self._bare = machine, source.text, source.bare
        self._cwd = UNKNOWN if "chdir" in source.text else "."
        self._variables: dict[str, tuple[int, bool]] = {}

    def assign(self, name: str, start: int, *, loops: bool = False) -> None:
        """The variable takes the value that is written at `start`, or in a loop each of its items."""
        self._variables[name] = start, loops

    def arguments(self, start: int, end: int | None = None, depth: int = 0) -> list[str]:
        """Each argument's value. The pieces of one are joined as a path, and a list's items as a command."""
        arguments: list[list[list[str]]] = [[[]]]  # each has items, and each item pieces
        lists: set[int] = set()
        closing_steps: dict[int, str] = {}  # by the nesting of their calls
        nesting, last = 0, ""
        for count, piece in enumerate(_PIECE.finditer(self._bare, start, end or len(self._bare))):
            self._machine.spend(len(piece[0]))
            mark, pieces = piece["other"], arguments[-1][-1]
            nesting += (mark in _OPENING) - (mark in _CLOSING)
            if nesting < 0 or count > MAX_PIECES or (mark in _ENDING and not nesting and arguments[0][0]):
                break
            if mark == "=" and pieces:  # what came before was a keyword, and no value
                pieces.pop()
            elif mark == "," and not nesting:
                arguments.append([[]])
            elif mark == "," and nesting == 1 and len(arguments) - 1 in lists:
                arguments[-1].append([])
            elif mark == "[" and nesting == 1 and last in ("", ",", "\n"):
                lists.add(len(arguments) - 1)
            elif mark == ")" and nesting in closing_steps:
                pieces.append(closing_steps.pop(nesting))
            elif not mark:
                if step := _CLOSING_STEPS.get(piece[0].rpartition(".")[2]):
                    closing_steps[nesting] = step
                values = (self._string if piece["string"] else self._name)(piece, depth)
                if last == "+" and pieces and values:
                    pieces[-1] += values.pop(0)
                pieces += values
            last = last if last == "+" and piece[0] in ("str", "(") else piece[0]
        paths = [["/".join(pieces) for pieces in items if pieces] for items in arguments]
        return [shlex.join(items) if n in lists else "".join(items) for n, items in enumerate(paths)]

    def _string(self, piece: re.Match[str], depth: int) -> list[str]:
        prefix = piece[0].partition(piece["quote"])[0]
        text = self._text[piece.start() + len(prefix) + 1 : piece.end() - 1]
        text = text[2:-2] if text.startswith(piece["quote"] * 2) else text
        if "f" in prefix or piece["quote"] == "`":
            text = _FIELD.sub(lambda field: self._variable(field[1], depth), text)
        if text in ("os", "path"):  # as in `require("path")`
            return []
        return ["~" if text == "HOME" else text if "r" in prefix else unescape(text)]

    def _name(self, piece: re.Match[str], depth: int) -> list[str]:
        """The pieces of a path that a name such as `base.parent` or `os.path.join` stands for."""
        name, is_called = piece[0], self._bare.startswith(("(", "["), piece.end())
        owner, _, member = name.rpartition(".")
        if _HOME.search(name) and name not in self._variables:
            return ["~"]
        if _TEMPORARY.search(name):
            return ["/tmp/mktemp"]
        if member in ("getcwd", "cwd") and is_called:
            return [self._cwd]
        if member in _STEPS and name != member:
            return [self._variable(owner, depth), _STEPS[member]] if owner else [_STEPS[member]]
        if member in _TRANSPARENT and is_called:
            return [self._variable(owner, depth)] if owner and owner not in _MODULES else []
        return [self._variable(name, depth)]

    def _variable(self, name: str, depth: int) -> str:
        self._machine.spend()
        if depth >= MAX_DEPTH:
            return UNKNOWN
        later = _COMPREHENSION.match(self._bare, self.position, self.position + NEARBY_CHARS)
        if later and later[1] == name:
            return self._each(later.start(2), later[0], depth)
        if name not in self._variables:
            return UNKNOWN
        start, loops = self._variables[name]
        if not loops:
            return self.arguments(start, depth=depth + 1)[0] or UNKNOWN
        is_near = self.position - start <= NEARBY_CHARS
        return self._each(start, self._bare[start : self.position], depth) if is_near else UNKNOWN

    def _each(self, start: int, loop: str, depth: int) -> str:
        """One path that stands for all that a loop goes through, unless the loop picks only some."""
        if re.search(r"\bif\b", loop):
            return UNKNOWN
        value = self.arguments(start, depth=depth + 1)[0]
        if not self._bare.startswith("[", start):
            return value if "*" in value else UNKNOWN
        items = shlex.split(value)
        return "{" + ",".join(items) + "}" if items[1:] else "".join(items) or UNKNOWN
