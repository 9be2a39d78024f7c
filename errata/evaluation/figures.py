"""A figure beside its target, as `errata eval` prints it."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import quantiles
from typing import Any, TypeVar

from errata.analytics.statistics import Estimate

T = TypeVar("T")

RESAMPLES = 400


@dataclass(frozen=True, slots=True)
class Figure:
    name: str
    estimate: Estimate | None
    at_least: float | None = None
    at_most: float | None = None
    fails_below: float | None = None
    fewest: int = 1
    """With a smaller sample it is not compared with its target."""

    @property
    def status(self) -> str:
        if self.estimate is None:
            return "not measured"
        if self.at_least is None and self.at_most is None:
            return ""
        if self.estimate.n < self.fewest:
            return "not enough data"
        value = round(self.estimate.value, 9)
        if self.fails_below is not None and value < self.fails_below:
            return "failed"
        is_low = self.at_least is not None and value < self.at_least
        return "missed" if is_low or (self.at_most is not None and value > self.at_most) else "met"

    def as_row(self) -> dict[str, Any]:
        found = self.estimate
        # Resampling values that are all alike gives no width, which is not the same as being sure.
        has_interval = found is not None and found.low < found.high
        return {
            "measure": self.name,
            "value": round(found.value, 4) if found else None,
            "low": round(found.low, 4) if found and has_interval else None,
            "high": round(found.high, 4) if found and has_interval else None,
            "n": found.n if found else 0,
            "at_least": self.at_least,
            "at_most": self.at_most,
            "status": self.status,
        }


def bootstrap(items: Sequence[T], statistic: Callable[[Sequence[T]], float]) -> Estimate | None:
    """With a 95% percentile interval. It is seeded, so the same items give the same figure."""
    if not items:
        return None
    draw = random.Random(0)
    cuts = quantiles((statistic(draw.choices(items, k=len(items))) for _ in range(RESAMPLES)), n=40)
    value = statistic(items)
    return Estimate(value, min(value, cuts[0]), max(value, cuts[-1]), len(items))
