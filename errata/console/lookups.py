"""What the pages ask of the store. It is up to the moment, and each question here has an index."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from errata import dead_letters
from errata.gate.control import Control
from errata.schemas.events.actions import Action
from errata.schemas.events.gate import Halt, Resume, Waiver, WaiverEnded
from errata.streams.home import Home
from errata.streams.store import Store

_OPEN_REVIEWS = """SELECT count(*) FROM records AS review WHERE kind = 'Review' AND NOT EXISTS (
    SELECT 1 FROM records INDEXED BY by_action WHERE action_id = review.action_id AND kind = 'Resolution')"""
# An action that was proposed and then completed has two events, and is listed at the later.
_NEWEST = """SELECT action_id FROM records AS listed INDEXED BY by_time WHERE kind = 'Action' AND NOT EXISTS (
        SELECT 1 FROM records INDEXED BY by_action
        WHERE action_id = listed.action_id AND kind = 'Action' AND seq > listed.seq)
    ORDER BY time_us DESC, seq DESC LIMIT ? OFFSET ?"""
_OF_SESSION = """SELECT action_id FROM records INDEXED BY by_session WHERE session_id = ? AND kind = 'Action'
    GROUP BY action_id ORDER BY min(time_us), min(seq)"""
_FIRST = """SELECT action_id FROM records INDEXED BY by_session WHERE session_id = ? AND kind = 'Action'
    ORDER BY seq LIMIT 1"""


class Waiting(NamedTuple):
    """What waits for a person."""

    reviews: int
    halts: list[Halt]
    dead_letters: int


@dataclass(frozen=True)
class Paging:
    number: int
    size: int = 50

    @property
    def offset(self) -> int:
        return (self.number - 1) * self.size


def waiting(home: Home) -> Waiting:
    [(reviews,)] = home.store.database.rows(_OPEN_REVIEWS)
    return Waiting(reviews, control(home).halts(home.clock()), dead_letters.count_open(home))


def control(home: Home) -> Control:
    """The halts and waivers, without the lessons."""
    state = Control()
    state.apply(home.store.events(Halt, Resume, Waiver, WaiverEnded))
    return state


def newest_actions(store: Store, limit: int, offset: int) -> list[str]:
    return _column(store.database.rows(_NEWEST, [limit, offset]))


def session_actions(store: Store, session_id: str) -> list[str]:
    return _column(store.database.rows(_OF_SESSION, [session_id]))


def first_action(store: Store, session_id: str) -> Action | None:
    rows = store.database.rows(_FIRST, [session_id])
    return store.action(rows[0][0]) if rows else None


def session_task(store: Store, session_id: str) -> object:
    """What the session was asked to do, or else its first input."""
    first = first_action(store, session_id)
    return first and (task_of(first) or first.input)


def task_of(action: Action | None) -> object:
    return action.context.get("task") if action and isinstance(action.context, dict) else None


def _column(rows: Iterable[tuple[str]]) -> list[str]:
    return [value for (value,) in rows]
