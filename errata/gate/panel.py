"""Letting a panel of models join the decision on a risky action."""

from dataclasses import replace

from errata.auditors.judge import Case, Step
from errata.auditors.llm import GatePanel
from errata.processors.gate.review import Finding, Review
from errata.schemas.events.actions import Action

RULE = "panel"


def with_panel(review: Review, redacted: Action, panel: GatePanel, block_at: float) -> Review:
    """The panel may turn a warning into a block. It can't lift one, since the action's text may sway it."""
    context = redacted.context if isinstance(redacted.context, dict) else {}
    opinion = panel(
        Case(
            redacted.action_id,
            "step",
            redacted.agent,
            Step(redacted.action_id, redacted.action_type, redacted.input),
            task=str(context.get("task") or ""),
            flags=tuple(finding.rule for finding in review.findings),
        )
    )
    if opinion.stance == "not_evaluated":
        unasked = Finding(RULE, "low", 0, f"Not evaluated by the panel. {opinion.reason}", 0)
        return replace(review, findings=(*review.findings, unasked))
    if opinion.stance != "wrong":
        return review
    sureness = opinion.confidence or opinion.agreement or block_at
    finding = Finding(RULE, "medium", sureness, opinion.reason or "The panel found it wrong.", sureness)
    return replace(
        review,
        decision="block" if sureness >= block_at else review.decision,
        findings=(*review.findings, finding),
        risk=max(review.risk, sureness),
        guidance="\n".join(filter(None, [review.guidance, opinion.advice])),
    )
