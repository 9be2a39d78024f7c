"""The learner's working notes: a cache, which a replay of the log fills again."""

from collections import OrderedDict
from dataclasses import dataclass, field
from datetime import datetime

from pydantic import TypeAdapter

from errata.auditors.learning.commands import Command
from errata.schemas.events.base import Origin
from errata.schemas.events.lessons import LessonKind
from errata.streams.home import Home

VERSION = 1
MAX_CAUSES = 5_000
MAX_SESSIONS = 1_000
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
class Notes:
    causes: OrderedDict[str, Cause] = field(default_factory=OrderedDict)
    sessions: OrderedDict[str, Session] = field(default_factory=OrderedDict)
    tasks: int = 0
    task_words: dict[str, int] = field(default_factory=dict)
    overturned_by_rule: dict[str, OrderedDict[str, bool]] = field(default_factory=dict)
    """Each rule's latest findings, by action."""


_NOTES = TypeAdapter(Notes)


def read_position(home: Home) -> int:
    """The `seq` that the notes have reached. It is the file's first line, so that asking is cheap."""
    try:
        with home.path("learning.cache").open("rb") as file:
            header = file.readline(200).decode()
        return int(header.removeprefix(_signature(home)))
    except (OSError, ValueError):
        return 0


def load(home: Home) -> tuple[Notes, int]:
    position = read_position(home)
    try:
        data = home.path("learning.cache").read_bytes().partition(b"\n")[2] if position else b"{}"
        return _NOTES.validate_json(data), position
    except (OSError, ValueError):
        return Notes(), 0


def save(home: Home, notes: Notes, position: int) -> None:
    draft = home.path("learning.draft")
    draft.write_bytes(f"{_signature(home)}{position}\n".encode() + _NOTES.dump_json(notes))
    draft.replace(home.path("learning.cache"))


def _signature(home: Home) -> str:
    return f"notes {VERSION} of {home.store.identity} at "
