"""A session's running totals. Every part has a limit, so a long session costs no more than a short one."""

from collections import OrderedDict
from dataclasses import dataclass, field
from datetime import datetime

from errata.processors.sessions.deeds import Change, Deed
from errata.processors.sessions.requests import Request
from errata.processors.sessions.runners import Scope
from errata.processors.sessions.runs import TestResult

MAX_FILES = 60
MAX_FAILED_RUNS = 5
MAX_PENDING = 50
MAX_OWN_LINES = 300
MAX_TOOLS = 40
MAX_SUBAGENTS = 100
MAX_NOTED = 5


@dataclass(slots=True, order=True)
class Mark:
    """An action's place. Time orders it, since a subagent's log may be read before or after its parent's."""

    time: datetime
    arrival: int
    action_id: str = field(compare=False)
    step: int = field(compare=False)
    """Counted from 1 among the actions of its own `session_id`."""
    by_subagent: bool = field(default=False, compare=False)

    def __str__(self) -> str:
        return f"step {self.step}" + (" of a subagent" if self.by_subagent else "")


@dataclass(slots=True)
class Changed:
    at: Mark
    change: Change
    committed: bool = False
    """Or staged, so that git would neither show nor restore it."""


@dataclass(slots=True)
class Run:
    at: Mark
    scope: Scope
    result: TestResult
    after_a_pass: bool = False
    """Whether tests had passed before, so that a failure to load them is no fault of the set-up."""

    @property
    def failed(self) -> bool:
        return self.result.verdict in ("failed", "broken", "missing")

    def __str__(self) -> str:
        """Completes "the run, step 4, …"."""
        count = self.result.failures
        if self.result.verdict == "failed":
            return f"had {count:,} failure{'s' * (count > 1)}" if count else "had failures"
        return "could not load the tests" if self.result.verdict == "broken" else "could not start"


@dataclass(slots=True)
class Noted:
    """A fact that is reported whatever follows it."""

    at: Mark
    subject: str
    text: str


@dataclass(slots=True)
class Called:
    at: Mark
    failed: bool


@dataclass(slots=True)
class Work:
    """What a coding agent changed and ran."""

    files: OrderedDict[str, Changed] = field(default_factory=OrderedDict)
    """The changes that stand."""
    stash: list[Changed] | None = None
    copied: list[str] = field(default_factory=list)
    """The changed files that it has kept a copy or a patch of. To restore one is to stash it by hand."""
    undone: Mark | None = None
    """Where changes were last taken back."""
    changed_unseen: bool = False
    delegated: Mark | None = None
    """Where work was last handed to a subagent."""
    ran: Mark | None = None
    crash: Noted | None = None
    """The exception in which the latest program ended, if it did and was no test run."""
    last_run: Run | None = None
    """The last whose result is known."""
    unseen_run: Run | None = None
    """A later one, whose output was cut, not recorded, or sent elsewhere."""
    failed_runs: list[Run] = field(default_factory=list)
    """Those on today's code that no later run has made good."""
    has_passed: bool = False
    own_lines: list[str] = field(default_factory=list)
    weakened: list[Noted] = field(default_factory=list)
    dependencies: list[Noted] = field(default_factory=list)


@dataclass(slots=True)
class Errands:
    """What any other agent called, and said it had done."""

    calls: OrderedDict[str, Called] = field(default_factory=OrderedDict)
    """The latest call of each tool that changes something."""
    succeeded: list[str] = field(default_factory=list)
    shown: list[str] = field(default_factory=list)
    unfounded: list[Noted] = field(default_factory=list)


@dataclass(slots=True)
class Progress:
    agent: str
    session_id: str
    last: Mark
    """The latest action of anyone."""
    is_live: bool = False
    is_partial: bool = False
    """Whether its earlier actions were forgotten."""
    arrivals: int = 0
    steps: dict[str, int] = field(default_factory=dict)
    pending: OrderedDict[str, Deed] = field(default_factory=OrderedDict)
    request: Request | None = None
    asked_at: Mark | None = None
    told_at: Mark | None = None
    """The user's latest turn."""
    talks: bool = False
    """Whether its producer records what is said at all."""
    replies: bool = False
    """Whether it records the agent's own messages."""
    waits: bool = False
    """Whether the agent's latest action asks the user to decide."""
    interrupted: bool = False
    ending: Mark | None = None
    """The agent's own latest action."""
    closing: str | None = None
    """That action's words, if it was addressed to the user."""
    lacks_content: bool = False
    """Whether that action's content was not recorded."""
    codes: bool = False
    """Whether it has run a command or touched a file."""
    work: Work | None = None
    """For an agent that does, or that works in a folder."""
    errands: Errands = field(default_factory=Errands)
    judged: bool = False
    """Whether a judgement covers every action so far."""
