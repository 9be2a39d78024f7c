"""The quality score against people's ratings, and the line that maps one to the other."""

from collections.abc import Iterator, Sequence
from itertools import permutations
from statistics import StatisticsError, correlation, fmean, linear_regression
from typing import Any

from errata.analytics.statistics import Estimate, pearson, proportion, spearman
from errata.evaluation.figures import Figure, bootstrap
from errata.evaluation.labelled import FEWEST_LABELS
from errata.processors.verification.quality import calibrated
from errata.processors.verification.result import stars
from errata.schemas.errors import BadMessage
from errata.schemas.settings.verification import QualityCalibration

FOLDS = 5
MAX_RATERS = 20


def ratings_in(row: dict[str, Any]) -> list[float] | None:
    expected = row.get("expected")
    given = row.get("ratings", expected.get("quality_score") if isinstance(expected, dict) else None)
    ratings: list[Any] = given if isinstance(given, list) else [given]
    if given is None:
        return None
    if not 1 <= len(ratings) <= MAX_RATERS or not all(
        type(r) in (int, float) and 1 <= r <= 5 for r in ratings
    ):
        raise BadMessage(f"`ratings` must be 1 to {MAX_RATERS} numbers, each from 1 to 5")
    return ratings


def fit(scores: Sequence[float], ratings: Sequence[float]) -> QualityCalibration | None:
    """By least squares. None unless people's ratings rise with the score."""
    try:
        slope, intercept = linear_regression(scores, [(rating - 1) / 4 for rating in ratings])
    except StatisticsError:
        return None
    rises = 1e-4 <= slope < 1e4
    return QualityCalibration(slope=round(slope, 4), intercept=round(intercept, 4)) if rises else None


def quality_figures(
    scores: Sequence[float], ratings: Sequence[list[float]], in_use: QualityCalibration | None
) -> Iterator[Figure]:
    """`scores` are uncalibrated. Figures named `refitted_` score each memory by a line fitted without it."""
    people = [fmean(of_memory) for of_memory in ratings]
    shown = [calibrated(score, in_use) for score in scores]
    yield Figure("pearson", pearson(shown, people), at_least=0.8, fewest=FEWEST_LABELS)
    yield Figure("spearman", spearman(shown, people))
    yield from _errors("", shown, people)
    yield Figure("rater_agreement", _rater_agreement(ratings), at_least=0.9, fewest=FEWEST_LABELS)
    if len(scores) >= FEWEST_LABELS and fit(scores, people):
        lines = [fit(_without(scores, fold), _without(people, fold)) for fold in range(FOLDS)]
        refitted = [calibrated(score, lines[at % FOLDS]) for at, score in enumerate(scores)]
        yield from _errors("refitted_", refitted, people)


def _errors(prefix: str, scores: Sequence[float], people: Sequence[float]) -> Iterator[Figure]:
    errors = [stars(score) - rating for score, rating in zip(scores, people, strict=True)]
    close = proportion(sum(abs(error) <= 1 for error in errors), len(errors))
    yield Figure(f"{prefix}within_a_star", close, at_least=0.85, fewest=FEWEST_LABELS)
    sizes = [abs(error) for error in errors]
    yield Figure(f"{prefix}mean_error", bootstrap(sizes, fmean), at_most=0.8, fewest=FEWEST_LABELS)
    yield Figure(f"{prefix}skew", bootstrap(errors, fmean))


def _without(values: Sequence[float], fold: int) -> list[float]:
    return [value for at, value in enumerate(values) if at % FOLDS != fold]


def _rater_agreement(ratings: Sequence[list[float]]) -> Estimate | None:
    """The correlation between two ratings of one memory, which is Fisher's intraclass correlation."""

    def agreement(sample: Sequence[list[float]]) -> float:
        pairs = [pair for of_memory in sample for pair in permutations(of_memory, 2)]
        try:
            return correlation([first for first, _ in pairs], [second for _, second in pairs])
        except StatisticsError:  # every rating is the same
            return 1.0

    return bootstrap([of_memory for of_memory in ratings if len(of_memory) > 1], agreement)
