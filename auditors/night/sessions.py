"""Reading a flagged session as a whole, to name the step where it first went wrong."""

from errata.auditors.dossier import Dossier
from errata.auditors.judge import Judge, Opinion
from errata.auditors.night.questions import MAX_REASON_CHARS, MAX_SESSION_STEPS, OUTCOMES
from errata.auditors.night.run import Night
from errata.schemas.events.actions import Action
from errata.schemas.events.audit import SessionVerdict
from errata.schemas.events.base import derived_id
from errata.schemas.events.findings import Flag


def is_troubled(night: Night, dossier: Dossier) -> bool:
    """Whether this action gives cause to read its session. A classification stands by itself."""
    if dossier.action.session_id is None or night.casebook.labelled(dossier.action):
        return False
    answers = dossier.answers()
    is_faulted = bool(answers) and answers[-1].outcome == "disagree"
    is_flagged = any(flag.severity != "low" for flag in dossier.all(Flag))
    return is_faulted or is_flagged or bool(night.questions.findings(dossier.action.session_id))


def unread(night: Night, session_id: str) -> bool:
    """A session is read again only when it has grown."""
    steps = _steps(night, session_id)
    return len(steps) > 1 and night.home.store.get(_reading_id(steps)) is None


def session_verdict(night: Night, judge: Judge, tier: int, opinion: Opinion) -> SessionVerdict:
    steps = _steps(night, opinion.case_id)
    named = next((step for step in steps if step.action_id == opinion.first_wrong_step), None)
    outcome = OUTCOMES.get(opinion.stance, "not_evaluated")
    if outcome == "disagree" and named is None:
        outcome = "unsure"
    step, id_ = named or steps[-1], _reading_id(steps)
    return SessionVerdict(
        id=derived_id(id_, "failed", str(night.date)) if outcome == "not_evaluated" else id_,
        time=night.home.clock(),
        origin=step.origin,
        cause=step.id,
        made_by=opinion.version or judge.version,
        action_id=step.action_id,
        agent=step.agent,
        session_id=opinion.case_id,
        judge=opinion.judge or judge.name,
        tier=tier,
        outcome=outcome,
        steps=len(steps),
        stated_confidence=opinion.confidence,
        reason=opinion.reason[:MAX_REASON_CHARS],
        advice=opinion.advice[:MAX_REASON_CHARS],
        tokens=opinion.tokens,
    )


def _steps(night: Night, session_id: str) -> list[Action]:
    return night.questions.session(session_id)[:MAX_SESSION_STEPS]


def _reading_id(steps: list[Action]) -> str:
    return derived_id(steps[-1].id, "session", len(steps))
