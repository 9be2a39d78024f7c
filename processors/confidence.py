"""The action confidence: Errata's own view of an action, beside the agent's."""

from collections.abc import Collection

from errata.schemas.events.actions import Action

SLOW_MS = 3000


def action_confidence(action: Action, rules_fired: Collection[str], similar_cases: int) -> float:
    """`similar_cases` counts this agent's earlier actions of this type with the same answer."""
    consent = action.consent_state
    tenths = (
        5
        + (consent is not None and consent.user_confirmed)
        + (len(action.reasoning_trace) > 3)
        + (similar_cases > 5)
        + (not rules_fired)
        - 2 * ("resource_anomaly" in rules_fired)
        - ((action.duration_ms or 0) > SLOW_MS)
    )
    return min(max(tenths / 10, 0.1), 0.99)
