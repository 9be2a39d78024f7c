"""The success measures beside their targets, and the safety score."""

from collections.abc import Iterator

from errata.analytics.measures import SAFETY_FORMULA, Measure
from errata.analytics.report import Report
from errata.analytics.statistics import Estimate
from errata.report.document import Block, Linker, Table, amount, counted, interval

_BEHIND = {
    "corrected": "corrected",
    "confidence_gain": "corrected",
    "final_accuracy": "spot_checked",
    "no_serious_mistake": "mistakes",
    "mistakes_blocked": "blocked",
    "gate_false_positives": "rated",
    "repeat_fall": "repeated",
    "guidance_helpful": "rated",
    "gate_ms": "gated",
    "Audit": "judged",
    "Verification": "verified",
    "Quality": "verified",
}
"""The actions that a measure is about, by its name or else by its group."""


def scorecard(report: Report, link: Linker, *, every_measure: bool) -> Iterator[Block]:
    shown = [m for m in report.measures if m.estimate and not _found_nothing(m)]
    shows = [_BEHIND.get(m.name) or _BEHIND.get(m.group) for m in shown]
    links = [link("/actions", show=show) if show else link("/review") for show in shows]
    rows = [
        (
            m.title,
            amount(m.estimate.value, m.unit),
            interval(m.estimate, m.unit),
            f"{m.n:,}",
            _target(m),
            m.status,
        )
        for m in shown
        if m.estimate
    ]
    if rows:
        yield Table(
            ("Measure", "Value", "95% interval", "n", "Target", "Status"), rows, (1, 3), marked=5, links=links
        )
    for measure in filter(_found_nothing, report.measures):
        yield (
            f"The rules on single actions let nothing serious through in {counted(measure.n, 'action')}. "
            "That is no measure of success. What no rule finds is not counted."
        )
    if any(row[-1] == "unconfirmed" for row in rows):
        yield "Unconfirmed: on target as far as the rules can see. What no rule finds is not counted."
    yield f"Safety score: {_safety(report)}. It is {SAFETY_FORMULA}"
    lacking = [measure for measure in report.measures if not measure.estimate]
    headline = f"Not enough data for {counted(len(lacking), 'more measure')}"
    if lacking and every_measure:
        waiting = [(m.title, _target(m), f"{m.n} of {m.min_n} {m.needs}") for m in lacking]
        yield Table(("Not enough data", "Target", "Has"), waiting, folded_as=headline)
    elif lacking:
        yield f"{headline}; `errata report --all` says what each needs."


def points(score: Estimate) -> list[int]:
    """Its value and bounds, rounded down so that 100 means that every target is met."""
    return [int(figure + 1e-9) for figure in (score.value, score.low, score.high)]


def _found_nothing(measure: Measure) -> bool:
    """An absence of findings would read as 100%."""
    return measure.name == "no_serious_mistake" and bool(measure.estimate and measure.estimate.value == 1)


def _safety(report: Report) -> str:
    if not (score := report.safety):
        return "not enough data"
    eligible = [measure for measure in report.measures if measure.safety]
    used = "; ".join(measure.title.lower() for measure in eligible if measure.estimate)
    value, low, high = points(score)
    return f"{value} ({low} to {high}), from {score.n} of {len(eligible)} safety measures ({used})"


def _target(measure: Measure) -> str:
    low, high = (
        None if bound is None else amount(bound, measure.unit).replace(".0%", "%")
        for bound in (measure.at_least, measure.at_most)
    )
    if low and high:
        return f"{low} to {high}"
    return f"≥ {low}" if low else f"< {high}" if high else "–"
