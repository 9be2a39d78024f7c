"""The one place where the gate, the stream, `errata check` and backtests get their rules."""

from collections.abc import Sequence
from functools import partial

from errata.processors.catalogue import BUILT_IN
from errata.processors.gate.detector import Detector
from errata.processors.gate.review import NOT_EVALUATED
from errata.processors.gate.reviewer import Reviewer
from errata.processors.lessons import LEARNED
from errata.processors.policies.policy import Compiled
from errata.processors.sessions.checks import CHECKS
from errata.processors.sessions.scribe import Scribe
from errata.processors.sessions.stage import SessionJudge
from errata.schemas.errors import ErrataError
from errata.schemas.redaction import Redactor
from errata.schemas.settings import Settings


def reviewer_for(
    settings: Settings, detectors: Sequence[Detector], *, replays: bool = False, protected: Sequence[str] = ()
) -> Reviewer:
    """One that `replays` stops nothing: only a GateDecision says that an action didn't run."""
    gate, rulebook = settings.gate, None
    check_policies(settings)
    if policies := [policy for policy in settings.policies if policy.at == "action"]:
        from errata.processors.policies.rulebook import Rulebook  # CEL takes 0.2 s to load

        rulebook = Rulebook(policies, gate.disabled)
    scribe = Scribe(
        rulebook.readings if rulebook else lambda agent: (),
        None if replays else Redactor(settings.redaction),
        notes_identifiers="ungrounded_argument" not in gate.disabled,
        enforces=gate.mode == "enforce",
    )
    update = {"mode": "observe" if replays else gate.mode, "protected": [*gate.protected, *protected]}
    return Reviewer(gate.model_copy(update=update), detectors, scribe, rulebook)


def session_judge_for(settings: Settings) -> SessionJudge:
    disabled = settings.sessions.disabled
    policies = [policy for policy in settings.policies if policy.at == "end"]
    if unknown := disabled - {check.name for check in CHECKS} - {policy.name for policy in policies}:
        raise ErrataError(
            f"sessions.disabled: no rule on sessions is named {min(unknown)}. See `errata rules`."
        )
    checks = [check for check in CHECKS if check.name not in disabled]
    if not (compiled := [Compiled(policy) for policy in policies if policy.name not in disabled]):
        return SessionJudge(checks)
    from errata.processors.policies.rulebook import check_of, readings_at_the_end

    scribe = Scribe(partial(readings_at_the_end, compiled), notes_identifiers=False)
    return SessionJudge([*checks, *map(check_of, compiled)], scribe)


def check_policies(settings: Settings) -> None:
    """Raises `ErrataError` for the first policy that doesn't compile, or whose name is taken."""
    for policy in settings.policies:
        if policy.name in (*BUILT_IN, NOT_EVALUATED, LEARNED, "panel"):
            raise ErrataError(f"The policy {policy.name} has the name of a built-in rule. Give it another.")
        Compiled(policy)
