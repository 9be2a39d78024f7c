"""Reviewing an action against its session, and adding it to that session."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import islice
from typing import Any

from errata.processors.effects import Effects
from errata.processors.effects.reading import follow, is_read
from errata.processors.gate.detector import REACHES, Case, Detector, Policies, Reach, matches
from errata.processors.gate.detectors import RULES, group_of
from errata.processors.gate.fixes import mended
from errata.processors.gate.review import NOT_EVALUATED, Adjust, Finding, Review
from errata.processors.recent import push, remember
from errata.processors.sessions import history
from errata.processors.sessions.quote import quote
from errata.processors.sessions.scribe import Moment, Scribe
from errata.processors.sessions.state import MAX_HISTORY, MAX_SESSIONS, GateState, Past, Session
from errata.schemas.errors import ErrataError
from errata.schemas.events.actions import Action
from errata.schemas.events.gate import Outcome
from errata.schemas.redaction import hide_credentials
from errata.schemas.settings.gate import GateSettings

__all__ = ["GateState", "Reviewer"]

MAX_FINDINGS_A_RULE = 5
MAX_CANDIDATES_A_RULE = 500
MAX_EFFECTS_LISTED = 20
MAX_TEXT_CHARS = 1_000

_HOST = re.compile(r"(?:\w+://)?(?:[^/@]*@)?([^/?#]*)")


class Reviewer:
    def __init__(
        self,
        settings: GateSettings,
        extra_detectors: Sequence[Detector] = (),
        scribe: Scribe | None = None,
        policies: Policies | None = None,
    ) -> None:
        installed = [detector.name for detector in extra_detectors]
        _check_names(settings, [*RULES, *installed, *(policies.names if policies else ())])
        self.scribe = scribe or Scribe()
        self.additions = installed + ([f"policies+{policies.version}"] if policies else [])
        """What it has beyond the built-in rules, for the stream's version."""
        self._policies = policies
        self._settings = settings
        self._extra = [detector for detector in extra_detectors if detector.name not in settings.disabled]
        rules = [rule for rule in RULES.values() if rule.name not in settings.disabled]
        self._by_reach: dict[Reach, list[Detector]] = {
            reach: [*(rule for rule in rules if rule.watches in REACHES[:end]), *self._extra]
            for end, reach in enumerate(REACHES, 1)
        }

    def reads(self, action: Action) -> bool:
        """Whether any rule looks at such an action."""
        return is_read(action) or bool(self._extra or (self._policies and self._policies.covers(action)))

    def review(self, state: GateState, action: Action, adjust: Adjust | None = None) -> Review:
        """Changes nothing, and never raises: a fault makes the action `not_evaluated`."""
        try:
            session = history.session_of(state, action)
            moment = self.scribe.moment(state.transcripts, action)
            review, findings = self._judge(session, moment, adjust)
            better = self._fix(session, moment, findings, adjust) if findings else None
            return review if better is None else replace(review, fixed_input=better)
        except Exception as error:
            return Review(
                "not_evaluated", guidance=_not_evaluated(f"the gate failed ({type(error).__name__})")
            )

    def record(self, state: GateState, action: Action, review: Review | None = None) -> None:
        """A proposal and its completion count once. What was blocked, and has no result, didn't run."""
        stops = ("block", NOT_EVALUATED) if self._settings.stop_not_evaluated else ("block",)
        self.scribe.record(
            state.transcripts, action, objected=review is not None and review.decision in stops
        )
        if not is_read(action) and not _has_context(action):
            return
        session = history.session_of(state, action)
        remember(state.sessions, action.session_key, session, MAX_SESSIONS)
        if not is_read(action):
            return
        effects = review.effects if review and review.effects else follow(action, session)
        has_result = action.output is not None or action.error is not None
        past = _earlier(session, action.action_id)
        had_run = past is not None and not past.blocked
        if past is None:
            past = _past(action, effects, review)
            push(session.history, past, MAX_HISTORY)
        stopped = review is not None and review.decision == "block" and self._settings.mode == "enforce"
        past.blocked = stopped and not has_result and not had_run
        past.changes = not past.blocked and history.may_change(effects)
        if not past.blocked and not had_run:
            history.apply_effects(session, effects, changes=past.changes)
        if has_result:
            history.apply_result(session, past, action, effects)
        history.share_made(state, action, session, effects)

    def _judge(self, session: Session, moment: Moment, adjust: Adjust | None) -> tuple[Review, list[Finding]]:
        """The review, and every finding behind it, of which it lists the first few."""
        action = moment.given
        if _earlier(session, action.action_id):
            session = replace(
                session, history=[p for p in session.history if p.action_id != action.action_id]
            )
        if self._extra:
            action = action.model_copy(update={"output": None, "error": None})
        effects = follow(action, session)
        case = Case(action, effects, session, self._settings, history.fingerprint_of(action), moment)
        unread = effects.unread
        reach: Reach = "writes" if effects.writes else "reads" if effects.only_reads() else "acts"
        for detector in self._by_reach[reach] if is_read(action) else self._extra:
            try:
                if found := list(islice(detector.detect(case), MAX_CANDIDATES_A_RULE)):
                    case.findings += self._kept(found, action)
            except Exception as error:
                unread = f"the rule {detector.name} failed ({type(error).__name__})"
        if self._policies:
            case.findings += self._kept(self._policies.detect(case), action)
        findings = _distinct(case.findings) if case.findings else []
        findings = adjust(action, findings) if adjust else findings
        stands = {(finding.rule, finding.subject) for finding in findings}
        review = self._decide(findings, case, unread)
        return review, [f for f in case.findings if (f.rule, f.subject) in stands]

    def _kept(self, findings: Iterable[Finding], action: Action) -> list[Finding]:
        risks = self._settings.risks
        return [_safe(f, risks.get(f.rule, f.risk)) for f in findings if not self._is_waived(f, action)]

    def _is_waived(self, finding: Finding, action: Action) -> bool:
        return any(
            waiver.rule == (finding.subject if finding.rule == NOT_EVALUATED else finding.rule)
            and fnmatchcase(action.agent, waiver.agent or "*")
            and (waiver.path is None or (finding.path is not None and matches(finding.path, [waiver.path])))
            for waiver in self._settings.waivers
        )

    def _decide(self, findings: list[Finding], case: Case, unread: str | None) -> Review:
        effects = case.effects
        facts: dict[str, Any] = {
            "reads": _listed(effects.reads),
            "writes": _listed([write.path for write in effects.writes]),
            "deletes": _listed([delete.path for delete in effects.deletes]),
            "contacts": _listed([host[1] for url in effects.urls if (host := _HOST.match(url))]),
            "effects": effects,
            "fingerprint": case.fingerprint,
        }
        if not (findings or unread):
            return Review("allow", **facts)
        findings = _worst_few(findings)
        risk = findings[0].risk if findings else 0
        unanswered = [finding.rule == NOT_EVALUATED for finding in findings]
        # A warning says more than a policy with no answer, unless that would stop the action.
        is_open = unread or (any(unanswered) and (all(unanswered) or self._settings.stop_not_evaluated))
        decision: Outcome = "not_evaluated" if is_open else "warn"
        doubts = [f.confidence for f in findings if group_of(f.rule) in ("context", "history")]
        advice = [f"{finding.message} {finding.guidance or ''}".rstrip() for finding in findings]
        return Review(
            "block" if findings and risk >= self._settings.block_at else decision,
            tuple(findings),
            risk,
            rationality=round(1 - max(doubts, default=0), 2),
            guidance="\n".join(advice + ([_not_evaluated(unread)] if unread else [])) or None,
            **facts,
        )

    def _fix(
        self, session: Session, moment: Moment, findings: list[Finding], adjust: Adjust | None
    ) -> object:
        action = moment.given
        fixes = [finding.fix for finding in findings if finding.fix]
        better = mended(action.input, fixes) if 0 < len(fixes) <= MAX_EFFECTS_LISTED else None
        if better is None:
            return None
        again, _ = self._judge(
            session, replace(moment, given=action.model_copy(update={"input": better})), adjust
        )
        return better if again.decision == "allow" else None


