"""What the demo tells of its week: the report, then its corrections, then what to try."""

import shlex
import shutil
import sys
from dataclasses import replace
from pathlib import Path

from errata.analytics.reader import Snapshot
from errata.analytics.report import Report
from errata.demo import expenses
from errata.demo.week import DAYS, Week
from errata.report.document import Commands, Document, Section
from errata.report.sections import lay_out

MADE_UP = (
    f"Everything here is made up: {DAYS} days of three scripted agents, and a scripted reviewer who answers "
    "the queue each morning. The gate, flags, audit, lessons and figures are the real pipeline's work."
)


def demo_report(report: Report) -> Document:
    document = lay_out(report, every_measure=True)
    return replace(document, title="Errata demo", summary=f"{MADE_UP} {document.summary}")


def tour(report: Report, snapshot: Snapshot, week: Week, page: Path) -> Document:
    sections = {section.title: section for section in lay_out(report).sections}
    corrections = sections.pop("Corrections", Section("Corrections", []))
    shown = [
        *(sections[title] for title in ("Mistakes", "Accuracy") if title in sections),
        replace(corrections, blocks=[_against_the_truth(snapshot, week), *corrections.blocks]),
        Section("What to try next", [_next_steps(report, week.home.folder, page)]),
    ]
    return replace(demo_report(report), sections=shown)


def _against_the_truth(snapshot: Snapshot, week: Week) -> str:
    rows = snapshot.rows(
        """SELECT action_id, a.output ->> 'category' AS said, c.output ->> 'category' AS says, corrected_by
        FROM actions AS a JOIN current_actions AS c USING (action_id) WHERE a.agent = ?""",
        [expenses.AGENT],
    )
    before, after = (
        sum(row[key] == week.categories[row["action_id"]] for row in rows) for key in ("said", "says")
    )
    audited = [row for row in rows if row["corrected_by"] == "auditor"]
    fixes = sum(row["says"] == week.categories[row["action_id"]] for row in audited)
    harms = sum(row["said"] == week.categories[row["action_id"]] for row in audited)
    return (
        f"Made-up data has known answers: {expenses.AGENT} was right on {before} of {len(rows)} actions, and "
        f"{after} are right now. The audit mended {fixes} by itself and spoiled {harms}. Real data is harder."
    )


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
