"""What the report says. What was found comes first, and a section with no news is left out."""

from collections.abc import Iterator
from itertools import chain
from typing import Any
from zoneinfo import ZoneInfo

from errata.analytics.accuracy import MIN_LABELS
from errata.analytics.reader import Row
from errata.analytics.report import MOST_DAYS, MOST_ROWS, Report
from errata.analytics.statistics import labels_needed, proportion
from errata.report import daily, plots, sessions
from errata.report.changes import field_changes
from errata.report.document import (
    Block,
    Card,
    Document,
    Figure,
    Linker,
    Plot,
    Section,
    Table,
    counted,
    dollars,
    estimated,
    excerpt,
    leading_to,
    no_link,
    with_interval,
)
from errata.report.learning import does_it_work
from errata.report.scorecard import points, scorecard
from errata.schemas.events.findings import AUTHOR_WORDS
from errata.schemas.jsons import dump_json

_WANTED_MARGIN = 0.05
_MOST_CASES = 24
_MOST_BARS = 10
_MOST_CURVES = 3


def lay_out(report: Report, *, every_measure: bool = False, link: Linker = no_link) -> Document:
    totals = report.overview
    if not totals["actions"] and not report.days:
        summary = "No actions yet. Try `errata demo`, or `errata run FILE` on your own agent's log."
        return Document("Errata report", summary, [], warnings=list(_warnings(totals)))
    parts = {
        "Mistakes": _mistakes(report, link),
        "Corrections": _corrections(report, link),
        "Accuracy": chain(_accuracy(report, link), _accuracy_plots(report)),
        "Judges": _judges(report, link),
        "Does it work?": does_it_work(report.learning, link),
        "Activity": _activity(report, link),
        "Success measures": scorecard(report, link, every_measure=every_measure),
    }
    sections = sessions.sections(report, link, everything=every_measure)
    sections += [Section(title, blocks) for title, part in parts.items() if (blocks := list(part))]
    figures, warnings = list(_figures(report, link)), list(_warnings(totals))
    as_of = totals["published_at"].astimezone(ZoneInfo(totals["timezone"]))
    headline = sessions.headline(report.sessions.totals, link)
    return Document("Errata report", _summary(totals), sections, figures, warnings, as_of, headline)


def _summary(totals: Row) -> str:
    text = f"{counted(totals['actions'], 'action')} by {counted(totals['agents'], 'agent')}"
    if totals["sessions"]:
        text += f" in {counted(totals['sessions'], 'session')}"
    if totals["actions"]:
        first, last = totals["first_day"], totals["last_day"]
        text += f", on {first}" if first == last else f", from {first} to {last}"
    older = (
        f" {counted(totals['pruned'], 'older action')} remain as daily counts." if totals["pruned"] else ""
    )
    return f"{text}.{older}"


def _figures(report: Report, link: Linker) -> Iterator[Figure]:
    totals = report.overview
    after_sessions = report.sessions.totals["ended"]  # a bare count would then read as one of sessions
    for key, name, show in (
        ("with_mistakes", "with a mistake", "mistakes"),
        ("blocked", "blocked", "blocked"),
        ("errors", "failed", "failed"),
        ("flagged", "flagged", "flagged"),
        ("corrected", "corrected", "corrected"),
    ):
        if totals[key] or key == "flagged":
            noun = "action" + "s" * (totals[key] != 1)
            words = f"{noun} {name}" if after_sessions else name
            yield Figure(f"{totals[key]:,}", words, link("/actions", show=show))
    if (before := report.accuracy.before) and (after := report.accuracy.after):
        yield Figure(
            f"{estimated(before)} → {estimated(after)}",
            "accuracy, estimated",
            link("/actions", show="spot_checked"),
        )
    if report.safety:
        value, low, high = points(report.safety)
        yield Figure(
            str(value), f"safety score ({low} to {high}, from {counted(report.safety.n, 'measure')})"
        )
    if totals["open_reviews"]:
        yield Figure(f"{totals['open_reviews']:,}", "cases to review", link("/review"))


def unseen(actions: int) -> str:
    return f"No rule has seen {counted(actions, 'action')} yet. Run `errata worker --until-idle`."


def _warnings(totals: Row) -> Iterator[str]:
    if totals["unprocessed"]:
        yield unseen(totals["unprocessed"])
    if totals["not_evaluated"]:
        yield (
            f"A judge failed on {counted(totals['not_evaluated'], 'action')}, which is no sign that they are "
            "right. `errata doctor` tests the judges, and `verdicts` has each reason."
        )
    if totals["unreadable"]:
        yield f"Not evaluated for want of readable content: {counted(totals['unreadable'], 'action')}."
    if totals["dead_letters"]:
        yield (
            f"{counted(totals['dead_letters'], 'input')} could not be read: "
            '`errata query "FROM dead_letters"` says why.'
        )


