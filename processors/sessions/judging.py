"""From a session's running totals to its judgement."""

from collections.abc import Sequence
from typing import NamedTuple, get_args

from errata.processors.sessions.check import Check, NotEvaluated, Stopped
from errata.processors.sessions.progress import Progress
from errata.processors.sessions.transcript import Transcript
from errata.schemas.events.base import Severity
from errata.schemas.events.sessions import SessionFinding, SessionStatus, Unjudged


class Conclusion(NamedTuple):
    status: SessionStatus
    findings: list[SessionFinding]
    not_evaluated: list[Unjudged]
    objections: list[SessionFinding]
    """The findings for which an agent that wants to end its turn is sent back."""


def conclude(
    progress: Progress,
    checks: Sequence[Check],
    transcript: Transcript | None = None,
    *,
    may_go_on: bool = False,
) -> Conclusion:
    """Changes nothing, and never raises. A session that `may_go_on` is judged only if it says it is done."""
    session = Stopped(progress, transcript)
    if progress.interrupted:
        return Conclusion("interrupted", [], [], [])
    if may_go_on and not (
        progress.errands.unfounded or (session.closing.success and not session.closing.breaks_off)
    ):
        return Conclusion("in_progress", [], [], [])
    conclusion = Conclusion("ended", [], [], [])
    for check in sorted(checks, key=lambda check: -get_args(Severity).index(check.severity)):
        try:
            found = check.find(session)
        except Exception as error:
            reason = str(error) if isinstance(error, NotEvaluated) else f"it failed ({type(error).__name__})"
            conclusion.not_evaluated.append(Unjudged(rule=check.name, reason=reason))
            continue
        if found:
            finding = SessionFinding(
                rule=check.name,
                severity=check.severity or "medium",
                message=found.message,
                evidence=list(dict.fromkeys(mark.action_id for mark in found.evidence if mark)),
                subject=found.subject,
            )
            conclusion.findings.append(finding)
            is_of_this_turn = any(mark and mark >= (progress.told_at or mark) for mark in found.evidence)
            if is_of_this_turn and check.sends_back(session):
                conclusion.objections.append(finding)
    return conclusion
