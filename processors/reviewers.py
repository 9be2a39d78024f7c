"""The one place where the gate, the stream, `errata check` and backtests get their rules."""

from collections.abc import Sequence

from errata.processors.gate.detector import Detector
from errata.processors.gate.reviewer import Reviewer
from errata.processors.sessions.checks import CHECKS
from errata.processors.sessions.stage import SessionJudge
from errata.schemas.errors import ErrataError
from errata.schemas.settings import Settings


def reviewer_for(
    settings: Settings, detectors: Sequence[Detector], *, replays: bool = False, protected: Sequence[str] = ()
) -> Reviewer:
    """One that `replays` stops nothing: only a GateDecision says that an action didn't run."""
    gate = settings.gate
    update = {"mode": "observe" if replays else gate.mode, "protected": [*gate.protected, *protected]}
    return Reviewer(gate.model_copy(update=update), detectors)


def session_judge_for(settings: Settings) -> SessionJudge:
    if unknown := settings.sessions.disabled - {check.name for check in CHECKS}:
        raise ErrataError(
            f"sessions.disabled: no rule on sessions is named {min(unknown)}. See `errata rules`."
        )
    return SessionJudge([check for check in CHECKS if check.name not in settings.sessions.disabled])
