"""What the report and the console say of whole sessions. Each line has a link or a command."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace

from errata.analytics.reader import Row
from errata.analytics.report import Report
from errata.analytics.session_report import MIN_SESSIONS, Period, RuleOutcome, SessionReport, Trend
from errata.analytics.statistics import Estimate
from errata.processors.sessions.checks import CHECKS
from errata.report import plots
from errata.report.document import (
    Block,
    Card,
    Figure,
    Line,
    Linker,
    Plot,
    Section,
    Table,
    amount,
    counted,
    dollars,
    excerpt,
    in_points,
)

MOST_GROUPS = 10
MOST_RULES = 12
DAYS_PLOTTED = 30
PROBLEMS, OUTCOMES = "Recurring problems", "Which rules foretell a failure?"

_DID = {check.name: check.did for check in CHECKS}
_APART = {
    "unchecked": "had no finding, but could not be fully checked",
    "interrupted": "not counted: interrupted by the user",
    "running": "not counted: still running",
    "unjudged": "not counted: not stopped yet, or classifications",
}


def headline(totals: Row, link: Linker) -> list[Figure]:
    if not totals["ended"]:
        return []
    of = f"{totals['bad']:,} of {totals['ended']:,}"
    noun = "session" if totals["ended"] == 1 else "sessions"
    if (
        not totals["bad"] and totals["labelled"] < totals["ended"]
    ):  # to find nothing is not to know of a success
        figures = [Figure(of, f"{noun} showed a sign of ending badly", link("/sessions", show="bad"))]
    else:
        figures = [Figure(of, f"{noun} ended badly", link("/sessions", show="bad"))]
    if claims := totals["findings"].get("false_claim"):
        did = _DID["false_claim"].replace("their", "its" if claims == 1 else "their")
        figures.append(Figure(f"{claims:,}", did, link("/sessions", rule="false_claim")))
    return figures


def sections(report: Report, link: Linker, *, everything: bool) -> list[Section]:
    parts = {
        "How they ended": _how_they_ended(report.sessions, link),
        "The worst": _the_worst(report.sessions, link),
        PROBLEMS: _recurring(report.problems, link, everything=everything),
        OUTCOMES: _against_outcomes(report.sessions, link),
        "Sessions by day": _days_plot(report.sessions, link),
        "By agent and model": _by_maker(report.sessions, link),
    }
    return [Section(title, blocks) for title, part in parts.items() if (blocks := list(part))]


def _how_they_ended(report: SessionReport, link: Linker) -> Iterator[Block]:
    totals = report.totals
    if not totals["ended"]:
        return
    lines = [(totals["failed"], "failed, by their outcome", {"show": "failed"})]
    for rule, count in sorted(totals["findings"].items(), key=lambda each: (-each[1], each[0])):
        lines.append((count, _DID.get(rule) or f"broke the policy {rule}", {"rule": rule}))
    lines += [(totals[show], words, {"show": show}) for show, words in _APART.items()]
    if lines := [line for line in lines if line[0]]:
        if link("/sessions"):
            links = [link("/sessions", **query) for *_, query in lines]
            yield Table(("Sessions", "How"), [(f"{n:,}", words) for n, words, _ in lines], (0,), links=links)
        else:
            rows = [(f"{count:,}", words, _command(query)) for count, words, query in lines]
            yield Table(("Sessions", "How", "To see them"), rows, (0,))
    if not totals["labelled"]:
        yield "No session has an outcome, so a wrong result that breaks no rule is not counted."
    elif rest := totals["ended"] - totals["labelled"]:
        yield f"{totals['labelled']:,} have an outcome, which decides; {rest:,} go by their findings."
    if totals["priced"]:
        yield _line(_cost(totals), link, show="priced", sort="costliest")
    else:
        yield "Cost: unknown. No session reports one, or has tokens of a model with a known price."
    if trend := report.trend:
        yield _line(_trend(trend), link, show="bad", since=trend.later.first_day)


def _days_plot(report: SessionReport, link: Linker) -> Iterator[Block]:
    days = report.by_day[-DAYS_PLOTTED:]
    if len(days) > 1:
        series = {"the rest": [d["ended"] - d["bad"] for d in days], "ended badly": [d["bad"] for d in days]}
        links = [link("/sessions", show="ended", day=day["value"]) for day in days]
        title = f"The last {len(days)} days on which sessions ended"
        yield Plot(title, plots.columns(title, [day["value"][5:] for day in days], series, links=links))


def _the_worst(report: SessionReport, link: Linker) -> Iterator[Block]:
    for session in report.worst:
        address = link("/session", id=session["session_id"], agent=session["agent"])
        lines = [(name, excerpt(text, 240)) for name, text in reasons(session)[:2]]
        heading = task_title(session["task"] or f"A session of {session['agent']}", 100 if address else 52)
        reference = session["session_id"] if address else explain_command(session["session_id"])
        yield Card(heading, reference, lines, verbatim=True, link=address, wide=True)


def session_card(session: Row) -> Card:
    facts = [f"{session['ended']:%Y-%m-%d %H:%M}", session["agent"], counted(session["actions"], "action")]
    if session["cost_usd"] is not None:
        facts.append(dollars(session["cost_usd"], estimate=session["cost_is_estimate"]))
    lines = [("last seen", " · ".join(facts))]
    if session["task"]:
        lines.append(("task", task_title(session["task"], 80)))
    if example := session["example"]:
        lines += [("example", example["said"]), ("action", example["action_id"] or "")]
    else:
        lines += [(name, excerpt(text, 240)) for name, text in reasons(session)]
    return Card(session["session_id"], result_of(session), lines)


def reasons(session: Row) -> list[tuple[str, str]]:
    """What is wrong with a row of `find_sessions`, gravest first: a name and a sentence for each."""
    found = [(finding["rule"], finding["message"]) for finding in session["findings"]]
    if mistake := session["gravest_mistake"]:
        found.append((mistake["rule"], mistake["message"]))
    if session["success"] is False:
        unknown = "It is known to have failed" + ("." if found else ", and no rule found why.")
        found.insert(min(1, len(found)), ("outcome", session["comment"] or unknown))
    return found


def task_title(task: str, most_characters: int = 160) -> str:
    """Without Markdown's heading marks, which would take its room."""
    return excerpt(re.sub(r"(?<!\S)#+ ", "", task), most_characters)


