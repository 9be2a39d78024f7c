"""The gate's rules alone, as a Python call."""

from collections.abc import Mapping
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

from errata.detectors import installed_detectors
from errata.gate.decision import decision_of
from errata.processors.gate.reviewer import GateState
from errata.processors.reviewers import reviewer_for
from errata.schemas.answers import Decision
from errata.schemas.clock import system_clock
from errata.schemas.errors import BadMessage
from errata.schemas.events.actions import Action
from errata.schemas.intake import Intake
from errata.schemas.settings import load_settings

_DETAILS = (
    "usage",
    "resource_usage",
    "consent_state",
    "timestamp",
    "user_id",
    "version",
    "model",
    "environment",
    "trace_id",
    "parent_id",
    "tool",
)


class Checker:
    """What `errata check` does: it stores nothing and halts nobody. One checker serves one thread."""

    def __init__(self, config: str | Path | None = None) -> None:
        settings = load_settings(Path(config) if config else None)
        self._settings = settings.gate
        self._intake = Intake(settings)
        self._reviewer = reviewer_for(settings, installed_detectors())
        self._history = GateState()

    def check(self, action: Mapping[str, Any]) -> Decision:
        """Judge an action without its `output` and `error`, which then join its session's history."""
        event = read_action(self._intake, action, system_clock(), redact=False)
        review = self._reviewer.review(self._history, event)
        self._reviewer.record(self._history, event, review)
        return decision_of(event, review, self._settings)


def read_action(intake: Intake, row: Mapping[str, Any], now: datetime, *, redact: bool) -> Action:
    """A malformed detail, such as `usage`, is kept as `invalid_NAME`: it must not prevent the review."""
    read = partial(intake.event, origin="live", now=now, new_id=lambda: uuid4().hex, redact=redact)
    try:
        event = read(row)
    except BadMessage:
        mended = {name: value for name, value in row.items() if name not in _DETAILS}
        event = read(mended)
        for name in (name for name in _DETAILS if name in row):
            try:
                event = read(mended | {name: row[name]})
                mended[name] = row[name]
            except BadMessage:
                mended[f"invalid_{name}"] = row[name]
                event = read(mended)
    if not isinstance(event, Action):
        raise BadMessage("the gate reviews actions, and this is feedback")
    return event
