"""Every session's running totals, and when each is judged."""

from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from errata.processors.effects import Effects
from errata.processors.effects.reading import is_read
from errata.processors.recent import remember
from errata.processors.rule import version_of
from errata.processors.sessions import fold
from errata.processors.sessions.check import Check
from errata.processors.sessions.judging import Conclusion, conclude
from errata.processors.sessions.progress import Progress
from errata.processors.sessions.scribe import Scribe
from errata.processors.sessions.state import MAX_SESSIONS
from errata.processors.sessions.transcript import Transcripts
from errata.processors.stage import Gone
from errata.schemas.events.actions import Action, session_key
from errata.schemas.events.base import Origin, derived_id
from errata.schemas.events.delivery import Forget, Tick
from errata.schemas.events.sessions import SessionEnd, SessionJudgement, main_session, parent_of

SILENCE = timedelta(minutes=30)
"""After this long a session has stopped. Until then a file's last session may still be being written."""
MAX_FORGOTTEN = 20_000

_CONVERSING = ("message", "user_message", "llm_call")


@dataclass(slots=True)
class Sessions:
    open: OrderedDict[str, Progress] = field(default_factory=OrderedDict)
    forgotten: OrderedDict[str, None] = field(default_factory=OrderedDict)
    """Hashes of those that were pruned or evicted, so that one which goes on is known to be incomplete."""
    transcripts: Transcripts = field(default_factory=Transcripts)
    """For policies that are asked at the end."""

    def id_of(self, agent: str, session_id: str, tags: Sequence[str] = ()) -> str:
        """An unmarked subagent is known by its parent being here."""
        if "/" in session_id and session_key(agent, parent_of(session_id)) in self.open:
            return parent_of(session_id)
        return main_session(agent, session_id, tags)

    def drop(self, key: str) -> Progress:
        remember(self.forgotten, Forget.hashed(key), None, MAX_FORGOTTEN)
        return self.open.pop(key)

    def forget(self, gone: Gone) -> None:
        self.transcripts.forget(gone)
        for key, progress in list(self.open.items()):
            names = {progress.session_id, *progress.steps}
            if any(gone.has_session(session_key(progress.agent, name)) for name in names):
                self.drop(key)
        gone.mark_sessions(self.forgotten)

    def get(self, agent: str, session_id: str) -> Progress | None:
        return self.open.get(session_key(agent, self.id_of(agent, session_id)))


def begins_a_session(action: Action) -> bool:
    """A classifier's answers are judged one by one, and cost nothing here."""
    return bool(action.session_id) and (
        action.action_type in _CONVERSING or bool(action.tool) or is_read(action)
    )


class SessionJudge:
    def __init__(self, checks: Sequence[Check], scribe: Scribe | None = None) -> None:
        self.checks = checks
        self._scribe = scribe
        self.version = version_of("sessions/2", checks)

    def add(self, state: Sessions, action: Action, effects: Effects | None) -> list[SessionJudgement]:
        """Returns the judgement of a session that had to make room, if it had none."""
        if not action.session_id:
            return []
        session_id = state.id_of(action.agent, action.session_id, action.tags)
        key, evicted = session_key(action.agent, session_id), []
        progress = state.open.get(key)
        if progress is None:
            if not begins_a_session(action):
                return []
            progress = fold.begin(action, session_id)
            progress.is_partial = Forget.hashed(key) in state.forgotten
            if len(state.open) >= MAX_SESSIONS:
                oldest = state.drop(next(iter(state.open)))
                evicted = [] if oldest.judged else [self._judge(state, oldest, "import")]
        if self._scribe:
            self._scribe.record(state.transcripts, action)
        fold.step(remember(state.open, key, progress, MAX_SESSIONS), action, effects)
        return evicted

    def end(self, state: Sessions, end: SessionEnd) -> Iterator[SessionJudgement]:
        progress = state.get(end.agent, end.session_id)
        if progress and progress.session_id == end.session_id:  # when a subagent stops, its parent goes on
            yield self._judge(state, progress, end.origin, cause=end.id, may_go_on=end.may_go_on)

    def tick(self, state: Sessions, tick: Tick) -> Iterator[SessionJudgement]:
        """A session that has just fallen silent is news. An older one is a replay, and wakes nobody."""
        for progress in state.open.values():
            if not progress.judged and (silence := tick.time - progress.last.time) >= SILENCE:
                is_news = progress.is_live and silence < 2 * SILENCE and tick.made_by is not None
                yield self._judge(state, progress, "live" if is_news else "import", cause=tick.id)

    def conclude(self, state: Sessions, progress: Progress, *, may_go_on: bool = False) -> Conclusion:
        transcript = state.transcripts.under(session_key(progress.agent, progress.session_id))
        return conclude(progress, self.checks, transcript, may_go_on=may_go_on)

    def _judge(
        self,
        state: Sessions,
        progress: Progress,
        origin: Origin,
        *,
        cause: str | None = None,
        may_go_on: bool = False,
    ) -> SessionJudgement:
        status, findings, not_evaluated, _ = self.conclude(state, progress, may_go_on=may_go_on)
        progress.judged, last = True, progress.last
        found = [finding.rule for finding in findings]
        return SessionJudgement(
            id=derived_id(last.action_id, "session", progress.session_id, progress.arrivals, status, *found),
            time=last.time,
            origin=origin,
            cause=cause,
            made_by=self.version,
            agent=progress.agent,
            session_id=progress.session_id,
            status=status,
            last_action_id=last.action_id,
            actions=sum(progress.steps.values()),
            findings=findings,
            not_evaluated=not_evaluated,
        )
