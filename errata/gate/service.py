"""A running gate. It answers from memory, and follows `control` for halts, waivers and lessons."""

import glob
import logging
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any

from errata.detectors import installed_detectors
from errata.gate import waivers
from errata.gate.checker import read_action
from errata.gate.control import Control
from errata.gate.decision import decision_of, fingerprint
from errata.gate.halting import Halting, halt_notice
from errata.gate.recall import Recall
from errata.gate.targets import Targets
from errata.processors.gate.review import Finding, Review
from errata.processors.gate.reviewer import GateState
from errata.processors.recent import remember
from errata.processors.reviewers import reviewer_for
from errata.processors.sessions.history import in_context
from errata.processors.sessions.state import Session
from errata.processors.stage import Gone
from errata.schemas.answers import Decision
from errata.schemas.errors import ErrataError
from errata.schemas.events.actions import Action
from errata.schemas.events.base import Event, Topic, derived_id
from errata.schemas.events.erasure import Erasure
from errata.schemas.events.gate import GateDecision, Halt, Scope, Waiver, WaiverEnded
from errata.schemas.intake import Intake
from errata.schemas.limits import plain_json
from errata.streams.cursor import Cursor
from errata.streams.home import Home

if TYPE_CHECKING:
    from errata.auditors.llm import GatePanel

logger = logging.getLogger(__name__)

FOLLOW_INTERVAL_S = 0.5
MAX_OPEN_QUESTIONS = 1_000
MAX_WAIVED_LISTED = 20

Sink = Callable[[Sequence[Event]], object]


@dataclass(slots=True)
class _Ruling:
    """The rules' review, as lessons and waivers leave it."""

    review: Review
    scopes: list[Scope] = field(default_factory=list)
    waived: dict[Scope, Waiver] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    """For `control`."""


