"""The first page: what waits for a person, and whether things are getting better."""

from typing import NamedTuple

from fastapi import Response
from fastapi.responses import HTMLResponse
from markupsafe import Markup

from errata.analytics.accuracy import MIN_LABELS
from errata.analytics.reader import Row
from errata.analytics.report import Report
from errata.report import daily, plots, sessions
from errata.report.document import counted, with_interval
from errata.report.page import render_page
from errata.report.sections import lay_out
from errata.server.console.account import accounts
from errata.server.console.page import Viewer, page_router
from errata.server.console.text import link
from errata.streams.lookups import newest_action_ids

router = page_router()

LATEST_ACTIONS = 6
DAYS_PLOTTED = 30
MOST_RULES = 8
MOST_AGENTS = 4
_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"


class Panel(NamedTuple):
    title: str
    says: str
    plot: Markup | None = None
    link: str = ""
    """The list behind it."""


class Window(NamedTuple):
    """The days that are plotted."""

    days: list[Row]
    is_cut: bool

    def total(self, column: str) -> int:
        return sum(day[column] for day in self.days)

    def list_of(self, show: str = "") -> str:
        return link("/actions", show=show, since=self.days[0]["day"] if self.is_cut else None)

    @property
    def words(self) -> str:
        return f" in the last {DAYS_PLOTTED} active days" * self.is_cut


@router.get("/")
def show_overview(visit: Viewer) -> Response:
    report: Report | None = visit.request.app.state.figures.get()
    if report is None:
        return visit.page("working")
    window = Window(report.days[-DAYS_PLOTTED:], is_cut=len(report.days) > DAYS_PLOTTED)
    return visit.page(
        "overview",
        report=report,
        panels=[
            _activity(window),
            _mistakes(report),
            _prevention(window),
            _accuracy(report),
            _corrections(window),
            _learning(report, window),
        ],
        latest=accounts(visit.home, newest_action_ids(visit.home.store, LATEST_ACTIONS)),
        has_snapshot=bool(report.days),
        headline=sessions.headline(report.sessions.totals, link),
        parts_of_sessions=sessions.sections(report, link, everything=True),
        wide=(sessions.PROBLEMS, sessions.OUTCOMES),
    )


@router.get("/report")
def show_report(visit: Viewer) -> Response:
    report: Report | None = visit.request.app.state.figures.get()
    if report is None:
        return visit.page("working")
    page = render_page(lay_out(report, every_measure=True, link=link), in_console=True)
    return HTMLResponse(page, headers={"Content-Security-Policy": _REPORT_POLICY})


def _activity(window: Window) -> Panel:
    over = window.words or f" over {counted(len(window.days), 'active day')}"
    says = f"{counted(window.total('actions'), 'action')}{over}."
    return Panel("Activity", says, daily.actions_plot(window.days, link), window.list_of())


def _mistakes(report: Report) -> Panel:
    title = "Mistakes by category"
    found = sorted((rule for rule in report.rules if rule["mistake"]), key=lambda rule: -rule["actions"])
    if not found:
        kept = " in the actions that are still kept" * bool(report.overview["pruned"])
        return Panel(title, f"No rule has found a mistake{kept}.")
    says = f"{counted(report.overview['with_mistakes'], 'action')}, by {counted(len(found), 'rule')}."
    says += f" The {MOST_RULES} commonest:" * (len(found) > MOST_RULES)
    plot = daily.rules_plot(title, found[:MOST_RULES], link)
    return Panel(title, says, plot, link("/actions", show="mistakes"))


def _prevention(window: Window) -> Panel:
    if not (gated := window.total("gated")):
        none = f"No agent has asked the gate{window.words or ' yet'}."
        return Panel("Prevention", f"{none} It stops a mistake before the action runs.")
    days = window.days
    series = {
        "let through": [max(0, day["gated"] - day["blocked"] - day["warned"]) for day in days],
        "blocked": [day["blocked"] for day in days],
        "warned": [day["warned"] for day in days],
    }
    stopped = f"{window.total('blocked'):,} blocked, {window.total('warned'):,} warned"
    links = daily.day_links(days, link, "gated")
    plot = plots.columns("The gate by day", daily.day_labels(days), series, links=links)
    says = f"{gated:,} at the gate{window.words}: {stopped}."
    return Panel("Prevention", says, plot, window.list_of("gated"))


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
    shares |= dict(agents[:MOST_AGENTS] if len(agents) > 1 else [])
    says = f"Now {with_interval(overall.after)}, by {overall.spot_checks:,} spot checks."
    says += f" {MOST_AGENTS} of the agents are shown." * (len(agents) > MOST_AGENTS)
    plot = plots.intervals("Accuracy, with 95% intervals", shares, target=0.95)
    return Panel("Accuracy", says, plot, "/report")


def _corrections(window: Window) -> Panel:
    if not (counts := daily.corrections_in_words(window.days)):
        sources = "They come from the night audit, reviews and users’ feedback."
        return Panel("Corrections", f"None{window.words or ' yet'}. {sources}")
    plot = daily.corrections_plot(window.days, link)
    return Panel("Corrections", f"{counts}{window.words}.", plot, window.list_of("corrected"))


def _learning(report: Report, window: Window) -> Panel:
    lessons, days = f"{counted(report.learning.active_lessons, 'lesson')} in use.", window.days
    if len(days) < 2 or not window.total("with_mistakes"):
        needs = f"mistakes{window.words or ' and two days to compare'}"
        return Panel("Learning", f"{lessons} A trend shows once there are {needs}.", link="/lessons")
    rates = [1000 * day["with_mistakes"] / day["actions"] if day["actions"] else None for day in days]
    links = daily.day_links(days, link, "mistakes")
    plot = plots.lines("Mistakes by day", daily.day_labels(days), {"per 1,000 actions": rates}, links=links)
    return Panel("Learning", f"{lessons} Mistakes by day{window.words}:", plot, "/lessons")
