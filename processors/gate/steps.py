"""Grouping a session's actions into steps, and telling when a mistake is repaired."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from errata.processors.effects import Effects
from errata.processors.effects.paths import name_of
from errata.processors.gate.detector import drops
from errata.processors.gate.detectors import RULES
from errata.processors.gate.review import NOT_EVALUATED, Finding, Review
from errata.processors.sessions.history import may_change
from errata.schemas.events.actions import Action
from errata.schemas.events.base import derived_id
from errata.schemas.events.gate import GateDecision
from errata.schemas.events.steps import Step

MAX_OPEN_MISTAKES = 10
MAX_ACTIONS_IN_A_STEP = 30


@dataclass(slots=True)
class OpenStep:
    action_id: str
    started_at: datetime
    actions: int = 1
    edited: bool = False
    rule: str | None = None
    subject: str | None = None
    path: str | None = None
    guided: bool = False
    blocked: bool = False


@dataclass(slots=True)
class Steps:
    work: OpenStep | None = None
    mistakes: list[OpenStep] = field(default_factory=list)


def advance(steps: Steps, action: Action, review: Review, effects: Effects) -> Iterator[Step]:
    """For each action once. Work that is interrupted by a mistake ends there."""
    for mistake in list(steps.mistakes):
        mistake.actions += 1
        repaired = _repairs(mistake, review, effects)
        if repaired or mistake.actions >= MAX_ACTIONS_IN_A_STEP:
            steps.mistakes.remove(mistake)
            yield _event(mistake, action, "repaired" if repaired else "unrepaired")
    for finding in review.findings:
        yield from _open_mistake(steps, action, finding.rule, finding.subject, finding.path)
    if steps.work is None and not review.findings:
        steps.work = OpenStep(action.action_id, action.time, actions=0)
        yield _event(steps.work, action, "open")
    if work := steps.work:
        work.actions += 1
        tries_it_out = work.edited and not effects.writes and may_change(effects)
        work.edited = work.edited or bool(effects.writes)
        if tries_it_out or review.findings or work.actions >= MAX_ACTIONS_IN_A_STEP:
            steps.work = None
            yield _event(work, action, "done")


def note_decision(steps: Steps, decision: GateDecision) -> Iterator[Step]:
    """The gate may have found more than the stream did, through its lessons."""
    for finding in decision.findings:
        yield from _open_mistake(steps, decision, finding.rule, finding.subject, None)
    told = {finding.rule for finding in decision.findings}
    for mistake in steps.mistakes:
        if mistake.action_id == decision.action_id and mistake.rule in told:
            mistake.guided, mistake.blocked = decision.enforced, not decision.allowed


def _open_mistake(
    steps: Steps, cause: Action | GateDecision, rule: str, subject: str | None, path: str | None
) -> Iterator[Step]:
    if rule == NOT_EVALUATED or any((each.rule, each.subject) == (rule, subject) for each in steps.mistakes):
        return
    steps.mistakes.append(OpenStep(cause.action_id, cause.time, rule=rule, subject=subject, path=path))
    yield _event(steps.mistakes[-1], cause, "open")
    if len(steps.mistakes) > MAX_OPEN_MISTAKES:
        yield _event(steps.mistakes.pop(0), cause, "unrepaired")


def _repairs(mistake: OpenStep, review: Review, effects: Effects) -> bool:
    if any(_is_again(mistake, finding) for finding in review.findings) or review.decision == "not_evaluated":
        return False
    rule = RULES.get(mistake.rule or "")
    repair, takes_out = (rule.repair, rule.takes_out) if rule else ("edit", drops)
    if repair in ("moving_on", "none") or mistake.path is None:
        moves_on = may_change(effects) and review.decision != "block"
        return moves_on and (mistake.blocked or repair == "moving_on")
    gone = [delete.path for delete in effects.deletes] + [source for source, _ in effects.moves]
    if repair == "relocation" and mistake.blocked:
        stem = name_of(mistake.path).partition(".")[0].replace("test", "").strip("_")
        return any(stem in name_of(write.path) for write in effects.writes)
    if mistake.path in gone or repair != "edit":
        return mistake.path in gone
    # An edit must take the mistake out, and not merely touch the same file.
    return any(
        write.path == mistake.path
        and (write.whole or mistake.blocked or takes_out(write, mistake.subject or ""))
        for write in effects.writes
    )


def _is_again(mistake: OpenStep, finding: Finding) -> bool:
    return finding.rule == mistake.rule and (
        finding.subject == mistake.subject or finding.path == mistake.path
    )


def _event(step: OpenStep, cause: Action | GateDecision, status: Any) -> Step:
    step_id = derived_id(step.action_id, "step", step.rule or "", step.subject or "")
    return Step(
        id=derived_id(step_id, "open" if status == "open" else "end"),
        time=cause.time,
        origin=cause.origin,
        cause=cause.id,
        made_by="steps/1",
        step_id=step_id,
        action_id=step.action_id,
        agent=cause.agent,
        session_id=cause.session_id,
        kind="mistake" if step.rule else "work",
        status=status,
        started_at=step.started_at,
        actions=max(step.actions, 1),
        last_action_id=None if status == "open" else cause.action_id,
        rule=step.rule,
        subject=step.subject,
        guided=step.guided,
        blocked=step.blocked,
    )
