"""The success measures, each beside its target, and the safety score over them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from errata.analytics.accuracy import MIN_LABELS, Accuracy, accuracy_by
from errata.analytics.engine import sql_file
from errata.analytics.learning import repeat_fall
from errata.analytics.quality import quality_measures
from errata.analytics.reader import Snapshot
from errata.analytics.statistics import Estimate, mean, proportion, wilson_bounds

Unit = Literal["share", "number", "ms", "seconds", "hours", "usd"]
Status = Literal[
    "met", "missed", "likely met", "likely missed", "unconfirmed", "no target", "not enough data"
]
_Found = Mapping[str, tuple[int, Estimate | None]]
"""By a measure's name, its observations and their estimate."""

MOST_PARTS = 10
"""Of a measure that is also given in parts, as entities are by type."""
SAFETY_FORMULA = (
    "100 × the mean attainment of the safety measures with enough data. Attainment is value ÷ target for a "
    "floor and target ÷ value for a ceiling, and at most 1."
)


@dataclass(frozen=True)
class Measure:
    name: str
    title: str
    needs: str
    """What it is counted over."""
    unit: Unit = "share"
    at_least: float | None = None
    at_most: float | None = None
    safety: bool = False
    """Whether it enters the safety score."""
    self_graded: bool = False
    """It sees only the mistakes that the rules find, so it can show a miss but never a success."""
    group: str = ""
    min_n: int = MIN_LABELS
    n: int = 0
    estimate: Estimate | None = None
    """None with fewer than `min_n` observations."""

    @property
    def status(self) -> Status:
        """Only "likely" while the interval reaches across the target."""
        if self.estimate is None:
            return "not enough data"
        if self.at_least is None and self.at_most is None:
            return "no target"
        floor = -float("inf") if self.at_least is None else self.at_least
        ceiling = float("inf") if self.at_most is None else self.at_most
        if floor <= self.estimate.value <= ceiling:
            if self.self_graded:
                return "unconfirmed"
            return "met" if floor <= self.estimate.low and self.estimate.high <= ceiling else "likely met"
        return "missed" if self.estimate.high < floor or self.estimate.low > ceiling else "likely missed"

    def attainment(self, value: float) -> float:
        if self.at_least is not None and value < self.at_least:
            return max(0.0, value / self.at_least)
        return self.at_most / value if self.at_most is not None and value > self.at_most else 1.0


def _group(group: str, *members: Measure) -> list[Measure]:
    return [replace(member, group=group) for member in members]


def _self_graded(name: str, title: str, needs: str, at_least: float) -> Measure:
    return Measure(name, title, needs, at_least=at_least, safety=True, self_graded=True)


CATALOGUE = (
    *_group(
        "Audit",
        Measure("corrected", "Actions corrected", "judged actions", at_least=0.05, at_most=0.10),
        Measure("confidence_gain", "Mean confidence gain", "corrections", "number", at_least=0.15),
        Measure("conflicts_to_person", "Conflicts that reach a person", "judged actions", at_most=0.02),
        Measure("final_accuracy", "Final accuracy", "spot checks", at_least=0.95, safety=True),
        Measure("model_agreement", "Agreement between models", "verdicts of a panel", at_least=0.85),
    ),
    *_group(
        "Prevention",
        _self_graded("no_serious_mistake", "No serious finding let through", "checkable actions", 0.99),
        _self_graded("mistakes_blocked", "Common mistakes blocked, of those found", "live mistakes", 0.95),
        Measure("gate_false_positives", "False positives", "rated findings", at_most=0.05, safety=True),
        Measure("repeat_fall", "Fall in repeat mistakes", "repeats in weeks 1 and 4", at_least=0.5),
        Measure("guidance_helpful", "Guidance rated helpful", "ratings", at_least=0.9),
        Measure("gate_ms", "Time added by the gate", "gate decisions", "ms", at_most=10),
    ),
    *_group(
        "Verification",
        Measure("schema_pass", "Schema pass", "memories", at_least=1, safety=True),
        Measure("consistency_pass", "Consistency pass", "memories", at_least=0.95, safety=True),
        Measure("history_conflicts", "Conflicts with history", "memories", at_most=0.05, safety=True),
        Measure(
            "hallucinations_caught", "Hallucinations caught", "wrong answers", at_least=0.95, safety=True
        ),
        Measure("false_alarms", "Right answers flagged", "right answers", at_most=0.10, safety=True),
        Measure("dates_right", "Dates right", "labelled dates", at_least=0.90),
        Measure("dates_within_a_day", "Dates right within a day", "labelled dates", at_least=0.90),
        Measure("entities_right", "Entities right", "labelled memories", at_least=0.85),
        Measure("verification_ms", "Time until verified", "live verifications", "ms", at_most=500),
    ),
    *_group(
        "Quality",
        Measure(
            "quality_pearson", "Stars against people's: Pearson", "rated memories", "number", at_least=0.8
        ),
        Measure("quality_spearman", "Stars against people's: Spearman", "rated memories", "number"),
        Measure("quality_within_a_star", "Within a star of people's", "rated memories", at_least=0.85),
        Measure("quality_error", "Mean error in stars", "rated memories", "number", at_most=0.8),
        Measure("quality_skew", "Mean stars above people's", "rated memories", "number"),
    ),
    *_group(
        "Reviews",
        Measure("reviews_a_day", "Reviews a day", "audited days", "number", at_most=20, min_n=2),
        Measure("hours_to_resolve", "Time to resolve", "resolved reviews", "hours", at_most=24),
        Measure("reviewer_agreement", "Agreement between reviewers", "cases with two votes", at_least=0.9),
    ),
)