def result_of(session: Row) -> str:
    if session["success"] is not None:
        return "succeeded" if session["success"] else "failed"
    if session["status"] != "ended":
        return {"interrupted": "interrupted", "in_progress": "running"}.get(session["status"], "not judged")
    if session["findings"]:
        return "ended badly"
    return "not evaluated" if session["not_evaluated"] else "no finding"


def explain_command(session_id: str) -> str:
    return f"errata explain {'-- ' * session_id.startswith('-')}{shlex.quote(session_id)}"


def _recurring(problems: list[Row], link: Linker, *, everything: bool) -> Iterator[Block]:
    if not (shown := [problem for problem in problems if problem["is_foremost"]]):
        return
    yield _problems_table(shown, link)
    if everything and (rarer := [problem for problem in problems if not problem["is_foremost"]]):
        yield replace(_problems_table(rarer, link), folded_as=counted(len(rarer), "rarer problem"))
        shown = problems
    if more := problems[0]["problems"] - len(shown):
        cure = "" if everything else " `errata report --all` shows more."
        yield f"Not shown: {counted(more, 'rarer problem')}.{cure}"
    if not link("/sessions"):
        first = shown[0]
        if first["sessions"]:
            yield f"A problem's examples: `{_command({'problem': first['problem']})}`."
        else:
            yield f"An example of the first: `{explain_command(first['example']['action_id'])}`."


def _problems_table(problems: list[Row], link: Linker) -> Table:
    headers = ("Sessions", "Times", "Tool or rule", "Cause")
    rows = [(f"{p['sessions']:,}", f"{p['times']:,}", excerpt(p["source"], 30), p["cause"]) for p in problems]
    if not link("/sessions"):
        with_ids = [(*row, problem["problem"]) for row, problem in zip(rows, problems, strict=True)]
        return Table((*headers, "Problem"), with_ids, numeric=(0, 1), elastic=3)
    links = [link("/sessions", problem=problem["problem"]) for problem in problems]
    times = [
        link("/sessions" if p["kind"] == "finding" else "/actions", problem=p["problem"]) for p in problems
    ]
    return Table(headers, rows, numeric=(0, 1), links=links, cell_links={1: times}, elastic=3)


