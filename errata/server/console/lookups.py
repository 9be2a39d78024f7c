"""What the pages ask of the store. It is up to the moment, and each question here has an index."""

from dataclasses import dataclass
from typing import NamedTuple

from errata.gate.control import Control
from errata.ingest import dead_letters
from errata.schemas.events.actions import Action
from errata.schemas.events.audit import Resolution, Review
from errata.schemas.events.gate import Halt, Resume, Waiver, WaiverEnded
from errata.schemas.events.lessons import Sensitivity
from errata.streams.home import Home
from errata.streams.lookups import count_unanswered, first_action_id
from errata.streams.store import Store


class Waiting(NamedTuple):
    """What waits for a person."""

    reviews: int
    halts: list[Halt]
    dead_letters: int
    eased: dict[str, Sensitivity]


@dataclass(frozen=True)
class Paging:
    number: int
    size: int = 50

    @property
    def offset(self) -> int:
        return (self.number - 1) * self.size


def waiting(home: Home) -> Waiting:
    reviews = count_unanswered(home.store, Review, Resolution)
    state = control(home)
    eased = state.book.eased(home.settings)
    return Waiting(reviews, state.halts(home.clock()), dead_letters.count_open(home), eased)


def control(home: Home) -> Control:
    """The halts, waivers and eased rules, without the lessons."""
    state = Control()
    state.apply(home.store.events(Halt, Resume, Waiver, WaiverEnded, Sensitivity))
    return state


def first_action(store: Store, session_id: str) -> Action | None:
    action_id = first_action_id(store, session_id)
    return store.action(action_id) if action_id else None


def task_of(action: Action | None) -> object:
    return action.context.get("task") if action and isinstance(action.context, dict) else None
