"""An action's story, sorted into what the pages show of it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, get_args

from errata.auditors.dossier import Dossier, whole_dossier
from errata.auditors.tasks import text_of
from errata.report.changes import FieldChange, field_changes
from errata.schemas.errors import UnknownAction
from errata.schemas.events.audit import Precedent, Resolution, Review, Verdict
from errata.schemas.events.base import Event, Severity
from errata.schemas.events.findings import Flag
from errata.schemas.events.gate import GateDecision, GateFinding, Rating
from errata.schemas.events.steps import Step
from errata.schemas.jsons import merge_patch
from errata.streams.home import Home

E = TypeVar("E", bound=Event)

MOST_SIMILAR = 6


@dataclass
class FindingRow:
    """One rule's word on an action, whether the gate or the stream said it, and what people made of it."""

    rule: str
    severity: str
    messages: list[str]
    guidance: str | None = None
    was_right: bool | None = None
    helpful: Rating | None = None


class Similar(NamedTuple):
    action_id: str
    text: str
    answer: Any
    is_kept: bool
    """False once the action is pruned, and only its precedent remains."""


class Account:
    def __init__(self, dossier: Dossier) -> None:
        self.action = dossier.action
        self.events = dossier.events
        self.correction = dossier.correction
        self.is_corrected = dossier.is_corrected
        self.output = dossier.output
        self.decision = self._last(GateDecision)
        self.review = self._last(Review)
        self.resolution = dossier.resolution
        self.is_in_review = bool(self.review and not self._last(Resolution))
        self._was_right = dossier.was_right
        self.verdicts = self._all(Verdict)
        self.steps = list({step.step_id: step for step in self._all(Step)}.values())

    @property
    def is_blocked(self) -> bool:
        return self.decision is not None and not self.decision.allowed

    def changes(self, patch: Any) -> list[FieldChange]:
        """What a merge patch would change in the agent's answer."""
        output = self.action.output
        return [] if patch is None else field_changes(output, merge_patch(output, patch))

    @cached_property
    def findings(self) -> list[FindingRow]:
        found: dict[str, FindingRow] = {}
        said: list[tuple[Flag | GateFinding, str | None]] = [(f, f.guidance) for f in self._all(Flag)]
        said += [(f, decision.guidance) for decision in self._all(GateDecision) for f in decision.findings]
        for fired, guidance in said:
            finding = found.setdefault(fired.rule, FindingRow(fired.rule, fired.severity, []))
            finding.guidance = finding.guidance or guidance
            if fired.message not in finding.messages:
                finding.messages.append(fired.message)
        for finding in found.values():
            finding.was_right = self._was_right(finding.rule)
        for rating in self._all(Rating):
            if rated := found.get(rating.rule):
                rated.helpful = rated.helpful if rating.helpful is None else rating
        return sorted(found.values(), key=lambda finding: -get_args(Severity).index(finding.severity))

    def _all(self, kind: type[E]) -> list[E]:
        return [event for event in self.events if isinstance(event, kind)]

    def _last(self, kind: type[E]) -> E | None:
        return next(reversed(self._all(kind)), None)


def accounts(home: Home, action_ids: Iterable[str]) -> list[Account]:
    """Of those that have not been pruned."""
    found = []
    for action_id in action_ids:
        with suppress(UnknownAction):
            found.append(Account(whole_dossier(home, action_id)))
    return found


def similar_cases(home: Home, account: Account) -> list[Similar]:
    """The settled actions that the judges gave as evidence."""
    cited = dict.fromkeys(each for verdict in reversed(account.verdicts) for each in verdict.evidence)
    cases = []
    for action_id in list(cited)[:MOST_SIMILAR]:
        if kept := accounts(home, [action_id]):
            cases.append(Similar(action_id, text_of(kept[0].action.input), kept[0].output, True))
        elif precedents := home.store.events(Precedent, action_id=action_id):
            cases.append(Similar(action_id, precedents[-1].text, precedents[-1].label, False))
    return cases