def _mistakes(report: Report, link: Linker) -> Iterator[Block]:
    if not (found := [rule for rule in report.rules if rule["mistake"]]):
        return
    rows = [(r["rule"], r["worst"], f"{r['actions']:,}", f"{r['sessions']:,}") for r in found]
    order = [rule["rule"] for rule in found]
    links = [link("/actions", rule=rule) for rule in order]
    cells = {2: links, 3: [link("/sessions", rule=rule) for rule in order]}
    headers = ("Rule", "Severity", "Actions", "Sessions")
    yield Table(headers, rows, numeric=(2, 3), marked=1, links=links, cell_links=cells)
    for case in sorted(report.mistakes[:_MOST_CASES], key=lambda case: order.index(case["rule"])):
        heading = case["rule"] + (f" ({case['times']:,} times)" if case["times"] > 1 else "")
        cases = link("/actions", rule=case["rule"], cause=case["cause"])
        yield Card(heading, case["action_id"], [("", excerpt(case["message"], 320))], link=cases)
    gravest = f", and of those the {_MOST_CASES} gravest" * (len(report.mistakes) > _MOST_CASES)
    yield (
        f"Shown: each rule's three commonest causes{gravest}. "
        "`errata explain ACTION_ID` tells the whole story of each."
    )


def _corrections(report: Report, link: Linker) -> Iterator[Block]:
    if counts := daily.corrections_in_words(report.days):
        since = report.days[0]["day"] if _window(report) else None
        yield leading_to(link("/actions", show="corrected", since=since), f"{counts}{_window(report)}.")
        yield Plot("Corrections by day", daily.corrections_plot(report.days, link))
    elif report.overview["corrected"]:
        yield f"None{_window(report)}."
    for correction in report.corrections:
        yield correction_card(correction, link)


def _window(report: Report) -> str:
    return f" in the last {MOST_DAYS} active days" * (len(report.days) == MOST_DAYS)


def _out_of(shown: int, total: int) -> str:
    return f", {shown} of {total:,}" * (total > shown)


def correction_card(correction: Row, link: Linker = no_link) -> Card:
    changes = field_changes(correction["before"], correction["after"], 240)
    changes = [change for change in changes if change.name != "confidence"] or changes
    names = [f"{change.name}: " * (len(changes) > 1 or None in change) for change in changes]
    before = "; ".join(name + (c.before or "(absent)") for name, c in zip(names, changes, strict=True))
    after = "; ".join(name + (c.after or "(removed)") for name, c in zip(names, changes, strict=True))
    lines = {"input": correction["input"], "before": before, "after": after, "why": correction["reason"]}
    heading, action_id = f"corrected {AUTHOR_WORDS[correction['corrected_by']]}", correction["action_id"]
    briefs = [(name, _brief(value)) for name, value in lines.items() if value != ""]
    return Card(heading, action_id, briefs, verbatim=True, link=link("/action", id=action_id))


def _brief(value: Any) -> str:
    if isinstance(value, dict) and len(value) == 1:
        [value] = value.values()
    return excerpt(value if isinstance(value, str) else dump_json(value), 240)


def _accuracy(report: Report, link: Linker) -> Iterator[Block]:
    overall = report.accuracy
    if overall.before and overall.after:
        agents = report.accuracy_by_agent if len(report.accuracy_by_agent) > 1 else {}
        rows = [
            (
                excerpt(name, 40),
                with_interval(each.before),
                with_interval(each.after),
                f"{each.spot_checks:,}",
            )
            for name, each in (("All agents", overall), *agents.items())
            if each.before
        ]
        named = [None, *(name for name, each in agents.items() if each.before)]
        links = [link("/actions", show="spot_checked", agent=name) for name in named]
        headers = ("", "As reported (95%)", "After corrections (95%)", "Spot checks")
        yield Table(headers, rows, numeric=(3,), links=links, linked=3)
        if agents and report.overview["agents"] > MOST_ROWS:
            yield f"Of {report.overview['agents']:,} agents, at most {MOST_ROWS} are shown."
        if overall.labelled and overall.labelled.n == overall.actions:
            yield (
                "Every action is labelled, so the second figure includes people's own corrections. "
                "It is not what the audit reaches alone."
            )
        elif (overall.after.high - overall.after.low) / 2 > _WANTED_MARGIN:
            needed = labels_needed(min(overall.after.value, 0.9), _WANTED_MARGIN)
            yield f"About {max(needed, overall.spot_checks + 1):,} spot checks would give ±5 points."
    elif overall.labelled or report.overview["corrected"]:
        yield (
            f"Not enough data: {overall.spot_checks} of the {MIN_LABELS} random spot checks that an estimate "
            "needs have been answered. They come with `errata review list`."
        )
    if overall.labelled and overall.labelled.n < overall.actions:
        right = round(overall.labelled.value * overall.labelled.n)
        yield leading_to(
            link("/actions", show="labelled"),
            f"Of {counted(overall.labelled.n, 'labelled action')} the agent had {right:,} right. They "
            "include cases picked for being hard, so that is not its accuracy.",
        )
    if overall.fixes or overall.harms:
        yield (
            f"Of the audit's corrections that people checked, {overall.fixes:,} mended a wrong answer and "
            f"{overall.harms:,} spoiled a right one."
            + (f" Another {overall.misses:,} left a wrong answer wrong." if overall.misses else "")
        )


