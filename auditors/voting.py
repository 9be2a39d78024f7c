"""The weighted vote between agent and auditor, and the confidence of a correction."""

from errata.schemas.settings.audit import VoteWeights


def auditor_wins(agent_confidence: float, auditor_confidence: float, weights: VoteWeights) -> bool:
    """A tie keeps the original, also when rounding would break it."""
    return auditor_confidence * weights.auditor - agent_confidence * weights.agent > 1e-9


def correction_confidence(rise: float, evidence_count: int, *, by_person: bool) -> float:
    """`rise` is how much surer the new answer is than the agent's was."""
    confidence = 0.6 + 0.1 * (rise > 0.2 + 1e-9) + 0.1 * (evidence_count > 3) + 0.2 * by_person
    return round(min(max(confidence, 0.5), 0.95), 2)
