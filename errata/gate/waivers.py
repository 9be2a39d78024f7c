"""Which of a person's waivers bear on an action, and how to say what one covers."""

from collections.abc import Iterable, Sequence

from errata.gate.decision import fingerprint
from errata.gate.targets import subject_is_target
from errata.processors.gate.reviewer import MAX_FINDINGS_A_RULE
from errata.processors.lessons import LEARNED
from errata.schemas.events.actions import Action
from errata.schemas.events.gate import GateDecision, Scope, Waiver

UNREAD = Scope(rule="not_evaluated")
"""An action that was past the rules' limits."""


def passing(waivers: Sequence[Waiver], action: Action) -> Waiver | None:
    """The one that lets this very action through, whatever the rules find. A single use goes first."""
    if not waivers:
        return None
    mark, anywhere = fingerprint(action), fingerprint(action.model_copy(update={"environment": None}))
    whole = [
        w
        for w in waivers
        # The fingerprints of 0.1.0 leave the environment out.
        if w.fingerprint in (mark, anywhere) and (not w.always or w.is_broad)
    ]
    return min(whole, key=lambda waiver: waiver.always, default=None)


def covering(waivers: Iterable[Waiver], scope: Scope, fingerprint: str) -> Waiver | None:
    """The standing one that waives this finding."""
    return next(
        (w for w in waivers if w.covers(scope, fingerprint) or _unlisted(w, scope, fingerprint)), None
    )


def scopes_of(decision: GateDecision) -> list[Scope]:
    """What allowing it always would cover. A decision of 0.1.0 names no target but its subjects."""
    scopes = decision.scopes or [
        Scope(rule=f.rule, subject=f.subject, target=f.subject if subject_is_target(f.rule) else None)
        for f in decision.findings
    ]
    return scopes + [UNREAD] * (decision.decision == "not_evaluated")


def preview(decision: GateDecision) -> list[str]:
    return list(dict.fromkeys(map(_described, scopes_of(decision))))


def coverage(waiver: Waiver) -> list[str]:
    """What it lets through, a line for each rule and target."""
    if not waiver.always:
        return ["this very action, once"]
    if waiver.is_broad:
        anywhere = [f"{f.rule} ({f.subject}) on any host or target" for f in waiver.findings if f.subject]
        return anywhere or ["this very action, whatever the rules find"]
    return list(dict.fromkeys(map(_described, waiver.scopes)))


def _described(scope: Scope) -> str:
    rule = f"lesson {scope.subject}" if scope.rule == LEARNED else scope.rule
    if scope.target is None:
        return f"{rule} on this very action"
    is_said = scope.rule == LEARNED or scope.subject in (None, "") or str(scope.subject) in scope.target
    return f"{rule}{'' if is_said else f' ({scope.subject})'} on: {scope.target}"


def _unlisted(waiver: Waiver, scope: Scope, fingerprint: str) -> bool:
    """A decision lists only a rule's first findings, and the action that was allowed must still pass."""
    listed = [each for each in waiver.scopes if each.rule == scope.rule]
    is_cut = len(listed) >= MAX_FINDINGS_A_RULE and all(each.subject != scope.subject for each in listed)
    return waiver.always and waiver.fingerprint == fingerprint and is_cut
