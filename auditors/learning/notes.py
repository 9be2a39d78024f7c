"""The learner's working notes: a cache, which a replay of the log fills again."""

from collections import OrderedDict
from dataclasses import dataclass, field
from datetime import datetime

from pydantic_core import from_json

from errata.auditors.learning.commands import Command
from errata.schemas.events.base import Origin
from errata.schemas.events.lessons import LessonKind
from errata.streams.follower import JsonFile, Position
from errata.streams.home import Home

MAX_CAUSES = 5_000
MAX_SESSIONS = 1_000
MAX_JUDGED = 10_000
MAX_VOCABULARY = 10_000


@dataclass(slots=True)
class Cause:
    """One mistake, with what has been seen of it. It becomes a lesson once it recurs."""

    kind: LessonKind
    agent: str
    rule: str
    subject: str
    evidence: list[str] = field(default_factory=list)
    overturned: list[str] = field(default_factory=list)
    usable_since: datetime | None = None
    origin: Origin = "live"
    occurrences: int = 0
    words: dict[str, int] = field(default_factory=dict)
    remedies: dict[str, int] = field(default_factory=dict)
    withdrawn: list[str] = field(default_factory=list)
    """Answers that were taken back, and sessions that went on and no longer have the finding."""


@dataclass(slots=True)
class Failure:
    action_id: str
    cause: str
    command: Command
    commands_since: int = 0


@dataclass(slots=True)
class Session:
    task_words: list[str] = field(default_factory=list)
    editor: str | None = None
    failures: list[Failure] = field(default_factory=list)
    repaired: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Notes(Position):
    causes: OrderedDict[str, Cause] = field(default_factory=OrderedDict)
    sessions: OrderedDict[str, Session] = field(default_factory=OrderedDict)
    tasks: int = 0
    task_words: dict[str, int] = field(default_factory=dict)
    overturned_by_rule: dict[str, OrderedDict[str, bool]] = field(default_factory=dict)
    """Each rule's latest findings, by action."""
    judged: OrderedDict[str, dict[str, str]] = field(default_factory=OrderedDict)
    """For each session with findings, by a hash: the one action that stands for it in each cause."""
    is_void: bool = False
    """Somebody was forgotten, so all up to `seq` is to be read again."""


def notes_file(home: Home) -> JsonFile[Notes]:
    return JsonFile(home.path("learning.cache"), Notes)


def read_position(home: Home) -> int:
    """The `seq` that the notes have reached. It stands at the file's head, so that asking is cheap."""
    try:
        with home.path("learning.cache").open("rb") as file:
            head = from_json(file.read(200), allow_partial=True)
        return int(head["seq"]) if head["store"] == home.store.identity else 0
    except (OSError, ValueError, LookupError, TypeError):
        return 0
