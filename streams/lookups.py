"""Questions that the store answers without decoding an event."""

from collections.abc import Iterator
from typing import NamedTuple

from errata.schemas.events.base import Event
from errata.streams.store import E, Store

# An action that was proposed and then completed has two events, and is listed at the later.
_NEWEST = """SELECT action_id FROM records AS listed INDEXED BY by_time WHERE kind = 'Action' AND NOT EXISTS (
        SELECT 1 FROM records INDEXED BY by_action
        WHERE action_id = listed.action_id AND kind = 'Action' AND seq > listed.seq)
    ORDER BY time_us DESC, seq DESC LIMIT ? OFFSET ?"""
_OF_SESSION = "SELECT action_id FROM records INDEXED BY by_session WHERE session_id = ? AND kind = 'Action'"
_STEPS = """SELECT action_id, agent, session_id,
        row_number() OVER (PARTITION BY agent, session_id ORDER BY min(seq)), session_id != ?1
    FROM records INDEXED BY by_session
    WHERE session_id >= ?1 AND session_id < ?1 || '0' AND (session_id = ?1 OR session_id > ?1 || '/')
        AND kind = 'Action'
    GROUP BY action_id ORDER BY min(time_us), min(seq)"""
_UNCLOSED = """FROM records AS open WHERE kind = ?
    AND NOT EXISTS (SELECT 1 FROM records WHERE event_id = open.event_id || ?)"""


class SessionStep(NamedTuple):
    action_id: str
    agent: str
    session_id: str
    number: int
    """As a finding counts it: from 1, among the actions of its own `session_id`, as they arrived."""
    by_subagent: bool

    def __str__(self) -> str:
        return f"step {self.number}" + " of a subagent" * self.by_subagent


def newest_action_ids(store: Store, limit: int, offset: int = 0) -> list[str]:
    return _column(store, _NEWEST, limit, offset)


def session_action_ids(store: Store, session_id: str) -> list[str]:
    """In the order of their own times."""
    return _column(store, f"{_OF_SESSION} GROUP BY action_id ORDER BY min(time_us), min(seq)", session_id)


def session_steps(store: Store, session_id: str) -> list[SessionStep]:
    """With those of the sessions named `session_id/…`, in the order of their own times."""
    return [SessionStep(*row) for row in store.database.rows(_STEPS, [session_id])]


def first_action_id(store: Store, session_id: str) -> str | None:
    return next(iter(_column(store, f"{_OF_SESSION} ORDER BY seq LIMIT 1", session_id)), None)


def has_acted(store: Store, agent: str, session_id: str | None = None) -> bool:
    """From the newest action back, so that only a name that isn't there reads them all."""
    if session_id is not None:
        return bool(_column(store, f"{_OF_SESSION} AND agent = ? LIMIT 1", session_id, agent))
    sql = "SELECT action_id FROM records WHERE kind = 'Action' AND agent = ? ORDER BY seq DESC LIMIT 1"
    return bool(_column(store, sql, agent))


def newest_of_agent(store: Store, kind: type[E], agent: str, limit: int) -> Iterator[E]:
    """Each is decoded only once it is asked for."""
    sql = "SELECT event_id FROM records WHERE kind = ? AND agent = ? ORDER BY seq DESC LIMIT ?"
    found = map(store.get, _column(store, sql, kind.__name__, agent, limit))
    return (event for event in found if isinstance(event, kind))


def count_unanswered(store: Store, kind: type[Event], answer: type[Event]) -> int:
    """The events of a kind whose action has no `answer`."""
    sql = """SELECT count(*) FROM records AS asked WHERE kind = ? AND NOT EXISTS (
        SELECT 1 FROM records INDEXED BY by_action WHERE action_id = asked.action_id AND kind = ?)"""
    return _number(store, sql, kind.__name__, answer.__name__)


def corrected_and_answered(store: Store, after_seq: int) -> list[str]:
    """Actions with a correction, and a resolution or a second feedback, of which one came after a `seq`."""
    sql = """SELECT action_id FROM records INDEXED BY by_action WHERE action_id IN (
            SELECT action_id FROM records INDEXED BY by_kind
            WHERE kind IN ('Correction', 'Resolution', 'Feedback') AND seq > ?)
        GROUP BY action_id
        HAVING sum(kind = 'Correction') AND (sum(kind = 'Resolution') OR sum(kind = 'Feedback') > 1)"""
    return _column(store, sql, after_seq)


def count_unclosed(store: Store, kind: type[Event], ending: str) -> int:
    """An event is closed by another whose id is its own with `ending` after it."""
    return _number(store, f"SELECT count(*) {_UNCLOSED}", kind.__name__, ending)


def unclosed_ids(store: Store, kind: type[Event], ending: str, limit: int, offset: int) -> list[str]:
    """Those that `count_unclosed` counts, newest first."""
    sql = f"SELECT event_id {_UNCLOSED} ORDER BY seq DESC LIMIT ? OFFSET ?"
    return _column(store, sql, kind.__name__, ending, limit, offset)


def count_news(store: Store, after_seq: int) -> int:
    """The stream's own bookkeeping is no news."""
    sql = "SELECT count(*) FROM records NOT INDEXED WHERE seq > ? AND kind NOT IN ('Checkpoint', 'Tick')"
    return _number(store, sql, after_seq)


def first_related_seq(store: Store, after_seq: int) -> int:
    """Where the story begins of the actions that the events after a `seq` are about."""
    sql = """SELECT min((SELECT min(seq) FROM records INDEXED BY by_action WHERE action_id = new.action_id))
        FROM records AS new NOT INDEXED WHERE new.seq > ? AND new.action_id NOT NULL"""
    return _number(store, sql, after_seq) or after_seq


def bytes_of_last_actions(store: Store, count: int, up_to_seq: int) -> int:
    sql = """SELECT total(size) FROM (SELECT length(value) AS size FROM records INDEXED BY by_kind
        WHERE kind = 'Action' AND seq <= ? ORDER BY seq DESC LIMIT ?)"""
    return _number(store, sql, up_to_seq, count)


def _column(store: Store, sql: str, *parameters: object) -> list[str]:
    return [value for (value,) in store.database.rows(sql, parameters)]


def _number(store: Store, sql: str, *parameters: object) -> int:
    return int(store.database.rows(sql, parameters)[0][0] or 0)
