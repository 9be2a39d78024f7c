"""Weighing an action's verdicts: whether one of them overrules the agent, and how much doubt is left."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from errata.auditors.dossier import Dossier
from errata.auditors.memory.casebook import Casebook, Labelled
from errata.auditors.tasks import Task
from errata.auditors.trust.belief import OTHER, Hearing, Voice, stated
from errata.auditors.trust.records import Records
from errata.auditors.voting import auditor_wins
from errata.schemas.events.audit import Verdict
from errata.schemas.events.findings import Correction
from errata.schemas.settings.audit import AuditSettings

_DISPUTED_CONFIDENCE = 0.25  # of an answer that a user called wrong, without giving the right one
_UNTRIED_DOUBT = 0.5  # the worth of settling a conflict with a judge that has no record yet


@dataclass(frozen=True)
class Ruling:
    doubt: float
    """About the chance that the answer is still wrong after this ruling."""
    favoured: Verdict | None = None
    """The verdict that speaks best against the answer as it stood."""
    confidence: float = 0.0
    """In `favoured`."""
    overrules: bool = False
    grounds: str = ""
    """Why its judge may overrule."""
    choices: Sequence[str] = ()


class Arbiter:
    """Rules on actions by the records as they stand. It changes nothing."""

    def __init__(self, casebook: Casebook, records: Records, settings: AuditSettings) -> None:
        self._casebook = casebook
        self._records = records
        self._settings = settings
        self._label_count = cache(lambda task: len(casebook.labels(task)))

    def rule(self, dossier: Dossier) -> Ruling:
        case = self._casebook.labelled(dossier.action)
        ruling = self._rule_on_label(dossier, case) if case else self._rule_on_finding(dossier)
        automatic = [c for c in dossier.all(Correction) if c.corrected_by != "human" and c.undoes is None]
        if ruling.overrules and (dossier.is_settled or len(automatic) >= self._settings.max_corrections):
            return replace(ruling, overrules=False, doubt=ruling.confidence)
        return ruling

    def calibrated(self, dossier: Dossier, verdict: Verdict) -> float | None:
        """The confidence of a verdict that is not yet in the dossier."""
        standing = self._records.standing(Task.of(dossier.action), verdict.judge)
        if not standing.has_record:
            return verdict.stated_confidence
        if verdict.label and (case := self._casebook.labelled(dossier.action)):
            hearing = self.hearing(Dossier(dossier.action, [*dossier.events, verdict]), case)
            return hearing.accuracy(Voice(verdict, verdict.label, standing))
        if verdict.outcome == "disagree":
            return standing.calibration.accuracy(stated(verdict))
        return verdict.stated_confidence

    def agent_confidence(self, dossier: Dossier) -> float:
        confidence = self._records.agent_confidence(dossier.action)
        return min(confidence, _DISPUTED_CONFIDENCE) if dossier.is_disputed else confidence

    def _wins_vote(self, dossier: Dossier, confidence: float) -> bool:
        reported = dossier.action.confidence
        agents = self._records.agent_confidence(dossier.action) if reported is None else reported
        return auditor_wins(agents, confidence, self._settings.weights)

    def hearing(self, dossier: Dossier, case: Labelled) -> Hearing:
        task = Task.of(dossier.action)
        voices = [
            Voice(v, v.label, self._records.standing(task, v.judge)) for v in dossier.answers() if v.label
        ]
        return Hearing(case.label, self.agent_confidence(dossier), voices, self._label_count(task))

    def _rule_on_label(self, dossier: Dossier, case: Labelled) -> Ruling:
        hearing = self.hearing(dossier, case)
        belief, current = hearing.belief(), case.form.label_in(dossier.output) or case.label
        choices = [label for label in sorted(belief, key=lambda x: (-belief[x], x)) if label != OTHER]
        # Where no label stands out, a person's answer also teaches the memory the most.
        doubt = 1 - (belief.get(current, 0) + belief[choices[0]]) / 2
        against = [voice for voice in hearing.voices if voice.label != current]
        if self._settings.trust.enabled:  # a memory of a handful of cases isn't worth a person's time
            against = [voice for voice in against if voice.verdict.tier or voice.standing.has_record]
        if not against:
            return Ruling(doubt, choices=choices)
        voice = max(reversed(against), key=lambda v: (v.standing.covers(v.verdict), belief[v.label]))
        if self._settings.trust.enabled:
            confidence = belief[voice.label]
            cautious = hearing.belief(doubting=voice.label)
            odds = 1 if voice.label == case.label else self._settings.trust.min_odds
            allowed = voice.standing.covers(voice.verdict)
            allowed &= cautious[voice.label] >= odds * cautious.get(current, 0) and confidence > 0.5
        else:
            voice = against[-1]
            confidence, allowed = hearing.accuracy(voice), voice is hearing.voices[-1]
        if allowed and (voice.label == case.label or self._wins_vote(dossier, confidence)):
            return Ruling(1 - confidence, voice.verdict, confidence, True, self._grounds(voice), choices)
        if any(other.verdict.tier and not other.standing.has_record for other in against):
            doubt = max(doubt, _UNTRIED_DOUBT)
        return Ruling(doubt, voice.verdict, confidence, choices=choices)

    def _rule_on_finding(self, dossier: Dossier) -> Ruling:
        """The highest tier speaks. It saw the agent's answer, so only people can vouch for it."""
        doubt = 1 - self.agent_confidence(dossier)
        answers = [verdict for verdict in dossier.answers() if verdict.outcome != "unsure"]
        verdict = max(answers, key=lambda v: (v.tier, v.outcome == "disagree"), default=None)
        if verdict is None or verdict.outcome == "agree" or _is_applied(dossier, verdict):
            return Ruling(doubt)
        standing = self._records.standing(Task.of(dossier.action), verdict.judge)
        confidence, allowed = stated(verdict), not self._settings.trust.enabled
        if standing.has_record:
            confidence = standing.calibration.accuracy(stated(verdict))
            bound = standing.calibration.accuracy(stated(verdict), z=standing.z)
            allowed |= standing.covers(verdict) and bound >= self._settings.trust.min_odds * (1 - bound)
        if allowed and verdict.output is not None and self._wins_vote(dossier, confidence):
            return Ruling(
                1 - confidence, verdict, confidence, True, self._grounds(Voice(verdict, "", standing))
            )
        return Ruling(confidence if standing.has_record else _UNTRIED_DOUBT, verdict, confidence)

    def _grounds(self, voice: Voice) -> str:
        return f"and {voice.standing.reason}" if self._settings.trust.enabled else "by the bare vote"


def _is_applied(dossier: Dossier, verdict: Verdict) -> bool:
    return any(correction.cause == verdict.id for correction in dossier.standing_corrections())