def _against_outcomes(report: SessionReport, link: Linker) -> Iterator[Block]:
    if not (shown := report.rule_outcomes[:MOST_RULES]):
        return
    several = len(report.by_agent) > 1
    rows = [_outcome_row(each, with_agent=several) for each in shown]
    links = [link("/sessions", show="failed", rule=each.rule, agent=each.agent) for each in shown]
    headers = ("Rule", "Its sessions failed", "The rest failed", "Gap (95%)", "")
    yield Table(headers, rows, numeric=(1, 2), marked=4, links=links, linked=1)
    if more := len(report.rule_outcomes) - len(shown):
        yield f"Not shown: {counted(more, 'weaker sign')}."
    yield "A gap is no proof of a cause." + (
        "" if links[0] else f" To see them: `{_command({'rule': shown[0].rule, 'show': 'failed'})}`."
    )


def _by_maker(report: SessionReport, link: Linker) -> Iterator[Block]:
    """A table by agent and one by model, where there are several."""
    for field, groups in (("agent", report.by_agent), ("model", report.by_model)):
        named = [group for group in groups if group["value"] and group["ended"]]
        if len(named) < 2:
            continue
        shown = sorted(named[:MOST_GROUPS], key=lambda group: -group["bad"] / group["ended"])
        rows = [(excerpt(g["value"], 48), _share(g["bad"], g["ended"]), _each_costs(g)) for g in shown]
        links = [link("/sessions", show="bad", **{field: group["value"]}) for group in shown]
        width = 3 if report.totals["priced"] else 2
        headers = (field.title(), "Ended badly", "Cost a session")[:width]
        yield Table(headers, [row[:width] for row in rows], numeric=(1, 2), links=links, linked=1)
        if len(named) > len(shown):
            yield f"These are the {MOST_GROUPS} with the most sessions."
        if not links[0]:
            yield f"To see them: `{_command({'show': 'bad', field: shown[0]['value']})}`."


def verdict_on(gap: Estimate | None, rise: str, fall: str, neither: str) -> str:
    if gap is None:
        return "too few to tell"
    return rise if gap.low > 0 else fall if gap.high < 0 else neither


def _line(text: str, link: Linker, **query: str) -> Block:
    return Line(text, link("/sessions", **query)) if link("/sessions") else f"{text} `{_command(query)}`"


def _command(query: dict[str, str]) -> str:
    return " ".join(["errata sessions", *(f"--{name} {shlex.quote(value)}" for name, value in query.items())])


def _cost(totals: Row) -> str:
    estimate = bool(totals["cost_is_estimate"])
    text = f"Cost: {dollars(totals['cost_usd'], estimate=estimate)}" + ", estimated from tokens," * estimate
    text += f" for {counted(totals['priced'], 'session')}"
    if totals["cost_of_bad_usd"]:
        text += f"; {dollars(totals['cost_of_bad_usd'], estimate=estimate)} on those that ended badly"
    return text + "." + f" Unknown for {totals['unpriced']:,} more." * bool(totals["unpriced"])


def _each_costs(group: Row) -> str:
    if not group["priced"]:
        return "unknown"
    return dollars(group["cost_usd"] / group["priced"], estimate=group["cost_is_estimate"])


def _trend(trend: Trend) -> str:
    def period(each: Period) -> str:
        days = each.first_day[5:] + f" to {each.last_day[5:]}" * (each.last_day != each.first_day)
        return f"{each.bad:,} of {each.ended:,} on {days}"

    word = verdict_on(trend.gap, "worse", "better", "no clear change")
    return f"Trend: {word}. Ended badly: {period(trend.earlier)}, then {period(trend.later)}."


def _share(hits: int, sessions: int) -> str:
    """A handful gets no percentage."""
    percent = f" ({amount(hits / sessions, 'share')})" if sessions >= MIN_SESSIONS else ""
    return f"{hits:,} of {sessions:,}{percent}"


def _outcome_row(each: RuleOutcome, *, with_agent: bool) -> tuple[str, ...]:
    is_enough = min(each.sessions, each.other_sessions) >= MIN_SESSIONS
    return (
        each.rule + f" ({excerpt(each.agent, 24)})" * with_agent,
        _share(each.failed, each.sessions),
        _share(each.other_failed, each.other_sessions),
        in_points(each.gap) if each.gap else "–",
        verdict_on(each.gap if is_enough else None, "fails more", "fails less", "no clear gap"),
    )
