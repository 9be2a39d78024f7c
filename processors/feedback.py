"""The `user_disagreement` trigger. It needs no state, so feedback may come before its action."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from errata.processors.stage import Gone, flag_id
from errata.schemas.events.actions import Feedback
from errata.schemas.events.base import Event, derived_id
from errata.schemas.events.findings import Correction, Flag
from errata.schemas.settings.triggers import TriggerSettings

RULE = "user_disagreement"
CORRECTION_CONFIDENCE = 0.8
"""A correction starts at 0.6, and gains 0.2 for a person's word."""


@dataclass(slots=True)
class NoState:
    pass


class UserDisagreement:
    version = "feedback/1"
    state_type = NoState

    def __init__(self, settings: TriggerSettings) -> None:
        self._enabled = RULE not in settings.disabled

    def forget(self, state: NoState, gone: Gone) -> None:
        pass

    def step(self, state: NoState, event: Event) -> Iterator[Event]:
        if not (type(event) is Feedback and event.disputes and self._enabled):
            return
        about: dict[str, Any] = {
            "time": event.time,
            "origin": event.origin,
            "cause": event.id,
            "made_by": self.version,
            "action_id": event.action_id,
            "agent": event.agent,
        }
        words = f": {event.comment[:500]}" if event.comment else "."
        yield Flag(
            id=flag_id(event.action_id, RULE, event.id),
            session_id=event.session_id,
            rule=RULE,
            severity="high",
            message=f"A user disputed it{words}",
            **about,
        )
        if event.expected not in (None, {}):
            yield Correction(
                id=derived_id(event.id, "correction", RULE),
                corrected_by="stream",
                output=event.expected,
                confidence=CORRECTION_CONFIDENCE,
                reason=f"A user gave the right value{words}",
                author=RULE,
                **about,
            )
