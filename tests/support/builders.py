"""Events for tests, with every field that a test doesn't care about filled in."""

from datetime import UTC, datetime, timedelta
from itertools import count

from errata.schemas.events.actions import Action, action_event_id

NOON = datetime(2026, 1, 5, 12, tzinfo=UTC)

_numbers = count(1)


def action(action_id=None, *, phase="completed", **fields):
    action_id = action_id or f"a-{next(_numbers)}"
    defaults = {"time": NOON, "agent": "router", "action_type": "intent_classification", "session_id": "s-1"}
    return Action(id=action_event_id(action_id, phase), action_id=action_id, phase=phase, **defaults | fields)


class ManualClock:
    def __init__(self, now=NOON):
        self.now = now

    def __call__(self):
        return self.now

    def advance(self, **delta):
        self.now += timedelta(**delta)
