"""The gate's rules in the stream: flags on actions, and their sessions' steps and judgements."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from errata.processors.effects import Effects
from errata.processors.effects.reading import is_read
from errata.processors.gate.detectors import RULES
from errata.processors.gate.review import NOT_EVALUATED
from errata.processors.gate.reviewer import Reviewer
from errata.processors.gate.steps import Steps, advance, note_decision
from errata.processors.recent import recall
from errata.processors.rule import version_of
from errata.processors.sessions.stage import SessionJudge, Sessions
from errata.processors.sessions.state import MAX_SESSIONS, GateState
from errata.processors.stage import Gone, flag
from errata.schemas.events.actions import Action, session_key
from errata.schemas.events.base import Event
from errata.schemas.events.delivery import Tick
from errata.schemas.events.gate import GateDecision
from errata.schemas.events.sessions import SessionEnd

_RULES_VERSION = version_of("gate/1", RULES.values())


@dataclass(slots=True)
class GateStageState:
    gate: GateState = field(default_factory=GateState)
    steps: OrderedDict[str, Steps] = field(default_factory=OrderedDict)
    sessions: Sessions = field(default_factory=Sessions)


class GateStage:
    """Sessions are judged here too, since following an action twice would double the worker's CPU."""

    state_type = GateStageState

    def __init__(self, reviewer: Reviewer, judge: SessionJudge) -> None:
        self._reviewer, self._judge = reviewer, judge
        self.version = " ".join([_RULES_VERSION, *reviewer.additions, judge.version])

    def step(self, state: GateStageState, event: Event) -> Iterable[Event]:
        if type(event) is Action:
            if self._reviewer.reads(event) and not self._is_known(state, event):
                return self._first_seen(state, event)
            self._reviewer.record(state.gate, event)
            return self._judge.add(state.sessions, event, None)
        if type(event) is GateDecision:
            return self._decided(state, event)
        if type(event) is SessionEnd:
            return self._judge.end(state.sessions, event)
        return self._judge.tick(state.sessions, event) if type(event) is Tick else ()

    def forget(self, state: GateStageState, gone: Gone) -> None:
        gone.drop_sessions(state.gate.sessions)
        gone.drop_sessions(state.steps)
        state.gate.transcripts.forget(gone)
        state.sessions.forget(gone)

    def _is_known(self, state: GateStageState, action: Action) -> bool:
        session = state.gate.sessions.get(action.session_key)
        return session is not None and any(past.action_id == action.action_id for past in session.history)

    def _first_seen(self, state: GateStageState, action: Action) -> Iterator[Event]:
        review = self._reviewer.review(state.gate, action)
        self._reviewer.record(state.gate, action, review)
        for f in review.findings:
            details = {"subject": f.subject, "guidance": f.guidance}
            yield flag(
                action,
                f.rule,
                f.severity,
                f.message,
                made_by=_RULES_VERSION,
                confidence=f.confidence,
                **details,
            )
        reason = (review.guidance or "").rpartition("\n")[2]
        if review.decision == NOT_EVALUATED and all(f.message != reason for f in review.findings):
            yield flag(action, NOT_EVALUATED, "low", reason, made_by=_RULES_VERSION)
        yield from self._judge.add(state.sessions, action, review.effects)
        if is_read(action):
            steps = recall(state.steps, action.session_key, Steps, MAX_SESSIONS)
            yield from advance(steps, action, review, review.effects or Effects())

    def _decided(self, state: GateStageState, decision: GateDecision) -> Iterable[Event]:
        state.gate.transcripts.note(decision)
        key = session_key(decision.agent, decision.session_id)
        session = state.gate.sessions.get(key)
        for past in session.history if session and not decision.allowed else ():
            if past.action_id == decision.action_id:
                past.blocked, past.changes = True, False
        if not decision.findings:
            return ()
        return note_decision(recall(state.steps, key, Steps, MAX_SESSIONS), decision)
