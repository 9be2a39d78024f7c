"""What policies make of history: each one's record in a backtest, and what they saw of one action."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

from errata.detectors import installed_detectors
from errata.processors.gate.review import NOT_EVALUATED, Review
from errata.processors.gate.reviewer import GateState
from errata.processors.policies.policy import binds, covers
from errata.processors.policies.reading import reading_of
from errata.processors.policies.variables import variables_of
from errata.processors.reviewers import reviewer_for
from errata.processors.sessions.scribe import Reading, Scribe
from errata.processors.sessions.transcript import Transcripts
from errata.schemas.events.actions import Action
from errata.schemas.events.base import Event
from errata.schemas.events.gate import GateDecision
from errata.schemas.events.sessions import SessionJudgement, SessionOutcome, main_session
from errata.schemas.settings import Settings
from errata.schemas.settings.policies import Policy

SessionName = tuple[str, str]
"""An agent, and its session's id."""

_OUTCOMES = {"failed": False, "passed": True, "no_outcome": None}


@dataclass
class _Record:
    """By what was asked: an action's id, or a session's name."""

    asked: set[object] = field(default_factory=set)
    objections: dict[object, SessionName] = field(default_factory=dict)
    unanswered: dict[object, str] = field(default_factory=dict)


class Records:
    """Told of a replay as it goes."""

    def __init__(self, settings: Settings) -> None:
        off = {*settings.gate.disabled, *settings.sessions.disabled}
        self._policies = [policy for policy in settings.policies if policy.name not in off]
        self._records = {policy.name: _Record() for policy in self._policies}
        self._sessions: set[SessionName] = set()
        self._names: set[tuple[str, str]] = set()
        self._outcomes: dict[SessionName, SessionOutcome] = {}

    def note_review(self, action: Action, review: Review) -> None:
        if not self._policies:
            return
        session = action.agent, main_session(action.agent, action.session_id or "", action.tags)
        self._sessions.add(session)
        self._names.update(names_in(action))
        for policy in self._policies:
            record = self._records[policy.name]
            if policy.at == "end" or not covers(policy, action) or action.action_id in record.asked:
                continue
            record.asked.add(action.action_id)
            for finding in review.findings:
                if finding.rule == policy.name:
                    record.objections[action.action_id] = session
                if {finding.rule, finding.subject} == {policy.name, NOT_EVALUATED}:
                    record.unanswered[action.action_id] = finding.message.partition(": ")[2]

    def note(self, event: Event) -> None:
        if isinstance(event, SessionOutcome):
            session = event.agent, event.session_id
            if event.time >= self._outcomes.get(session, event).time:
                self._outcomes[session] = event
        elif isinstance(event, SessionJudgement):
            for policy in self._policies:
                if policy.at == "end" and binds(policy, event.agent):
                    _judge_again(self._records[policy.name], policy.name, event)

    def rows(self) -> list[dict[str, Any]]:
        """For each policy, and for all together, the sessions that it objects to, by their outcome."""
        rows = [self._row(policy.name, [policy]) for policy in self._policies]
        return [*rows, self._row("(any)", self._policies)] if len(rows) > 1 else rows

    def advice(self) -> Iterator[str]:
        for fault, cure in unseen_names(self._policies, self._names):
            yield f"{fault}, which none of these actions has. {cure}"
        for policy in self._policies:
            if policy.at == "action" and (example := next(iter(self._records[policy.name].unanswered), None)):
                yield f"{policy.name} was not evaluated on {example}: try `errata policies show` on it."

    def _row(self, name: str, policies: list[Policy]) -> dict[str, Any]:
        records = [self._records[policy.name] for policy in policies]
        stopped = sorted({session for record in records for session in record.objections.values()})
        bound = [session for session in self._sessions if any(binds(p, session[0]) for p in policies)]
        totals = Counter(map(self._success, bound))
        by_outcome = {
            outcome: [session[1] for session in stopped if self._success(session) is success]
            for outcome, success in _OUTCOMES.items()
        }
        reasons = Counter(reason for record in records for reason in record.unanswered.values())
        return {
            "policy": name,
            "asked": len({asked for record in records for asked in record.asked}),
            "objected": len({asked for record in records for asked in record.objections}),
            **{outcome: len(sessions) for outcome, sessions in by_outcome.items()},
            **{f"of_{outcome}": totals[success] for outcome, success in _OUTCOMES.items()},
            "not_evaluated": len({asked for record in records for asked in record.unanswered}),
            "why": reasons.most_common(1)[0][0] if reasons else None,
            "sessions": by_outcome,
        }

    def _success(self, session: SessionName) -> bool | None:
        return outcome.success if (outcome := self._outcomes.get(session)) else None


