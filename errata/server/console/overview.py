"""The first page: what waits for a person, and whether things are getting better."""

from typing import NamedTuple

from fastapi import Response
from fastapi.responses import HTMLResponse
from markupsafe import Markup

from errata.analytics.accuracy import MIN_LABELS
from errata.analytics.reader import Row
from errata.analytics.report import Report
from errata.report import daily, plots
from errata.report.document import counted, with_interval
from errata.report.page import render_page
from errata.report.sections import lay_out
from errata.server.console.account import accounts
from errata.server.console.page import Viewer, page_router
from errata.streams.lookups import newest_action_ids

router = page_router()

LATEST_ACTIONS = 6
DAYS_PLOTTED = 30
_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"


class Panel(NamedTuple):
    title: str
    says: str
    plot: Markup | None = None


@router.get("/")
def show_overview(visit: Viewer) -> Response:
    report: Report | None = visit.request.app.state.figures.get()
    if report is None:
        return visit.page("working")
    days = report.days[-DAYS_PLOTTED:]
    return visit.page(
        "overview",
        report=report,
        panels=[
            _activity(days),
            _mistakes(report),
            _prevention(days),
            _accuracy(report),
            _corrections(days),
            _learning(report, days),
        ],
        latest=accounts(visit.home, newest_action_ids(visit.home.store, LATEST_ACTIONS)),
        has_snapshot=bool(days),
    )


@router.get("/report")
def show_report(visit: Viewer) -> Response:
    report: Report | None = visit.request.app.state.figures.get()
    if report is None:
        return visit.page("working")
    page = render_page(lay_out(report, every_measure=True), in_console=True)
    return HTMLResponse(page, headers={"Content-Security-Policy": _REPORT_POLICY})


def _activity(days: list[Row]) -> Panel:
    says = f"{counted(_sum(days, 'actions'), 'action')} over {counted(len(days), 'active day')}."
    return Panel("Activity", says, daily.actions_plot(days))


def _mistakes(report: Report) -> Panel:
    found = sorted((rule for rule in report.rules if rule["mistake"]), key=lambda rule: -rule["flags"])
    if not found:
        return Panel("Mistakes by category", "No rule has found a mistake.")
    says = f"{counted(sum(rule['flags'] for rule in found), 'finding')} by {counted(len(found), 'rule')}."
    counts = {rule["rule"]: rule["flags"] for rule in found[:8]}
    return Panel("Mistakes by category", says, plots.bars("Mistakes by category", counts))


def _prevention(days: list[Row]) -> Panel:
    if not (gated := _sum(days, "gated")):
        return Panel(
            "Prevention", "No agent has asked the gate yet. It stops a mistake before the action runs."
        )
    series = {
        "let through": [day["gated"] - day["blocked"] - day["warned"] for day in days],
        "blocked": [day["blocked"] for day in days],
        "warned": [day["warned"] for day in days],
    }
    says = f"{gated:,} at the gate: {sum(series['blocked']):,} blocked, {sum(series['warned']):,} warned."
    return Panel("Prevention", says, plots.columns("The gate by day", daily.day_labels(days), series))


def _accuracy(report: Report) -> Panel:
    overall = report.accuracy
    if not (overall.before and overall.after):
        return Panel(
            "Accuracy",
            f"An estimate takes {MIN_LABELS} random spot checks, which come with the reviews. "
            f"Answered so far: {overall.spot_checks}.",
        )
    shares = {"As reported": overall.before, "After corrections": overall.after}
    agents = [(f"{name}, after", each.after) for name, each in report.accuracy_by_agent.items() if each.after]
    shares |= dict(agents[:4] if len(agents) > 1 else [])
    says = f"Now {with_interval(overall.after)}, by {overall.spot_checks:,} spot checks."
    return Panel("Accuracy", says, plots.intervals("Accuracy, with 95% intervals", shares, target=0.95))


def _corrections(days: list[Row]) -> Panel:
    if not (counts := daily.corrections_in_words(days)):
        return Panel("Corrections", "None yet. They come from the night audit, reviews and users’ feedback.")
    return Panel("Corrections", f"{counts}.", daily.corrections_plot(days))


def _learning(report: Report, days: list[Row]) -> Panel:
    lessons = f"{counted(report.learning.active_lessons, 'lesson')} in use."
    if len(days) < 2 or not _sum(days, "with_mistakes"):
        return Panel("Learning", f"{lessons} A trend shows once there are mistakes and two days to compare.")
    rates = [1000 * day["with_mistakes"] / day["actions"] if day["actions"] else None for day in days]
    plot = plots.lines("Mistakes by day", daily.day_labels(days), {"per 1,000 actions": rates})
    return Panel("Learning", f"{lessons} Mistakes by day:", plot)


def _sum(days: list[Row], column: str) -> int:
    return sum(day[column] for day in days)