def _check_names(settings: GateSettings, names: list[str]) -> None:
    if clash := next((name for name in names if names.count(name) > 1), None):
        raise ErrataError(f"Two detectors are named {clash}. Rename or uninstall one of them.")
    used = {
        "disabled": settings.disabled,
        "risks": list(settings.risks),
        "waivers": [w.rule for w in settings.waivers],
    }
    for key, rules in used.items():
        if unknown := next((rule for rule in rules if rule not in names), None):
            raise ErrataError(f"gate.{key}: the gate has no rule named {unknown}. `errata rules` lists them.")


def _has_context(action: Action) -> bool:
    return isinstance(action.context, dict) and ("task" in action.context or "cwd" in action.context)


def _past(action: Action, effects: Effects, review: Review | None) -> Past:
    fingerprint = (review and review.fingerprint) or history.fingerprint_of(action)
    past = Past(action.action_id, fingerprint, polls=history.is_polling(effects))
    for finding in review.findings if review else ():
        past.environment_findings += group_of(finding.rule) == "environment"
        past.hardcoded_paths += finding.rule == "hardcoded_path"
    return past


def _earlier(session: Session, action_id: str) -> Past | None:
    for past in session.history:
        if past.action_id == action_id:
            return past
    return None


def _safe(finding: Finding, risk: float) -> Finding:
    """Whoever wrote the rule, its words are short and hold no credential."""

    def safe(text: str) -> str:
        return (
            hide_credentials(text[: 10 * MAX_TEXT_CHARS])[:MAX_TEXT_CHARS].encode(errors="replace").decode()
        )

    guidance, subject = (text and safe(text) for text in (finding.guidance, finding.subject))
    return replace(finding, risk=risk, message=safe(finding.message), guidance=guidance, subject=subject)


def _distinct(findings: list[Finding]) -> list[Finding]:
    """The worst of each mistake."""
    worst: dict[tuple[str, str | None], Finding] = {}
    for finding in sorted(findings, key=lambda finding: -finding.risk):
        worst.setdefault((finding.rule, finding.subject), finding)
    return list(worst.values())


def _worst_few(findings: list[Finding]) -> list[Finding]:
    kept: list[Finding] = []
    for finding in sorted(findings, key=lambda finding: -finding.risk):
        if (
            finding.rule == NOT_EVALUATED
            or sum(other.rule == finding.rule for other in kept) < MAX_FINDINGS_A_RULE
        ):
            kept.append(finding)
    return kept


def _listed(items: list[str]) -> tuple[str, ...]:
    return tuple(map(quote, islice(dict.fromkeys(items), MAX_EFFECTS_LISTED))) if items else ()


def _not_evaluated(reason: str) -> str:
    return f"The action was not evaluated, because {reason}. Smaller and plainer steps can be."