def _accuracy_plots(report: Report) -> Iterator[Block]:
    if report.accuracy.before and report.accuracy.after:
        shares = {"As reported": report.accuracy.before, "After corrections": report.accuracy.after}
        yield Plot("Accuracy, with 95% intervals", plots.intervals("Accuracy", shares, target=0.95))
    if report.calibration:
        caption = "Calibration on labelled actions: confidence stated (across) and share right (up)"
        curves = dict(list(report.calibration.items())[:_MOST_CURVES])
        caption += _out_of(len(curves), len(report.calibration))
        yield Plot(caption, plots.calibration("Calibration", curves))


def _judges(report: Report, link: Linker) -> Iterator[Block]:
    if (unjudged := report.overview["actions"] - report.overview["judged"]) > 0:
        yield (
            f"Not judged: {counted(unjudged, 'action')}. `errata audit` checks classifications (name one "
            "that it misses in `audit.agents`); other actions need a language model, such as "
            "ERRATA_JUDGE=http://host:8000/v1."
        )
    records = [(row, proportion(row["checked_right"], row["checked"])) for row in report.judges]
    if not records:
        return
    rows = [
        (
            excerpt(row["judge"], 32),
            excerpt(f"{row['agent']}/{row['action_type']}", 48),
            with_interval(right if row["checked"] >= MIN_LABELS else None),
            f"{row['checked']:,}",
            f"{row['wins']}–{row['losses']}",
            "yes" if row["has_say"] else "no",
        )
        for row, right in records
    ]
    links = [link("/actions", judge=row["judge"], agent=row["agent"]) for row, _ in records]
    headers = ("Judge", "Task", "Right (95%)", "Checked", "Won–lost", "May correct")
    yield Table(headers, rows, (3, 4), marked=5, links=links)
    yield (
        "A judge is checked against people's decisions and the agent's surest answers, which are easy cases. "
        "Won–lost counts its conflicts with the agent that a person decided."
    )
    if len(records) == MOST_ROWS:
        yield f'These are the {MOST_ROWS} most checked. `errata query "FROM judges"` lists them all.'
    shares = {f"{row['judge']} · {row['agent']}": right for row, right in records if right}
    if shares:
        yield Plot("Each judge's record, with 95% intervals", plots.intervals("Judges' records", shares))


def _activity(report: Report, link: Linker) -> Iterator[Block]:
    if signals := [rule for rule in report.rules if not rule["mistake"]]:
        rows = [(rule["rule"], f"{rule['actions']:,}") for rule in signals]
        links = [link("/actions", rule=rule["rule"]) for rule in signals]
        yield Table(("Flags that ask for a second look", "Actions"), rows, (1,), links=links, linked=1)
    if report.overview["sessions"] and not report.sessions.totals["ended"]:
        yield "No session has ended or has an outcome, so there is nothing to say of how they went."
    if report.overview["tokens"]:
        cost, is_estimate = report.overview["cost_usd"], report.overview["cost_is_estimate"]
        yield counted(int(report.overview["tokens"]), "token") + (
            f", at a known cost of {dollars(cost, estimate=is_estimate)}." if cost else "."
        )
    yield Plot(f"Actions by day{_window(report)}", daily.actions_plot(report.days, link))
    if commonest := sorted(report.rules, key=lambda rule: -rule["actions"])[:_MOST_BARS]:
        caption = f"Flagged actions by rule{_out_of(len(commonest), len(report.rules))}"
        yield Plot(caption, daily.rules_plot(caption, commonest, link))
