"""Each kind of event in words, for `errata explain`: a heading and a few lines."""

from collections.abc import Sequence
from functools import singledispatch
from typing import Any

from errata.cli.output import to_json
from errata.gate.waivers import coverage
from errata.schemas.events.actions import Feedback
from errata.schemas.events.audit import (
    Precedent,
    Resolution,
    Review,
    ReviewClaim,
    ReviewVote,
    Sampled,
    SessionVerdict,
    Unresolved,
    Verdict,
)
from errata.schemas.events.base import Event
from errata.schemas.events.findings import AUTHOR_WORDS, Assessment, Correction, Flag
from errata.schemas.events.gate import GateDecision, Halt, Rating, Resume, Waiver, WaiverEnded
from errata.schemas.events.steps import Step
from errata.schemas.events.verification import Verified

MAX_VALUE_CHARS = 800

Passage = tuple[str, str]

_SAID_ALREADY = {*Event.model_fields, "action_id", "agent", "session_id"}
_OPINIONS = {
    "agree": "agrees with the agent",
    "disagree": "disagrees with the agent",
    "unsure": "is unsure",
    "not_evaluated": "could not judge it (not_evaluated)",
}
_INTERVENTIONS = {
    "guide": ", with a warning",
    "educate": ", and told why",
    "auto_fix": ", and offered a mended action",
    "halt": ", under a halt",
    "emergency_stop": ", under an emergency stop",
}


def tell(event: Event) -> Passage:
    heading, *lines = _told(event)
    return heading, "\n".join(filter(None, lines))


@singledispatch
def _told(event: Event) -> Sequence[str]:
    """A heading, then lines, of which the empty ones are dropped."""
    return type(event).__name__, abridged(event.model_dump(exclude=_SAID_ALREADY, exclude_defaults=True))


@_told.register
def _(gate: GateDecision) -> Sequence[str]:
    ruling = ("Allowed" if gate.allowed else "Blocked") + _INTERVENTIONS.get(gate.intervention, "")
    if not gate.enforced and gate.decision != "allow":
        ruling = f"Allowed, as the gate only observes; it would {gate.decision}"
    if gate.decision == "not_evaluated":
        ruling = f"{'Allowed' if gate.allowed else 'Blocked'} without being evaluated"
    effects = {name: getattr(gate, name) for name in ("reads", "writes", "deletes", "contacts")}
    return (
        "Gate",
        f"{ruling}. Risk {gate.risk:g}, decided in {gate.duration_ms:.1f} ms.",
        "; ".join(f"{name} {abridged(', '.join(what))}" for name, what in effects.items() if what),
        _named("fired:", ", ".join(f"{found.rule} ({found.severity})" for found in gate.findings) or None),
        _named(f"waived by {gate.waived_by or 'a person'}:", ", ".join(s.rule for s in gate.waived) or None),
        _named("told the agent:" if gate.enforced else "would have said:", gate.guidance),
    )


@_told.register
def _(halt: Halt) -> Sequence[str]:
    scope = halt.agent if halt.session_id is None else "its session"
    until = f"{halt.until:%Y-%m-%d %H:%M %Z}" if halt.until else "a person resumes it"
    return "Halt", f"{halt.author} halted {scope} until {until}: {halt.reason}"


@_told.register
def _(waiver: Waiver) -> Sequence[str]:
    said = f"{waiver.author} let it through {'from now on' if waiver.always else 'once'}."
    return "Waiver", said, *(coverage(waiver) if waiver.always else ())


@_told.register
def _(end: WaiverEnded) -> Sequence[str]:
    what = "The agent used its pass" if end.author == "gate" else f"{end.author} withdrew the waiver"
    return "Waiver", f"{what}, {end.time:%Y-%m-%d %H:%M %Z}."


@_told.register
def _(resume: Resume) -> Sequence[str]:
    return "Resume", f"{resume.author} ended the halt, {resume.time:%Y-%m-%d %H:%M %Z}."


@_told.register
def _(rating: Rating) -> Sequence[str]:
    said = [
        f"the {rating.rule} {what} was {yes if value else no}"
        for what, value, yes, no in (
            ("finding", rating.right, "right", "wrong"),
            ("guidance", rating.helpful, "helpful", "no help"),
        )
        if value is not None
    ]
    return "Rating", f"{rating.author}: {', and '.join(said)}."


@_told.register
def _(flag: Flag) -> Sequence[str]:
    return "Flag", f"{flag.rule} ({flag.severity}): {flag.message}", flag.guidance or ""