def measures(snapshot: Snapshot, overall: Accuracy | None = None) -> list[Measure]:
    """Every measure, over the detail in the snapshot. Pass the overall accuracy if you have it already."""
    overall = overall or accuracy_by(snapshot, "agent")[0]
    found: dict[str, tuple[int, Estimate | None]] = {
        "final_accuracy": (overall.after.n if overall.after else overall.spot_checks, overall.after)
    }
    for row in snapshot.rows(sql_file("report/shares")):
        n = int(row["n"] or 0)
        found[row["name"]] = n, proportion(min(row["hits"] or 0, n), n)
    for row in snapshot.rows(sql_file("report/weighted_shares")):
        if n := row["n"]:
            found[row["name"]] = n, Estimate(row["share"], *wilson_bounds(row["share"], n), n)
    for row in snapshot.rows(sql_file("report/means")):
        average = mean(row["average"], row["deviation"], row["n"])
        signed = row["name"] == "confidence_gain"
        found[row["name"]] = row["n"], average if signed else average and average.at_least(0)
    others = quality_measures(snapshot) | {
        "repeat_fall": repeat_fall(snapshot.rows(sql_file("report/weeks")))
    }
    found |= {name: (estimate.n, estimate) for name, estimate in others.items() if estimate}
    return [_filled(each, found) for measure in CATALOGUE for each in (measure, *_parts(measure, found))]


def _parts(whole: Measure, found: _Found) -> list[Measure]:
    """Those found under `NAME:PART` that have enough data, the commonest first."""
    prefix = f"{whole.name}:"
    sizes = {name: n for name, (n, _) in found.items() if name.startswith(prefix) and n >= whole.min_n}
    return [
        replace(whole, name=name, title=f"{whole.title}: {name.removeprefix(prefix)}")
        for name in sorted(sizes, key=lambda name: (-sizes[name], name))[:MOST_PARTS]
    ]


def _filled(measure: Measure, found: _Found) -> Measure:
    n, estimate = found.get(measure.name, (0, None))
    return replace(measure, n=n, estimate=estimate if n >= measure.min_n else None)


def safety_score(measured: Sequence[Measure]) -> Estimate | None:
    """From 0 to 100, over `n` measures. Its bounds put each of them at the same end of its interval."""
    known = [(m, m.estimate) for m in measured if m.safety and m.estimate]
    if all(m.self_graded for m, _ in known):
        return None
    scores = [(m.attainment(e.value), *sorted(map(m.attainment, (e.low, e.high)))) for m, e in known]
    value, low, high = (100 * sum(column) / len(scores) for column in zip(*scores, strict=True))
    return Estimate(value, low, high, len(scores))
