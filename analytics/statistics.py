"""Estimates with 95% intervals. Plain Python: the heavy sums are done in SQL before they get here."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, StatisticsError, correlation

Z_95 = NormalDist().inv_cdf(0.975)
Z_POWER_80 = NormalDist().inv_cdf(0.80)


@dataclass(frozen=True, slots=True)
class Estimate:
    """A value, its 95% interval and the number of observations behind it."""

    value: float
    low: float
    high: float
    n: int

    def at_least(self, floor: float) -> "Estimate":
        """For a quantity that can't go below `floor`, whatever its interval's arithmetic says."""
        return Estimate(self.value, max(floor, self.low), self.high, self.n)


def wilson_bounds(share: float, n: float) -> tuple[float, float]:
    """Wilson's score interval, which stays honest near 0 and 1. `n` may be an effective size."""
    pull = Z_95**2 / n
    centre = (share + pull / 2) / (1 + pull)
    half = Z_95 * math.sqrt(share * (1 - share) / n + pull / (4 * n)) / (1 + pull)
    return max(0.0, min(share, centre - half)), min(1.0, max(share, centre + half))


def proportion(hits: int, n: int) -> Estimate | None:
    """The share `hits / n`, or None with nothing to count."""
    if n <= 0:
        return None
    low, high = wilson_bounds(hits / n, n)
    # One miss in n is where Wilson's interval is too tight; the Poisson bound mends that.
    one_in_n = -math.log(0.95) / n
    if hits == 1:
        low = min(low, one_in_n)
    if hits == n - 1:
        high = max(high, 1 - one_in_n)
    return Estimate(hits / n, low, high, n)


def t_95(degrees: int) -> float:
    """Student's two-sided 95% quantile: tabled where the Cornish-Fisher series is poor."""
    if degrees <= 3:
        return (12.706, 4.303, 3.182)[max(degrees, 1) - 1]
    z = Z_95
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
    )
    return z + sum(term / degrees**power for power, term in enumerate(terms, 1))


def mean(average: float | None, deviation: float | None, n: int) -> Estimate | None:
    """A mean from its sample's average and standard deviation. One value gives no interval."""
    if average is None or deviation is None or n < 2:
        return None
    half = t_95(n - 1) * deviation / math.sqrt(n)
    return Estimate(average, average - half, average + half, n)


def difference(first: Estimate, second: Estimate) -> Estimate:
    """`second - first` for independent samples, by Newcombe's square-and-add."""
    gap = second.value - first.value
    below = math.hypot(second.value - second.low, first.high - first.value)
    above = math.hypot(second.high - second.value, first.value - first.low)
    return Estimate(gap, gap - below, gap + above, first.n + second.n)


def fall(before: tuple[int, int], after: tuple[int, int]) -> Estimate | None:
    """The relative fall between two rates, each (events, opportunities); negative for a rise.

    Given their total, the later events are binomial, which gives the ratio its interval.
    """
    (earlier, earlier_n), (later, later_n) = before, after
    share = proportion(later, earlier + later)
    if share is None or not (earlier and earlier_n and later_n):
        return None

    def at(later_share: float) -> float:
        return 1 - later_share / (1 - later_share) * earlier_n / later_n

    return Estimate(at(share.value), at(share.high), at(share.low), share.n)


def pearson(xs: Sequence[float], ys: Sequence[float]) -> Estimate | None:
    """Pearson's correlation with Fisher's interval; None where either side is constant."""
    if len(xs) < 4:
        return None
    try:
        r = correlation(xs, ys)
    except StatisticsError:
        return None
    centre, half = math.atanh(max(-0.999999, min(0.999999, r))), Z_95 / math.sqrt(len(xs) - 3)
    return Estimate(r, min(r, math.tanh(centre - half)), max(r, math.tanh(centre + half)), len(xs))


def spearman(xs: Sequence[float], ys: Sequence[float]) -> Estimate | None:
    return pearson(_ranks(xs), _ranks(ys))


def _ranks(values: Sequence[float]) -> list[float]:
    """Ties share the middle of their ranks."""
    ordered = sorted(values)
    return [(bisect_left(ordered, value) + bisect_right(ordered, value)) / 2 for value in values]


def labels_needed(share: float, margin: float) -> int:
    """How many random labels pin a share near `share` to within `margin`: 80% ± 0.15 needs 28."""
    return math.ceil(Z_95**2 * share * (1 - share) / margin**2)


def labels_to_tell_apart(first: float, second: float) -> int:
    """Labels on each side to show, four times in five, that two shares this far apart differ."""
    spread = first * (1 - first) + second * (1 - second)
    return math.ceil((Z_95 + Z_POWER_80) ** 2 * spread / (first - second) ** 2)


@dataclass(frozen=True, slots=True)
class SpotCheck:
    """One randomly drawn action that a person labelled."""

    right: bool
    predicted: float  # the machine's probability that it is right, made without this label
    chance: float  # of its being drawn


@dataclass(frozen=True, slots=True)
class Population:
    """The actions whose accuracy is wanted."""

    size: int
    predicted_sum: float  # over the actions that are not `known`
    known: int = 0  # those with a label, however they came by it
    known_right: int = 0


def accuracy(population: Population, checks: Sequence[SpotCheck]) -> Estimate | None:
    """Prediction-powered accuracy: the predictions' mean, less their bias on the spot checks.

    The predictions get the weight that the spot checks show they deserve (PPI++, Angelopoulos et
    al. 2023), so useless judges leave the plain weighted mean and good ones narrow the interval.
    """
    unknown = population.size - population.known
    if unknown <= 0:
        return proportion(population.known_right, population.known)
    if not checks:
        return None
    value, effective_n = _powered_mean(checks, population.predicted_sum / unknown)
    low, high = wilson_bounds(value, effective_n)
    part = unknown / population.size
    overall = population.known_right / population.size + value * part
    # Even with every label, these actions would be only a sample of the agent's work.
    floor, ceiling = wilson_bounds(min(overall, 1), population.size)
    below = math.hypot((value - low) * part, overall - floor)
    above = math.hypot((high - value) * part, ceiling - overall)
    return Estimate(overall, max(0.0, overall - below), min(1.0, overall + above), len(checks))


def _powered_mean(checks: Sequence[SpotCheck], mean_predicted: float) -> tuple[float, float]:
    """The estimate, and the size of a plain random sample that would be as precise."""
    total = sum(1 / check.chance for check in checks)
    rows = [(1 / check.chance / total, check.right, check.predicted) for check in checks]
    kish_n = 1 / sum(w * w for w, _, _ in rows)
    mean_y = sum(w * y for w, y, _ in rows)
    mean_f = sum(w * f for w, _, f in rows)
    spread_f = sum(w * (f - mean_f) ** 2 for w, _, f in rows)
    joint = sum(w * (f - mean_f) * (y - mean_y) for w, y, f in rows)
    reliance = min(1.0, max(0.0, joint / spread_f)) if spread_f > 1e-9 else 0.0
    value = min(1.0, max(0.0, mean_y + reliance * (mean_predicted - mean_f)))
    if reliance < 1e-9:  # where all the checks agree, rounding leaves a trace of it
        return value, kish_n
    variance = sum((w * (y - mean_y - reliance * (f - mean_f))) ** 2 for w, y, f in rows)
    # A small sample may hold none of the judges' errors. Allow for two that it missed, as Agresti
    # and Coull do for a share, or a lucky sample would claim to be certain.
    variance += 2 * (reliance / kish_n) ** 2
    return value, max(kish_n, value * (1 - value) / variance)
