"""What the demo tells of its week: each stage of the loop at work, then what to try."""

import shlex
import shutil
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from errata.analytics.reader import Row, Snapshot
from errata.analytics.report import Report
from errata.demo import expenses, notes
from errata.demo.week import DAYS, Week
from errata.report.document import Block, Card, Commands, Document, Section, Table, with_interval
from errata.report.sections import correction_card, lay_out

MADE_UP = (
    f"Everything here is made up: {DAYS} days of three scripted agents, and a scripted reviewer who answers "
    "the queue each morning. The gate, flags, audit, lessons and figures are the real pipeline's work."
)

# The first mistake under each of the gate's rules, with the action that repaired it.
_GUIDED = """
    SELECT DISTINCT ON (s.rule) s.rule, action_id, s.blocked, g.guidance, a.input AS tried, b.input AS repair
    FROM steps AS s JOIN gate_decisions AS g USING (action_id) JOIN actions AS a USING (action_id)
        JOIN actions AS b ON b.action_id = s.last_action_id
    WHERE s.status = 'repaired' AND s.guided ORDER BY s.started_at"""
_EMBROIDERED = """
    SELECT rule, action_id, input ->> 'text' AS said, message
    FROM mistakes AS m JOIN actions USING (action_id) WHERE m.agent = ? ORDER BY action_id, rule"""
_ANSWERS = """
    SELECT action_id, a.day, a.output ->> 'category' AS said, c.output ->> 'category' AS says, corrected_by
    FROM actions AS a JOIN current_actions AS c USING (action_id) WHERE a.agent = ? ORDER BY a.day"""


def demo_report(report: Report, week: Week) -> Document:
    document = lay_out(report, every_measure=True)
    warnings = list(document.warnings)
    if week.no_memory:
        warnings.append(
            f"{week.no_memory}, so this run had no judge, and only people corrected anything. "
            "Run the demo once online to see the night audit mend answers by itself."
        )
    return replace(document, title="Errata demo", summary=f"{MADE_UP} {document.summary}", warnings=warnings)


def tour(report: Report, snapshot: Snapshot, week: Week, page: Path) -> Document:
    parts = {
        "When an agent says it is done, its own log is checked": _stops(week),
        "Before an action runs, the gate stops or guides it": _gate(snapshot),
        "As a memory is written, it is checked against what was said": _verification(snapshot),
        "A mistake that recurs becomes a lesson for the agent": _lessons(snapshot),
        "Overnight, answers get better": _accuracy(report, snapshot, week),
        "Each correction says why, and the original stays. A few of the surest": map(
            correction_card, report.corrections
        ),
        "What to try next": [_next_steps(report, week.home.folder, page)],
    }
    sections = [Section(title, blocks) for title, part in parts.items() if (blocks := list(part))]
    return replace(demo_report(report, week), sections=sections, headline=[])


def _stops(week: Week) -> Iterator[Block]:
    for stop, then in week.sent_back:
        gravest = stop.findings[0]
        yield Card(f"sent back: {gravest.rule}", stop.action_id, [("told", gravest.message), ("then", then)])


def _gate(snapshot: Snapshot) -> Iterator[Block]:
    for case in snapshot.rows(_GUIDED):
        lines = [("tried", _gist(case["tried"])), ("told", case["guidance"]), ("then", _gist(case["repair"]))]
        yield Card(f"{'blocked' if case['blocked'] else 'warned'}: {case['rule']}", case["action_id"], lines)


def _gist(given: Row) -> str:
    if "command" in given:
        return str(given["command"])
    return f"{given['path']}: {given['content'].splitlines()[-1].strip()}"


def _verification(snapshot: Snapshot) -> Iterator[Block]:
    for case in snapshot.rows(_EMBROIDERED, [notes.AGENT]):
        yield Card(case["rule"], case["action_id"], [("said", case["said"]), ("found", case["message"])])


def _lessons(snapshot: Snapshot) -> Iterator[Block]:
    strongest = """SELECT DISTINCT ON (agent) agent, lesson_id, text FROM lessons WHERE status = 'active'
        ORDER BY agent, confidence DESC, text"""
    for lesson in snapshot.rows(strongest):
        yield Card(lesson["agent"], lesson["lesson_id"], [("", lesson["text"])])


def _accuracy(report: Report, snapshot: Snapshot, week: Week) -> Iterator[Block]:
    answers = snapshot.rows(_ANSWERS, [expenses.AGENT])

    def right(rows: list[Row], key: str) -> int:
        return sum(row[key] == week.truth[row["action_id"]].category for row in rows)

    days = [(str(day), list(rows)) for day, rows in groupby(answers, itemgetter("day"))]
    yield Table(
        (expenses.AGENT, "Wrong as reported", "Wrong now"),
        [(day, *(_bar(len(rows) - right(rows, key)) for key in ("said", "says"))) for day, rows in days],
    )
    audited = [row for row in answers if row["corrected_by"] == "auditor"]
    yield (
        f"Made-up data has known answers: the agent was right on {right(answers, 'said')} of {len(answers)} "
        f"actions, and {right(answers, 'says')} are right now."
        + f" With no LLM, the audit mended {right(audited, 'says')} and spoiled {right(audited, 'said')}."
        * bool(audited)
    )
    if (seen := report.accuracy_by_agent.get(expenses.AGENT)) and seen.before:
        yield (
            f"Real data is harder, and has no answer key. From {seen.spot_checks} random spot checks "
            f"the report estimates {with_interval(seen.before)} before and {with_interval(seen.after)} after."
        )


def _bar(count: int) -> str:
    return f"{count:>2} {'█' * count}"


def _next_steps(report: Report, folder: Path, page: Path) -> Commands:
    errata = "errata" if shutil.which("errata") else f"{shlex.quote(sys.executable)} -m errata"
    here = f"--home {shlex.quote(str(folder))}"
    stories = [f"{errata} explain {case['action_id']} {here}" for case in report.corrections[:1]]
    return Commands(
        [
            ("The whole report, with plots, in a browser", page.as_uri()),
            *(("One action's story", story) for story in stories),
            ("The questions that wait for a person", f"{errata} review list {here}"),
            ("What it has learned", f"{errata} lessons {here}"),
            (
                "Was the longer prompt worth it?",
                f"{errata} report --compare version=prompt-v1,prompt-v2 {here}",
            ),
            ("SQL", f'{errata} query "SELECT rule, count(*) FROM flags GROUP BY rule" {here}'),
            ("The console", f"{errata} serve {here}"),
            ("Your own agent's log", f"{errata} run FILE"),
        ]
    )
