"""What a session did before this gate started, or before it had to make room."""

import logging
from collections.abc import Iterable
from datetime import timedelta

from errata.processors.sessions.scribe import Scribe
from errata.processors.sessions.transcript import Transcript, Transcripts, key_of
from errata.schemas.errors import ErrataError
from errata.schemas.events.actions import Action
from errata.schemas.events.gate import GateDecision
from errata.schemas.events.sessions import main_session
from errata.streams.erased import Erased
from errata.streams.home import Home
from errata.streams.newest import newest_actions

logger = logging.getLogger(__name__)

MAX_EVENTS = 20_000
"""A session with more is not rebuilt."""
MAX_QUIET = timedelta(hours=24)
"""On Kafka, how far back a starting gate looks for the sessions that are under way."""
LOST = "this gate has not seen the session from its beginning"
ERASED = "some of the session's actions were forgotten"


class Recall:
    """Unless it `surveys` the log at its start, a gate with no store must take every session as lost."""

    def __init__(self, home: Home, *, surveys: bool, erased: Erased | None = None) -> None:
        self._home = home
        self._erased = erased
        self._under_way = _recent_sessions(home) if surveys and home.on_kafka else None

    def events(self, action: Action) -> Iterable[Action | GateDecision] | None:
        """What is stored of the action's session and its subagents, in order. None if it is out of reach."""
        home, key = self._home, key_of(action.agent, action.session_id, action.tags)
        if home.on_kafka and "store" not in vars(home):  # an edge server or an SDK, which keep no mirror
            return None if self._under_way is None or key in self._under_way else ()
        if self._under_way and key in self._under_way:
            home.sync()
        session_id = main_session(action.agent, action.session_id or "", action.tags)
        kinds: list[type[Action | GateDecision]] = [Action, GateDecision]
        events = home.store.session(action.agent, session_id, *kinds, limit=MAX_EVENTS)
        if events is None:
            return None
        return (
            e for e in events if isinstance(e, GateDecision) or key_of(e.agent, e.session_id, e.tags) == key
        )

    def restore(self, state: Transcripts, scribe: Scribe, action: Action) -> None:
        """Give the action's session its transcript, if it needs one and has none."""
        key = key_of(action.agent, action.session_id, action.tags)
        if key in state.open or not scribe.needs_the_past(action):
            return
        was_dropped, transcript = state.under(key).lost is not None, Transcript()
        state.keep(key, transcript)
        if self._erased and self._erased.touches(key):
            transcript.lost, transcript.identifiers = ERASED, None
            return
        try:
            events = self.events(action)
            for event in events or ():
                if isinstance(event, GateDecision):
                    state.note(event)
                else:
                    scribe.record(state, event)
                if not scribe.has_use_for(transcript, action.agent):
                    break
        except ErrataError as error:
            logger.warning("The gate could not read a session's earlier actions: %s", error)
            events = None
        if events is None or (was_dropped and events == ()):
            transcript.lost, transcript.identifiers = LOST, None


def _recent_sessions(home: Home) -> set[str]:
    actions = newest_actions(home, appended_since_ms=(home.clock() - MAX_QUIET).timestamp() * 1000)
    return {key_of(action.agent, action.session_id, action.tags) for action in actions}
