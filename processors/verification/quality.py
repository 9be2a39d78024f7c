"""The quality score: the weighted mean of five scores from 0 to 1."""

from typing import NamedTuple

from errata.processors.verification.memory import Memory
from errata.processors.verification.words import word_set, words_of
from errata.schemas.settings.verification import QualityCalibration, VerificationSettings

_VAGUE_WORDS = word_set("maybe possibly might could some thing")
_CHECKABLE_TYPES = word_set("date location organisation organization person")
_FIELDS = ("content", "summary", "entities", "persona", "category")


class Scores(NamedTuple):
    clarity: float
    specificity: float
    consistency: float
    verifiability: float
    completeness: float

    def mean(self, settings: VerificationSettings) -> float:
        weights = [getattr(settings.quality_weights, name) for name in self._fields]
        return float(sum(score * weight for score, weight in zip(self, weights, strict=True)) / sum(weights))


def memory_quality(memory: Memory, contradictions: int) -> float:
    entities = memory.entities
    quality = Scores(
        clarity=_clarity(memory.content or memory.text),
        specificity=sum(bool(entity.resolved) for entity in entities) / len(entities) if entities else 0.5,
        consistency=_consistency(contradictions),
        verifiability=min(1, sum(entity.type in _CHECKABLE_TYPES for entity in entities) / 2),
        completeness=sum(bool(memory.output.get(name)) for name in _FIELDS) / len(_FIELDS),
    ).mean(memory.settings)
    return calibrated(quality, memory.settings.quality_calibration)


def calibrated(quality: float, line: QualityCalibration | None) -> float:
    return min(1, max(0, line.intercept + line.slope * quality)) if line else quality


def answer_quality(text: str, faults: int, support: float, settings: VerificationSettings) -> float:
    """An answer has no entities or fields: it is as verifiable as its context supports it."""
    return Scores(_clarity(text), 0.5, _consistency(faults), support, float(bool(text))).mean(settings)


def _clarity(text: str) -> float:
    return max(0, 1 - sum(word in _VAGUE_WORDS for word in words_of(text)) / 5)


def _consistency(contradictions: int) -> float:
    return max(0, 1 - 0.25 * contradictions)
