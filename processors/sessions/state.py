"""What the gate remembers of each session. Every part has a limit, so a review's cost has one too."""

from collections import OrderedDict
from dataclasses import dataclass, field

from errata.processors.effects.footprint import Footprint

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


@dataclass(slots=True)
class Session(Footprint):
    task: Task = field(default_factory=Task)
    changed: OrderedDict[str, None] = field(default_factory=OrderedDict)
    """The files that it changed for this task."""
    facts: OrderedDict[str, str] = field(default_factory=OrderedDict)
    """What tool results said, under keys such as `missing:PATH`."""
    history: list[Past] = field(default_factory=list)


@dataclass(slots=True)
class GateState:
    sessions: OrderedDict[str, Session] = field(default_factory=OrderedDict)