@_told.register
def _(step: Step) -> Sequence[str]:
    length = f"{step.actions:,} action{'s' * (step.actions != 1)}"
    span = f"{length} and {(step.time - step.started_at).total_seconds():,.0f} s"
    opened = f"the {step.rule} mistake" if step.kind == "mistake" else "a run of work"
    told = {
        "open": f"It opens a step: {opened}.",
        "done": f"That run of work took {span}.",
        "repaired": f"Repaired by {step.last_action_id}, in {span}" + ", after guidance" * step.guided + ".",
        "unrepaired": f"Still not repaired after {span}.",
    }
    return "Step", told[step.status]


@_told.register
def _(assessment: Assessment) -> Sequence[str]:
    return "Assessment", f"Errata's own confidence in it is {assessment.action_confidence:g}."


@_told.register
def _(verified: Verified) -> Sequence[str]:
    return (
        "Verification",
        f"{verified.outcome}; hallucination score {verified.hallucination_score:.2f}, "
        f"{verified.quality} of 5 stars",
        f"Not evaluated: {', '.join(verified.not_evaluated)}" if verified.not_evaluated else "",
    )


@_told.register
def _(verdict: Verdict) -> Sequence[str]:
    sureness = "" if verdict.confidence is None else f", at {verdict.confidence:.3g}"
    return (
        "Verdict",
        f"{verdict.judge} (tier {verdict.tier}) {_OPINIONS[verdict.outcome]}{sureness}",
        _named("proposes", verdict.output),
        verdict.reason,
        verdict.advice,
        _named("evidence:", ", ".join(verdict.evidence) or None),
    )


@_told.register
def _(verdict: SessionVerdict) -> Sequence[str]:
    opinion = "says it first went wrong here" if verdict.outcome == "disagree" else _OPINIONS[verdict.outcome]
    heading = f"{verdict.judge} (tier {verdict.tier}), on all {verdict.steps:,} steps, {opinion}"
    return "Session", heading, verdict.reason, verdict.advice


@_told.register
def _(sampled: Sampled) -> Sequence[str]:
    return "Sample", f"Tier 1 picked it with a chance of {sampled.chance:.2g}."


@_told.register
def _(correction: Correction) -> Sequence[str]:
    if correction.undoes:
        return "Withdrawal", f"A correction was withdrawn: {correction.reason}"
    change = abridged(correction.output) if correction.output not in (None, {}) else "No change,"
    author = f"{AUTHOR_WORDS[correction.corrected_by]}, at {correction.confidence:.2f}"
    return "Correction", f"{change} {author}", correction.reason


@_told.register
def _(review: Review) -> Sequence[str]:
    return "Review", f"Put to a person ({review.reason}, {review.priority} priority).", review.detail


@_told.register
def _(case: Unresolved) -> Sequence[str]:
    return "Unresolved", f"It called for a person ({case.reason}), but the day's budget was spent."


@_told.register
def _(claim: ReviewClaim) -> Sequence[str]:
    return "Claim", f"{claim.reviewer} took the review until {claim.until:%Y-%m-%d %H:%M %Z}."


@_told.register
def _(vote: ReviewVote) -> Sequence[str]:
    return "Reviewer", f"{vote.reviewer}{' vetoes' * vote.veto}: {_judgement(vote)}"


@_told.register
def _(resolution: Resolution) -> Sequence[str]:
    deciders = "by veto" if resolution.vetoed else f"by {', '.join(resolution.reviewers)}"
    return "Resolution", f"Decided {deciders}: the agent was {'right' if resolution.correct else 'wrong'}."


@_told.register
def _(feedback: Feedback) -> Sequence[str]:
    if feedback.correct is None and feedback.expected is None:
        return "Feedback", feedback.comment or "no comment"
    return "Feedback", _judgement(feedback)


@_told.register
def _(precedent: Precedent) -> Sequence[str]:
    kept = "No longer" if precedent.label is None else "Kept as"
    return "Precedent", f"{kept} an example for the judges of similar cases."


def _judgement(word: Feedback | ReviewVote) -> str:
    parts = ("right" if word.correct else "wrong", _named("expected", word.expected), word.comment)
    return "; ".join(filter(None, parts))


def _named(name: str, value: Any) -> str:
    return "" if value is None else f"{name} {abridged(value)}"


def abridged(value: Any) -> str:
    text = value if isinstance(value, str) else to_json(value)
    return text if len(text) <= MAX_VALUE_CHARS else f"{text[:MAX_VALUE_CHARS]}… (whole with --format jsonl)"
