"""The end of an import is the end of each session in it, so that the sessions are judged."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from errata.processors.sessions.stage import SILENCE, begins_a_session
from errata.schemas.events.actions import Action
from errata.schemas.events.base import Event, derived_id
from errata.schemas.events.sessions import SessionEnd, main_session
from errata.streams.store import Store

MAX_SESSIONS = 10_000
"""With more than these in one import, the one that has been quiet longest ends early."""


@dataclass(slots=True)
class _Read:
    last_id: str
    last_time: datetime
    events: int = 0


class Endings:
    def __init__(self, started: datetime) -> None:
        self._started = started
        self._sessions: OrderedDict[tuple[str, str], _Read] = OrderedDict()

    def after(self, events: Iterable[Event]) -> Iterator[Event]:
        sessions = self._sessions
        for event in events:
            yield event
            if type(event) is not Action or not event.session_id:
                continue
            key = event.agent, main_session(event.agent, event.session_id, event.tags)
            if key in sessions or begins_a_session(event):
                read = sessions[key] = sessions.pop(key, _Read(event.id, event.time))
                read.last_id, read.last_time = event.id, max(read.last_time, event.time)
                read.events += 1
                if len(sessions) > MAX_SESSIONS:
                    yield _end(*sessions.popitem(last=False), self._started)
        for key, read in sessions.items():
            yield _end(key, read, self._started)

    def agents_in(self, session_id: str) -> set[str]:
        """Of what has been read, which the store may not have yet."""
        return {agent for agent, each in self._sessions if each == session_id}


def last_ends(store: Store, now: datetime) -> list[SessionEnd]:
    """For files whose agents are known to have finished: an end for each session that was left to go on."""
    return [
        end.model_copy(update={"id": derived_id(end.id, "finished"), "may_go_on": False})
        for end in store.events(SessionEnd, since=now - SILENCE)
        if end.may_go_on
    ]


def _end(key: tuple[str, str], read: _Read, started: datetime) -> SessionEnd:
    """A second import of the same lines gives the same event, unless the session has gone quiet since."""
    # An undated action was given the time of its reading, which says nothing of the agent.
    may_go_on = started - SILENCE < read.last_time < started
    return SessionEnd(
        id=derived_id(read.last_id, "end", read.events, may_go_on),
        time=read.last_time,
        origin="import",
        agent=key[0],
        session_id=key[1],
        may_go_on=may_go_on,
    )
