"""The section that asks whether agents stop repeating their mistakes."""

from collections.abc import Iterator

from errata.analytics.report import Report
from errata.analytics.statistics import proportion
from errata.report import plots
from errata.report.document import Block, Plot, Table, with_interval


def learning(report: Report) -> Iterator[Block]:
    yield from _weeks(report)


def _weeks(report: Report) -> Iterator[Block]:
    if len(report.weeks) < 2 or not any(week["repeats"] for week in report.weeks):
        return
    rates = {str(week["first_day"]): proportion(week["repeats"], week["actions"]) for week in report.weeks}
    rows = [
        (day, f"{week['actions']:,}", f"{week['mistakes']:,}", f"{week['repeats']:,}", with_interval(rate))
        for week, (day, rate) in zip(report.weeks, rates.items(), strict=True)
    ]
    yield Table(("Week from", "Actions", "Mistakes", "Repeats", "Share of actions (95%)"), rows, (1, 2, 3))
    shares = {day: rate for day, rate in rates.items() if rate}
    yield Plot("Repeat mistakes by week, as a share of actions", plots.intervals("Repeat mistakes", shares))
