"""What the log's erasures name. Every way into a store, and out of Kafka, asks here."""

import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from hashlib import blake2b
from typing import Any, Literal, TypeVar

import orjson

from errata.schemas.errors import BadMessage
from errata.schemas.events.actions import Action, Feedback, session_key
from errata.schemas.events.base import Event, Topic
from errata.schemas.events.delivery import DeadLetter
from errata.schemas.events.erasure import Erasure
from errata.schemas.events.gate import Halt
from errata.schemas.events.lessons import Lesson
from errata.schemas.events.sessions import SessionJudgement, parent_of
from errata.schemas.parsing import read_time

E = TypeVar("E", bound=Event)

MAX_INFERRED = 100_000

Sort = Literal["user", "session", "own session", "shared session", "action", "event", "cause", "bytes"]
Name = tuple[Sort, str]
"""Of a user's `own session`, only what names no other user is theirs. A `shared session` is only reset."""


def hashed(key: str, name: Name) -> str:
    state = _keyed(key, name[0]).copy()
    state.update(name[1].encode(errors="replace"))
    return state.hexdigest()


@lru_cache(maxsize=64)
def _keyed(key: str, sort: Sort) -> blake2b:
    return blake2b(key=key.encode()[: blake2b.MAX_KEY_SIZE], person=sort.encode(), digest_size=8)


def plain_id(text: object) -> str:
    """Letter case counts: `Kim` and `kim` may be two people."""
    return unicodedata.normalize("NFC", str(text).strip())


def users_of(event: Event) -> set[str]:
    """Those whom an event itself names as its user."""
    if not isinstance(event, Action | Feedback):
        return set()
    is_memory = isinstance(event, Action) and event.action_type == "memory_write"
    given = event.__dict__["input"] if is_memory else None
    named = [event.user_id, given.get("user") if isinstance(given, dict) else None]
    return {plain_id(each) for each in named if type(each) in (str, int, float)} - {""}


def event_name(event: Event) -> Name:
    # A lesson that is learned again, from other people, counts its revisions from 1 again.
    return "event", f"{event.id} {event.time.timestamp()}" if type(event) is Lesson else event.id


def bytes_name(data: bytes) -> Name:
    """A row is the same however it is spaced or ordered, as when it comes again in a table."""
    with suppress(orjson.JSONEncodeError):  # nested too deeply
        data = orjson.dumps(row, option=orjson.OPT_SORT_KEYS) if (row := _row_in(data)) else data
    return "bytes", blake2b(data).hexdigest()


def _row_in(data: bytes) -> dict[str, Any]:
    with suppress(orjson.JSONDecodeError):
        if isinstance(row := orjson.loads(data), dict):
            return row
    return {}


