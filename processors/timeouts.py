"""The other half of the `timeout` trigger: an allowed action that never completes."""

from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from errata.processors.recent import recall
from errata.processors.stage import Gone, flag_id
from errata.schemas.events.actions import NO_RESULT_TAG, Action, session_key
from errata.schemas.events.base import Event, Origin
from errata.schemas.events.delivery import Tick
from errata.schemas.events.findings import Flag
from errata.schemas.events.gate import GateDecision
from errata.schemas.settings.triggers import TriggerSettings

MAX_SESSIONS = 5_000
MAX_WAITING_IN_A_SESSION = 50


@dataclass(slots=True)
class Waiting:
    event_id: str
    agent: str
    session_id: str | None
    origin: Origin
    deadline: datetime


@dataclass(slots=True)
class TimeoutsState:
    sessions: OrderedDict[str, dict[str, Waiting]] = field(default_factory=OrderedDict)


class Timeouts:
    """Time passes for a session by its own later actions, and for a live one also by ticks.

    Another session's times say nothing: its clock may be wrong, or it may be last year's log.
    """

    version = "unfinished/1"
    state_type = TimeoutsState

    def __init__(self, settings: TriggerSettings) -> None:
        self._enabled = "timeout" not in settings.disabled
        self._patience = timedelta(seconds=settings.timeout.never_completed_s)

    def step(self, state: TimeoutsState, event: Event) -> Iterator[Event]:
        if type(event) is Tick:
            for session in list(state.sessions):
                yield from self._expire(state, session, event.time, live_only=True)
        elif type(event) is GateDecision and not event.allowed:
            state.sessions.get(session_key(event.agent, event.session_id), {}).pop(event.action_id, None)
        elif type(event) is Action and self._enabled:
            if event.phase == "proposed" and NO_RESULT_TAG not in event.tags:
                self._wait_for(state, event)
            elif event.session_key in state.sessions:
                state.sessions[event.session_key].pop(event.action_id, None)
            if event.session_key in state.sessions:
                yield from self._expire(state, event.session_key, event.time, live_only=False)

    def forget(self, state: TimeoutsState, gone: Gone) -> None:
        for session, waiting in list(state.sessions.items()):
            state.sessions[session] = {id_: entry for id_, entry in waiting.items() if not gone.has(id_)}
            if not state.sessions[session]:
                del state.sessions[session]

    def _wait_for(self, state: TimeoutsState, action: Action) -> None:
        waiting = recall(state.sessions, action.session_key, dict, MAX_SESSIONS)
        blocked = action.consent_state is not None and action.consent_state.blocked
        if len(waiting) < MAX_WAITING_IN_A_SESSION and not blocked:
            deadline = action.time + self._patience
            waiting[action.action_id] = Waiting(
                action.id, action.agent, action.session_id, action.origin, deadline
            )

    def _expire(
        self, state: TimeoutsState, session: str, now: datetime, *, live_only: bool
    ) -> Iterator[Flag]:
        waiting = state.sessions[session]
        for action_id, entry in list(waiting.items()):
            if entry.deadline < now and (entry.origin == "live" or not live_only):
                del waiting[action_id]
                yield Flag(
                    id=flag_id(action_id, "timeout"),
                    time=entry.deadline,
                    origin=entry.origin,
                    cause=entry.event_id,
                    made_by=self.version,
                    action_id=action_id,
                    agent=entry.agent,
                    session_id=entry.session_id,
                    rule="timeout",
                    severity="medium",
                    message=f"It was proposed, and {self._patience.total_seconds():g} s later had not ended.",
                )
        if not waiting:
            del state.sessions[session]
