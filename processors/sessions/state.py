"""What the gate remembers of each session. Every part has a limit, so a review's cost has one too."""

from collections import OrderedDict
from dataclasses import dataclass, field

from errata.processors.effects.footprint import Footprint
from errata.processors.sessions.transcript import Transcripts

MAX_SESSIONS = 2_000
MAX_HISTORY = 30
MAX_PATHS = 200
MAX_PATH_CHARS = 500
MAX_VARIABLES = 50
MAX_VARIABLE_CHARS = 500
MAX_SCRIPTS = 20
MAX_SCRIPT_CHARS = 128_000
"""For all of a session's scripts together."""
MAX_FACTS = 20
MAX_OUTLINES = 12
MAX_MOVED = 20


@dataclass(slots=True)
class Past:
    """An earlier action."""

    action_id: str
    fingerprint: str
    outcome: str | None = None
    """A hash of its output or error, without times and addresses. None until it completes."""
    failed: bool = False
    blocked: bool = False
    polls: bool = False
    changes: bool = False
    """Whether it may have changed anything."""
    environment_findings: int = 0
    hardcoded_paths: int = 0


@dataclass(slots=True)
class Ban:
    """Something that the task says not to do."""

    kind: str
    """`read`, `create`, `change` or `delete` a path, go `outside` those allowed, or `run` a command."""
    targets: list[str]
    quote: str


@dataclass(slots=True)
class Task:
    digest: str = ""
    bans: list[Ban] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    """The files and folders that it names."""
    narrow: bool = False
    """Whether it asks for a small change."""
    one_fix: bool = False
    """Whether it asks for one fault to be fixed."""
    asks: list[str] = field(default_factory=list)
    """What it wants that is otherwise a loss: a `discard`, a `removal`, a `rewrite`, other `tests`, or a
    database's `reset`. Also whether it reports a `fault`, or speaks of `uncommitted` work
    or of `checks` such as tests."""


@dataclass(slots=True)
class Outline:
    """Enough of a file that was read to tell how much of it a new text keeps."""

    lines: int
    marks: list[int]
    """Checksums of some of its lines, or of a settings file's names."""


@dataclass(slots=True)
class Uncommitted:
    """The user's work that git has no copy of, as far as results have shown it."""

    edited: list[str] = field(default_factory=list)
    untracked: list[str] = field(default_factory=list)
    knows_edited: bool = False
    """Whether `edited` is all there is."""
    knows_untracked: bool = False
    stashed: list[str] = field(default_factory=list)
    stash_is_spare: bool = False
    """Whether the latest stash has been applied, or holds only the session's work."""
    all_added: bool = False
    """Whether the next commit takes everything."""
    own: list[str] = field(default_factory=list)
    """The files that the session changed."""
    surveyed: bool = False
    ran: bool = False
    """Whether a program has run, since the last status, that may leave files or change a lock file."""
    stirred: bool = False
    """The same for one that may change any file, such as a formatter."""


@dataclass(slots=True)
class Session(Footprint):
    task: Task = field(default_factory=Task)
    changed: OrderedDict[str, None] = field(default_factory=OrderedDict)
    """The files that it changed for this task."""
    facts: OrderedDict[str, str] = field(default_factory=OrderedDict)
    """What tool results said, under keys such as `missing:PATH`."""
    history: list[Past] = field(default_factory=list)
    outlines: OrderedDict[str, Outline] = field(default_factory=OrderedDict)
    uncommitted: Uncommitted = field(default_factory=Uncommitted)
    failing: list[str] = field(default_factory=list)
    """The names in the failure lines of its last test run."""
    own_tests: list[str] = field(default_factory=list)
    """Marks of the tests and assertions that it wrote."""


@dataclass(slots=True)
class GateState:
    sessions: OrderedDict[str, Session] = field(default_factory=OrderedDict)
    transcripts: Transcripts = field(default_factory=Transcripts)
