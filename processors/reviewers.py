"""The one place where the gate, the stream, `errata check` and backtests get their reviewer."""

from collections.abc import Sequence

from errata.processors.gate.detector import Detector
from errata.processors.gate.reviewer import Reviewer
from errata.schemas.settings import Settings


def reviewer_for(
    settings: Settings, detectors: Sequence[Detector], *, replays: bool = False, protected: Sequence[str] = ()
) -> Reviewer:
    """One that `replays` stops nothing: only a GateDecision says that an action didn't run."""
    gate = settings.gate
    update = {"mode": "observe" if replays else gate.mode, "protected": [*gate.protected, *protected]}
    return Reviewer(gate.model_copy(update=update), detectors)
