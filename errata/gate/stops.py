"""The actions that a rule stopped or warned of, which a person may want to allow."""

from collections.abc import Iterator

from errata.schemas.events.gate import GateDecision
from errata.streams.store import Store

DECISIONS_SEARCHED = 5000


def stop_of(store: Store, action_id: str) -> GateDecision | None:
    """The rules' latest word against an action. A retry under a halt does not replace it."""
    decisions = store.events(GateDecision, action_id=action_id)
    return next((decision for decision in reversed(decisions) if decision.is_by_rule), None)


def latest_stops(store: Store, searched: int = DECISIONS_SEARCHED) -> Iterator[tuple[GateDecision, bool]]:
    """Newest first, each action once, with whether it has passed since."""
    passed: dict[str, bool] = {}
    listed = set()
    for decision in store.latest(GateDecision, searched):
        passed.setdefault(decision.action_id, decision.allowed)
        if decision.is_by_rule and decision.action_id not in listed:
            listed.add(decision.action_id)
            yield decision, passed[decision.action_id]
