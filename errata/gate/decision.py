"""From the rules' review to the gate's answer."""

from errata.processors.gate.detectors import RULES
from errata.processors.gate.review import Finding, Review
from errata.schemas.answers import Decision
from errata.schemas.events.actions import Action
from errata.schemas.events.gate import GateFinding, Intervention
from errata.schemas.jsons import digest
from errata.schemas.settings.gate import GateSettings


def decision_of(action: Action, review: Review, settings: GateSettings) -> Decision:
    """From the rules alone, before any halt."""
    stopped = review.decision == "block" or (
        review.decision == "not_evaluated" and settings.stop_not_evaluated
    )
    return Decision(
        action_id=action.action_id,
        allowed=not stopped or settings.mode == "observe",
        decision=review.decision,
        intervention=_intervention(review, stopped),
        findings=tuple(map(_stored, review.findings)),
        guidance=review.guidance,
        fixed_input=review.fixed_input,
        risk=review.risk,
        enforced=settings.mode == "enforce",
    )


def fingerprint(action: Action) -> str:
    """The same command in another folder or environment is another action."""
    cwd = action.context.get("cwd") if isinstance(action.context, dict) else None
    return digest([action.action_type, action.input, cwd, *filter(None, [action.environment])], size_bytes=12)


def _intervention(review: Review, stopped: bool) -> Intervention:
    if not stopped:
        return "guide" if review.findings else "allow"
    if review.fixed_input is not None:
        return "auto_fix"
    return "educate" if any(f.rule in RULES and RULES[f.rule].educates for f in review.findings) else "block"


def _stored(finding: Finding) -> GateFinding:
    return GateFinding(**{name: getattr(finding, name) for name in GateFinding.model_fields})
