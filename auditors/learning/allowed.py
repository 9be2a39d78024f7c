"""What a person has allowed is no evidence of a mistake."""

from collections import defaultdict

from errata.auditors.learning.notes import Cause
from errata.schemas.events.gate import GateDecision, Rating, Scope, Waiver, WaiverEnded
from errata.streams.store import Store


class Allowances:
    def __init__(self, store: Store) -> None:
        self._store = store
        ended = {end.waiver_id for end in store.events(WaiverEnded)}
        self._standing: dict[str, list[Waiver]] = defaultdict(list)
        for waiver in store.events(Waiver):
            if waiver.always and waiver.id not in ended:
                self._standing[waiver.agent].append(waiver)

    def excuse(self, cause: Cause, action_id: str) -> bool:
        """While a waiver covers it, or if it ran on a person's word and nobody confirmed the finding."""
        mistake = (cause.rule, cause.subject)
        decisions = self._store.events(GateDecision, action_id=action_id)
        scopes = [
            (scope, decision.fingerprint)
            for decision in decisions
            for scope in decision.scopes + decision.waived
            if _of(scope) == mistake
        ]
        standing = self._standing[cause.agent]
        if not scopes:  # It was only reported, or was a retry under a halt. Its words are all that is known.
            tries = {decision.fingerprint for decision in decisions}
            again = [w for w in standing if w.fingerprint in tries]
            scopes = [(scope, w.fingerprint) for w in again for scope in w.scopes if _of(scope) == mistake]
            scopes.append((Scope(rule=cause.rule, subject=cause.subject, target=cause.subject), ""))
        if any(waiver.covers(*scope) for waiver in standing for scope in scopes):
            return True
        if all(_of(each) != mistake for d in decisions for each in d.waived):
            return False
        ratings = self._store.events(Rating, action_id=action_id)
        return not any(rating.rule == cause.rule and rating.right for rating in ratings)


def _of(scope: Scope) -> tuple[str, str]:
    return scope.rule, scope.subject or ""
