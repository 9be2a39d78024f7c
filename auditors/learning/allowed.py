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
            if (scope.rule, scope.subject or "") == mistake
        ]
        # An action that never asked the gate has no target but its subject.
        scopes = scopes or [(Scope(rule=cause.rule, subject=cause.subject, target=cause.subject), "")]
        if any(waiver.covers(*scope) for waiver in self._standing[cause.agent] for scope in scopes):
            return True
        if all((each.rule, each.subject or "") != mistake for d in decisions for each in d.waived):
            return False
        ratings = self._store.events(Rating, action_id=action_id)
        return not any(rating.rule == cause.rule and rating.right for rating in ratings)
