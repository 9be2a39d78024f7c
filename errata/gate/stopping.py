"""May an agent end its turn? The stream's own stage answers, from what the store holds of the session."""

import threading
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass, field

from errata.processors.gate.stage import GateStage, GateStageState
from errata.processors.recent import recall
from errata.processors.reviewers import reviewer_for, session_judge_for
from errata.schemas.answers import Decision, sending_back, unjudged_stop
from errata.schemas.events.actions import Action
from errata.schemas.events.base import Event, derived_id
from errata.schemas.events.gate import GateDecision, GateFinding, Outcome
from errata.schemas.events.sessions import SentBack, SessionFinding, main_session
from errata.streams.home import Home
from errata.streams.retention import removal_count

MAX_SESSIONS = 100
"""Any other is read again from its beginning."""
MAX_EVENTS = 50_000


@dataclass(slots=True)
class _Read:
    seq: int = 0
    state: GateStageState = field(default_factory=GateStageState)


class StopGate:
    """Safe to share between threads."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._judge = session_judge_for(home.settings)
        self._stage = GateStage(reviewer_for(home.settings, (), replays=True), self._judge)
        self._sessions: OrderedDict[str, _Read] = OrderedDict()
        self._removals = 0
        self._lock = threading.Lock()

    def keep_up(self, stored: Iterable[Event]) -> None:
        """Read these events' sessions now, so that the answer is quick when one of them stops."""
        actions = (event for event in stored if type(event) is Action and event.session_id)
        with self._lock:
            for key in {(a.agent, main_session(a.agent, a.session_id or "", a.tags)) for a in actions}:
                self._caught_up(*key)

    def check(self, agent: str, session_id: str, *, may_send_back: bool = True) -> Decision:
        """All that the session did must be on the log by now."""
        home = self._home
        home.sync()
        with self._lock:
            state = self._caught_up(agent, session_id)
            progress = state and state.sessions.get(agent, session_id)
            if not (state and progress):
                return unjudged_stop("the log holds none of it" if state else "it is too long")
            conclusion = self._judge.conclude(state.sessions, progress)
            earlier = home.store.events(SentBack, session_id=session_id, agent=agent)
            told = {action_id for each in earlier for action_id in each.evidence}
            fresh = [finding for finding in conclusion.objections if finding.evidence[0] not in told]
            last_id = progress.last.action_id
            is_on = home.settings.sessions.send_back and home.settings.gate.mode == "enforce"
            if sends_back := bool(fresh and is_on and may_send_back):
                home.append([self._record(agent, session_id, last_id, fresh)])
        unfound: Outcome = "not_evaluated" if conclusion.not_evaluated else "allow"
        return Decision(
            action_id=last_id,
            allowed=not sends_back,
            decision="block" if sends_back else "warn" if conclusion.findings else unfound,
            intervention="block" if sends_back else "allow",
            findings=tuple(map(_as_the_gates, conclusion.findings)),
            guidance=sending_back([finding.message for finding in fresh]) if sends_back else None,
        )

    def _caught_up(self, agent: str, session_id: str) -> GateStageState | None:
        store = self._home.store
        if self._removals != (removals := removal_count(store)):
            self._sessions, self._removals = OrderedDict(), removals
        read = recall(self._sessions, f"{agent}\x1f{session_id}", _Read, MAX_SESSIONS)
        seqs = range(read.seq + 1, store.last_seq() + 1)
        events = store.session(agent, session_id, Action, GateDecision, limit=MAX_EVENTS, among=seqs)
        if events is None:
            return None
        for event in events:
            for _ in self._stage.step(read.state, event):  # the worker writes the flags
                pass
        read.seq = seqs.stop - 1
        return read.state

    def _record(self, agent: str, session_id: str, last_id: str, findings: list[SessionFinding]) -> SentBack:
        evidence = list(dict.fromkeys(finding.evidence[0] for finding in findings))
        return SentBack(
            id=derived_id(last_id, "sent back", *evidence),
            time=self._home.clock(),
            action_id=last_id,
            agent=agent,
            session_id=session_id,
            rules=[finding.rule for finding in findings],
            evidence=evidence,
        )


def _as_the_gates(finding: SessionFinding) -> GateFinding:
    return GateFinding(**finding.model_dump(exclude={"evidence"}), confidence=1, risk=0)
