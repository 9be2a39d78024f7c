"""Which label is right, given the agent's answer and the judges' blind ones."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from errata.auditors.trust.calibration import expit, logit
from errata.auditors.trust.records import Standing
from errata.schemas.events.audit import Verdict

Chances = dict[str, float]

OTHER = ""
"""Every label that nobody named."""

# When an answer is wrong, the right one is among a few look-alikes, however many labels there are.
_LOOK_ALIKES = 3
_LEAST_CHANCE = 1e-4


class Voice(NamedTuple):
    """A judge's label, with what its record shows."""

    verdict: Verdict
    label: str
    standing: Standing


class Hearing:
    """One classification, with what each tier said, lowest first. Only judges with a say are heard."""

    def __init__(self, label: str, confidence: float, voices: Sequence[Voice], label_count: int) -> None:
        self.label = label
        self.voices = voices
        self._confidence = confidence
        self._rivals = max(1, min(_LOOK_ALIKES, label_count - 1))

    def belief(self, *, doubting: str | None = None) -> Chances:
        """With `doubting`, the judges behind that label count only as the lower bound of their record."""
        blind = self._blind(self.voices, doubting) or self._even()
        return _normalised({label: chance * self._prior(label) for label, chance in blind.items()})

    def backing(self, voice: Voice) -> float:
        """The log-odds that the tiers below gave to this voice's label."""
        below = self._blind(self._below(voice))
        return logit(below[voice.label]) if below else 0.0

    def lean(self, voice: Voice) -> float:
        """How far the agent's answer moves the log-odds of this voice's label."""
        shape = self._blind(self._below(voice)) or self._shape(voice)
        rest = _normalised({label: chance for label, chance in shape.items() if label != voice.label})
        return math.log(self._prior(voice.label) / sum(p * self._prior(label) for label, p in rest.items()))

    def accuracy(self, voice: Voice) -> float:
        """This voice's confidence: calibrated if it has a record, else as stated."""
        if not voice.standing.has_record:
            return stated(voice.verdict)
        return _accuracy(voice, self.backing(voice))

    def _below(self, voice: Voice) -> list[Voice]:
        return [other for other in self.voices if other.verdict.tier < voice.verdict.tier]

    def _blind(self, voices: Sequence[Voice], doubting: str | None = None) -> Chances:
        # A tier is calibrated given the backing of those below, so that two judges who make the same
        # mistakes don't count twice.
        chances: Chances = {}
        for voice in (voice for voice in voices if voice.standing.has_say):
            backing = logit(chances[voice.label]) if chances else 0.0
            z = voice.standing.z if voice.label == doubting else 0.0
            accuracy = max(_accuracy(voice, backing, z), chances.get(voice.label, 0))  # backing never hurts
            rest = {label: p for label, p in (chances or self._shape(voice)).items() if label != voice.label}
            chances = {label: p * (1 - accuracy) for label, p in _normalised(rest).items()}
            chances[voice.label] = accuracy
        return chances

    def _shape(self, voice: Voice) -> Chances:
        """How the first voice spreads its doubt. A language model's tail is too thin to be believed."""
        given = voice.verdict.probabilities
        if voice.verdict.tier > 0 or not given:
            return self._even()
        shape = dict.fromkeys(self._even(), 0.0) | given | {OTHER: 1 - sum(given.values())}
        return {label: max(chance, _LEAST_CHANCE) for label, chance in shape.items()}

    def _even(self) -> Chances:
        named = {self.label, *(voice.label for voice in self.voices)}
        return dict.fromkeys(named, 1.0) | {OTHER: max(self._rivals + 1 - len(named), _LEAST_CHANCE)}

    def _prior(self, label: str) -> float:
        return self._confidence if label == self.label else (1 - self._confidence) / self._rivals


def stated(verdict: Verdict) -> float:
    """A judge that states no confidence is calibrated on its accuracy alone."""
    return 0.5 if verdict.stated_confidence is None else verdict.stated_confidence


def _accuracy(voice: Voice, backing: float, z: float = 0) -> float:
    accuracy = voice.standing.calibration.accuracy(stated(voice.verdict), backing, z=z)
    if voice.verdict.stated_confidence is None:
        return accuracy
    # A record of mostly easy cases can show that a judge is worse than it says, but not that it is better.
    return min(accuracy, expit(logit(voice.verdict.stated_confidence) + max(backing, 0)))


def _normalised(weights: Chances) -> Chances:
    total = sum(weights.values())
    return {label: weight / total for label, weight in weights.items()}