class Erased:
    """False while there has been no erasure. It takes about 150 bytes for each action forgotten."""

    def __init__(self) -> None:
        self._times: dict[str, dict[str, datetime]] = {}
        """By key and hash, the time of the latest erasure."""
        self._latest: datetime | None = None
        self._inferred: dict[Name, datetime] = {}
        self._agents: frozenset[str] = frozenset()
        self._obeyed: set[str] = set()
        self._waiting: dict[str, list[Erasure]] = {}

    def __bool__(self) -> bool:
        return self._latest is not None

    def add(self, erasure: Erasure) -> None:
        """The parts of a large one wait for the last, with which the sums of what they name count."""
        if erasure.cause and erasure.cause not in self._obeyed:
            self._waiting.setdefault(erasure.cause, []).append(erasure)
            return
        self._obeyed.add(erasure.id)
        for part in (*self._waiting.pop(erasure.id, ()), erasure):
            self._obey(part)

    def _obey(self, erasure: Erasure) -> None:
        times = self._times.get(erasure.key, {})
        times |= {name: max(erasure.time, times.get(name, erasure.time)) for name in erasure.names}
        self._times = self._times | {erasure.key: times}  # a new dict, since other threads walk it
        self._agents |= {*erasure.agents}
        self._latest = max(erasure.time, self._latest or erasure.time)

    def has(self, name: Name, dated: datetime | None = None) -> bool:
        """With `dated`, only if it was erased after that."""
        found = [times.get(hashed(key, name)) for key, times in self._times.items()]
        return any(at and (dated is None or dated < at) for at in (*found, self._inferred.get(name)))

    def touches(self, key: str) -> bool:
        """Whether the session with this key lost any action."""
        return any(self.has((sort, key)) for sort in ("session", "own session", "shared session"))

    def agents_in(self, session_id: str) -> set[str]:
        return {agent for agent in self._agents if self.touches(session_key(agent, session_id))}

    def covering(self, events: Sequence[Event]) -> list[bool]:
        """As `covers`, where a late session may name its user only in some action of the batch."""
        if not self:
            return [False] * len(events)
        for event in events:
            if type(event) is Action and self._is_by_user(event):
                self._infer(event)
        return list(map(self.covers, events))

    def covering_records(self, records: Sequence[tuple[bytes, Event | None]]) -> list[bool]:
        """For each value with its event. One that holds none is known by its bytes."""
        if not self:
            return [False] * len(records)
        is_gone = iter(self.covering([event for _, event in records if event]))
        return [next(is_gone) if event else self.has(bytes_name(value)) for value, event in records]

    def kept(self, events: Iterable[E]) -> list[E]:
        batch = list(events)
        return [event for event, is_gone in zip(batch, self.covering(batch), strict=True) if not is_gone]

    def covers(self, event: Event) -> bool:
        """What was removed, all that is about it, and what its user or session did before the erasure."""
        if not self:
            return False
        if self.has(event_name(event)) or (event.cause and self.has(("cause", event.cause))):
            return True
        if type(event) is DeadLetter:
            was_removed = event.origin == "import" and self.has(bytes_name(event.payload))
            return was_removed or self._is_late_row(_row_in(event.payload))
        if type(event) is Halt:  # however late it comes, it must stop its agent
            return False
        action_id = event.__dict__.get("last_action_id" if type(event) is SessionJudgement else "action_id")
        if action_id and self.has(("action", action_id)):
            return True
        is_late = self._is_by_user(event) or self._is_of_session(event)
        if is_late and type(event) is Action:
            self._remember(("action", event.action_id))
        return is_late

    def _is_early(self, event: Event) -> bool:
        return event.topic is Topic.ACTIONS and self._latest is not None and event.time < self._latest

    def _is_by_user(self, event: Event) -> bool:
        return self._is_early(event) and any(self.has(("user", each), event.time) for each in users_of(event))

    def _is_of_session(self, event: Event) -> bool:
        if not (self._is_early(event) and (session_id := event.__dict__.get("session_id"))):
            return False
        return self._has_session(event.__dict__, session_id, event.time)

    def _has_session(self, fields: dict[str, Any], session_id: str, dated: datetime) -> bool:
        keys = {session_key(fields.get("agent", ""), each) for each in (session_id, parent_of(session_id))}
        sorts: list[Sort] = ["session"] if fields.get("user_id") else ["session", "own session"]
        return any(self.has((sort, key), dated) for sort in sorts for key in keys)

    def _is_late_row(self, row: dict[str, Any]) -> bool:
        """One that was refused can still say whose it is, and from when."""
        try:
            dated = read_time(row["timestamp"], UTC)
        except (KeyError, BadMessage):
            return False
        user, session_id = (plain_id(row.get(name) or "") for name in ("user_id", "session_id"))
        return self.has(("user", user), dated) or bool(
            session_id and self._has_session(row, session_id, dated)
        )

    def _infer(self, action: Action) -> None:
        """No erasure could name what had not arrived, and only an action says whose the rest is."""
        self._remember(("action", action.action_id))
        if action.session_id and action.user_id and not self.has(("shared session", action.session_key)):
            self._remember(("own session", action.session_key))

    def _remember(self, name: Name) -> None:
        if len(self._inferred) >= MAX_INFERRED:
            self._inferred = {}
        if self._latest:
            self._inferred[name] = self._latest
