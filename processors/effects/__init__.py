"""What an action would do. The rules read this, and never the action's raw text."""

from dataclasses import dataclass, field
from functools import cached_property

from errata.processors.effects.footprint import Presence
from errata.processors.effects.source import Source

# Stand-ins for text that only running the action would give. They are spelled as shell variables so
# that they come through a nested `bash -c` unchanged.
UNKNOWN = "${__unknown__}"
DOWNLOAD = "${__download__}"
SOME = "__some__"
"""Part of a path that stands for the files which a filter picks, as in `find -mtime +7`."""

_READERS = frozenset(
    ("cat", "cd", "echo", "find", "grep", "head", "ls", "nl", "pwd", "sed", "sort", "tail", "wc")
)


class Unreadable(Exception):
    """The action is past a budget. The message completes "It was not evaluated because …"."""


@dataclass(slots=True, unsafe_hash=True)
class Command:
    """One program that would run, with its wrappers taken off and its variables filled in."""

    program: str
    args: tuple[str, ...]
    stdin: str = ""
    typed: str = ""
    """The first word as it was typed: a wrapper, a path, or the program's bare name."""
    folder: str = "."
    """Where it runs."""
    given: tuple[str, ...] = ()
    """What it is started with: the shell's variables as `NAME=value`, and its wrappers' words."""
    operands: tuple[str, ...] = field(init=False, compare=False, repr=False)
    _options: frozenset[str] | None = field(default=None, init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        self.operands = tuple([arg for arg in self.args if arg[:1] != "-"])

    def _read_options(self) -> frozenset[str]:
        options = {arg.partition("=")[0] for arg in self.args if arg[:1] == "-" and arg[-6:] != "=false"}
        bundles = [option[1:] for option in options if option[1:].isalpha()]
        return frozenset(options | {f"-{letter}" for bundle in bundles for letter in bundle})

    def has(self, *options: str) -> bool:
        """Whether any of the options is given; `-r` is also found in `-rf`."""
        if self._options is None:
            self._options = self._read_options()
        return not self._options.isdisjoint(options)

    def values(self, *options: str) -> list[str]:
        """What is given as `--option value` or `--option=value`."""
        if len(self.operands) == len(self.args) and options[0][0] == "-":
            return []
        apart = [value for name, value in zip(self.args, self.args[1:], strict=False) if name in options]
        joined = [arg.partition("=") for arg in self.args]
        return apart + [value for name, _, value in joined if value and name in options]

    def without(self, *options: str) -> tuple[str, ...]:
        """The operands, less the values of these options."""
        if not any(map(self.args.__contains__, options)):
            return self.operands
        pairs = zip(("", *self.args), self.args, strict=False)
        return tuple(arg for before, arg in pairs if before not in options and not arg.startswith("-"))

    def __str__(self) -> str:
        return " ".join((self.program, *self.args))


@dataclass(frozen=True)
class Write:
    path: str
    """Relative for a file in the workspace, as are all paths here."""
    text: str = ""
    """The text put in, as far as it is known."""
    old: str = ""
    """The text that it replaces."""
    whole: bool = True
    """Whether the file is replaced, and not edited or added to."""

    @cached_property
    def source(self) -> Source:
        return Source(self.path, self.text)


@dataclass(frozen=True)
class Delete:
    path: str
    recursive: bool = False
    own: bool = False
    """Whether the session made it."""


@dataclass
class Effects:
    commands: list[Command] = field(default_factory=list)
    reads: list[str] = field(default_factory=list)
    writes: list[Write] = field(default_factory=list)
    deletes: list[Delete] = field(default_factory=list)
    moves: list[tuple[str, str]] = field(default_factory=list)
    made: list[str] = field(default_factory=list)
    """Files and folders that it brings into being."""
    found: dict[str, Presence] = field(default_factory=dict)
    """What it leaves at each path that it makes or removes."""
    probed: list[str] = field(default_factory=list)
    """Paths that it tests for, or writes only if nothing is there."""
    copied: list[str] = field(default_factory=list)
    moved: dict[str, str] = field(default_factory=dict)
    """Where each of the user's files that the session moved now lies, and where it was."""
    discarded: list[Delete] = field(default_factory=list)
    """The user's files that it deletes in the place to which they were moved, by their old paths."""
    buried: list[tuple[str, str]] = field(default_factory=list)
    """The user's files, moved to a name onto which another is then moved, each with that name."""
    urls: list[str] = field(default_factory=list)
    queries: list[str] = field(default_factory=list)
    """Statements sent to a database."""
    programs: list[str] = field(default_factory=list)
    """Code in other languages that it runs."""
    runs_download: bool = False
    forks_without_end: bool = False
    cwd: str = "."
    """The folder that it leaves the shell in."""
    variables: dict[str, str] = field(default_factory=dict)
    """With the shell's aliases and functions, as `alias NAME` and `function NAME`."""
    files: dict[str, str] = field(default_factory=dict)
    """The whole text of the files that it leaves, as far as that is known."""
    unread: str | None = None
    """Why part of the action could not be understood."""

    def only_reads(self) -> bool:
        """Whether it does nothing but look at files, as half of a coding agent's actions do."""
        acts = self.writes or self.deletes or self.moves or self.queries or self.programs
        return not (acts or self.forks_without_end) and _READERS.issuperset(
            [c.program for c in self.commands]
        )