class Gate:
    """Safe to share between threads. It reads all of `control` before it is ready, or raises `Unavailable`.

    `sink` takes each decision's events; by default they are appended to the log before `check` returns.
    """

    def __init__(self, home: Home, sink: Sink | None = None) -> None:
        self._home = home
        self._settings = home.settings.gate
        self._sink = sink or home.log.append
        self._intake = Intake(home.settings)
        folder = glob.escape(home.folder.as_posix())  # an agent must not change it, whatever its name
        self._reviewer = reviewer_for(home.settings, installed_detectors(), protected=[folder, f"{folder}/*"])
        self._history = GateState()
        self._control = Control()
        self._recall = Recall(home, surveys=bool(home.settings.policies), erased=self._control.erased)
        self._halting = Halting(home.settings.halts)
        self._asked: OrderedDict[str, GateDecision] = OrderedDict()
        self._cursor = Cursor(home.log, home.codec, Topic.CONTROL)
        self._panel = _open_panel(home)
        self._lock = threading.RLock()
        self._closed = threading.Event()
        self._read_control()
        if home.on_kafka:
            threading.Thread(target=self._follow_control, name="errata-control", daemon=True).start()

    def check(self, row: Mapping[str, Any], *, asks: bool = False) -> Decision:
        """Review an action that is about to run. Raises `BadMessage` for a row that is no action.

        With `asks`, a person will be asked about a block: it starts no halt, and `approve` can lift it.
        """
        started, now = time.perf_counter(), self._home.clock()
        action, stored = self._read(row, now)
        with self._lock:
            if not self._home.on_kafka:
                self._try_reading_control()  # a few microseconds, so nothing is ever out of date
            self._recall.restore(self._history.transcripts, self._reviewer.scribe, action)
            halt = self._control.halt_on(action.agent, action.session_id, now)
            ruling = _Ruling(Review("block")) if halt else self._rule_on(action, now)
        review, control_events = ruling.review, ruling.events
        if self._panel and review.decision == "warn":
            from errata.gate.panel import with_panel

            review = with_panel(review, stored, self._panel, self._settings.block_at)
        decision = decision_of(action, review, self._settings)
        with self._lock:
            could_halt = not asks and not halt and not decision.allowed
            if could_halt and (halt := self._halting.halt_for(action, decision, now)):
                control_events.append(halt)
            self._control.apply(control_events)
            self._reviewer.record(self._history, action, _as_enforced(review, decision))
        decision = _held(decision, halt) if halt else decision
        record = self._record(
            action, replace(ruling, review=review), decision, halt, now, time.perf_counter() - started
        )
        if asks and not decision.allowed and not halt:
            with self._lock:
                remember(self._asked, action.action_id, record, MAX_OPEN_QUESTIONS)
        self._store([*control_events, stored, record])
        return decision

    def approve(self, action_id: str, reviewer: str | None) -> None:
        """The action ran. If a person was asked about it, their yes replaces the block."""
        with self._lock:
            block = self._asked.pop(action_id, None)
        if block:
            self._store([_approval(block, reviewer, self._home.clock())])

    def observe(self, action: Action) -> None:
        """Let a completed action, with its output or error, join its session's history."""
        with self._lock:
            if self._control.erased.covers(action):
                return
            self._recall.restore(self._history.transcripts, self._reviewer.scribe, action)
            self._reviewer.record(self._history, action)

    def close(self) -> None:
        self._closed.set()
        if self._panel:
            self._panel.close()

    def _read(self, row: Mapping[str, Any], now: datetime) -> tuple[Action, Action]:
        """The action as written, for the rules, so that an auto-fix can be run; and as it may be stored."""
        proposal = {**row, "phase": "proposed", "output": None, "error": None}
        action = read_action(self._intake, proposal, now, redact=False)
        _, data = plain_json(proposal, self._home.settings.limits.nesting)
        if not self._intake.redactor.may_change(data):
            return action, action
        return action, read_action(self._intake, proposal | {"action_id": action.action_id}, now, redact=True)

    def _rule_on(self, action: Action, now: datetime) -> _Ruling:
        standing = self._control.waivers_of(action.agent)
        waived: dict[Scope, Waiver] = {}

        def adjust(tried: Action, findings: list[Finding]) -> list[Finding]:
            findings = self._control.book.adjust(tried, findings, self._home.settings, now)
            if not (standing and findings):
                return findings
            kept, mark = [], fingerprint(tried)
            for finding, scope in zip(findings, self._scopes(tried, findings), strict=True):
                if not (waiver := waivers.covering(standing, scope, mark)):
                    kept.append(finding)
                elif tried.input == action.input:  # and not its auto-fix
                    waived[scope] = waiver
            return kept

        review = self._reviewer.review(self._history, action, adjust)
        scopes = self._scopes(action, review.findings)
        mark = fingerprint(action) if standing else ""
        if waiver := waivers.passing(standing, action):
            end = WaiverEnded(id=derived_id(waiver.id, "ended"), time=now, waiver_id=waiver.id, author="gate")
            used: list[Event] = [] if waiver.always else [end]
            self._control.apply(used)
            passed = replace(review, decision="allow", findings=(), risk=0, guidance=None, fixed_input=None)
            return _Ruling(passed, [], waived | dict.fromkeys(scopes, waiver), used)
        if review.decision == "not_evaluated" and (
            waiver := waivers.covering(standing, waivers.UNREAD, mark)
        ):
            waived[waivers.UNREAD] = waiver
            review = replace(review, decision="warn") if review.findings else Review("allow")
        return _Ruling(review, scopes, waived)

    def _scopes(self, action: Action, findings: Sequence[Finding]) -> list[Scope]:
        if not findings:
            return []
        session = in_context(self._history.sessions.get(action.session_key) or Session(), action)
        return list(map(Targets(action, session, self._intake.redactor.text).scope_of, findings))

    def _record(
        self,
        action: Action,
        ruling: _Ruling,
        decision: Decision,
        halt: Halt | None,
        now: datetime,
        took_s: float,
    ) -> GateDecision:
        hide, review = self._intake.redactor.text, ruling.review
        return GateDecision(
            id=derived_id(action.id, "decision", now.isoformat(), decision.decision),
            time=now,
            cause=action.id,
            action_id=action.action_id,
            agent=action.agent,
            session_id=action.session_id,
            decision=decision.decision,
            enforced=self._settings.mode == "enforce",
            allowed=decision.allowed,
            intervention=decision.intervention,
            findings=[
                f.model_copy(update={"message": hide(f.message), "subject": f.subject and hide(f.subject)})
                for f in decision.findings
            ],
            guidance=decision.guidance and hide(decision.guidance),
            risk=review.risk,
            rationality=review.rationality,
            reads=list(map(hide, review.reads)),
            writes=list(map(hide, review.writes)),
            deletes=list(map(hide, review.deletes)),
            contacts=list(map(hide, review.contacts)),
            fingerprint=fingerprint(action),
            halt_id=halt.id if halt else None,
            duration_ms=took_s * 1000,
            scopes=ruling.scopes,
            waived=list(ruling.waived)[:MAX_WAIVED_LISTED],
            waived_by=next((waiver.author for waiver in ruling.waived.values()), None),
        )

    def _store(self, events: list[Event]) -> None:
        try:
            self._sink(events)
        except ErrataError as error:  # raising would turn a block into whatever the caller does on errors
            logger.error("The gate's decision stands, but could not be recorded: %s", error)

    def _read_control(self) -> None:
        while events := self._cursor.poll():
            with self._lock:
                self._control.apply(events)
                if any(type(event) is Erasure for event in events):
                    self._forget()

    def _forget(self) -> None:
        erased, history = self._control.erased, self._history
        held = {*history.sessions, *(key for each in history.transcripts.open.values() for key in each.parts)}
        gone = Gone.of_sessions(filter(erased.touches, {*held, *history.transcripts.open}))
        gone.drop_sessions(history.sessions)
        history.transcripts.forget(gone)
        self._halting.forget(gone)
        self._asked = OrderedDict((each.action_id, each) for each in erased.kept(self._asked.values()))

    def _try_reading_control(self) -> None:
        try:
            self._read_control()
        except ErrataError as error:
            logger.warning("The gate goes on with the halts and lessons that it has: %s", error)

    def _follow_control(self) -> None:
        while not self._closed.wait(FOLLOW_INTERVAL_S):
            self._try_reading_control()


def _open_panel(home: Home) -> "GatePanel | None":
    if home.settings.judges.gate is None:
        return None
    from errata.auditors.llm import GatePanel

    return GatePanel(home.settings.judges.gate)


def _as_enforced(review: Review, decision: Decision) -> Review:
    """The history must know whether the action runs, which under `mode: observe` a blocked one does."""
    if decision.allowed:
        return replace(review, decision="warn") if review.decision == "block" else review
    return replace(review, decision="block")


def _approval(block: GateDecision, reviewer: str | None, now: datetime) -> GateDecision:
    """A yes at the keyboard is an allowance for once. It says nothing of whether the findings were right."""
    passed = {"decision": "allow", "allowed": True, "intervention": "allow", "findings": [], "guidance": None}
    waived = {"scopes": [], "waived": block.waived + block.scopes, "waived_by": reviewer}
    own = {"id": derived_id(block.id, "approved"), "time": now, "cause": block.id}
    return block.model_copy(update=passed | waived | own)


def _held(decision: Decision, halt: Halt) -> Decision:
    return replace(
        decision,
        intervention="halt" if halt.until else "emergency_stop",
        guidance="\n".join(filter(None, [decision.guidance, halt_notice(halt)])),
    )