def names_in(action: Action) -> list[tuple[str, str]]:
    """Its agent, with each name by which a policy's `tools` can mean it."""
    return [(action.agent, name) for name in (action.tool, action.action_type) if name]


def unseen_names(policies: Iterable[Policy], seen: set[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """A policy for a misspelt tool never fires, and one that reads a misspelt tool's calls always does."""
    agents = {agent for agent, _ in seen}
    for policy in policies:
        tools = {tool for agent, tool in seen if agent in (policy.agents or agents)}
        named = {*(policy.tools or ()), *(reading_of(policy.require).tools or ())}
        for kind, wanted, known in (("agent", {*(policy.agents or ())}, agents), ("tool", named, tools)):
            for name in sorted(wanted - known) if known else ():
                close = get_close_matches(name, known, n=1)
                yield (
                    f"{policy.name} names the {kind} {name}",
                    f"Did you mean {close[0]}?" if close else "Check its spelling, unless it is new or rare.",
                )


def _judge_again(record: _Record, name: str, judgement: SessionJudgement) -> None:
    session = judgement.agent, judgement.session_id
    record.asked.add(session)
    record.objections.pop(session, None)
    record.unanswered.pop(session, None)
    for finding in judgement.findings:
        if finding.rule == name:
            record.objections[session] = session
            if finding.subject == NOT_EVALUATED:
                record.unanswered[session] = finding.message.partition(": ")[2]
    for unjudged in judgement.not_evaluated:
        if unjudged.rule == name:
            record.unanswered[session] = unjudged.reason


def seen_by_policies(
    settings: Settings, events: Iterable[Event], action_id: str
) -> tuple[dict[str, Any], dict[str, str]] | None:
    """The variables when the action was first seen, and each policy's answer. None if it isn't there."""
    reviewer, state = reviewer_for(settings, installed_detectors(), replays=True), GateState()
    whole = Scribe(
        lambda agent: [Reading()], notes_identifiers=False, enforces=settings.gate.mode == "enforce"
    )
    transcripts = Transcripts()
    for event in events:
        if isinstance(event, GateDecision):
            state.transcripts.note(event)
            transcripts.note(event)
        elif isinstance(event, Action):
            review = reviewer.review(state, event)
            if event.action_id == action_id:
                return variables_of(whole.moment(transcripts, event)), _answers(settings, event, review)
            reviewer.record(state, event, review)
            whole.record(transcripts, event, objected=review.decision == "block")
    return None


def _answers(settings: Settings, action: Action, review: Review) -> dict[str, str]:
    asked = (p.name for p in settings.policies if p.at == "action" and covers(p, action))
    answers = {name: "is off" if name in settings.gate.disabled else "has no objection" for name in asked}
    for finding in review.findings:
        for name in answers.keys() & {finding.rule, finding.subject if finding.rule == NOT_EVALUATED else ""}:
            is_unanswered = NOT_EVALUATED in (finding.rule, finding.subject)
            reason = finding.message.partition(": ")[2]
            answers[name] = f"is not evaluated: {reason}" if is_unanswered else f"objects: {finding.message}"
    return answers
