"""Run the night audit: judge, correct, and choose the questions for people.

By default it takes all that is not yet audited, oldest day first. It can be stopped at any point, and
never asks a judge the same thing twice. It exits with 1 if a tier was asked and gave no verdict at all.
"""

from argparse import ArgumentParser, Namespace
from datetime import date
from typing import TYPE_CHECKING

from errata.cli.context import open_home
from errata.cli.output import ProgressLine, say

if TYPE_CHECKING:
    from errata.auditors.audit import AuditSummary


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--day", type=day, help="only this day, as YYYY-MM-DD, even if it was given up")


def day(text: str) -> date:
    return date.fromisoformat(text)


def run(args: Namespace) -> int:
    from errata.auditors.audit import run_audit
    from errata.auditors.learning import learn
    from errata.auditors.notifications import notify

    with open_home(args) as home:
        summary = run_audit(home, day=args.day, progress=ProgressLine())
        learn(home)
        notify(home)
    print(describe(summary))
    warn(summary)
    return 1 if summary.silent_judges else 0


def describe(summary: "AuditSummary") -> str:
    if not summary.days and not summary.corrections:
        return "Nothing new to audit."
    if not summary.days:
        return f"No new actions. Corrections made or withdrawn on earlier ones: {summary.corrections:,}."
    counts = {
        "verdicts": summary.verdicts,
        "corrections": summary.corrections,
        "queued for review": summary.queued,
    }
    rest = {
        "unresolved": summary.unresolved,
        "waiting for the next audit": summary.waiting,
        "not audited": summary.not_audited,
    }
    counts |= {name: count for name, count in rest.items() if count}
    days = f"{len(summary.days)} day" + "s" * (len(summary.days) != 1)
    return f"Audited {days}: " + ", ".join(f"{count:,} {name}" for name, count in counts.items()) + "."


def warn(summary: "AuditSummary") -> None:
    for problem, count in summary.problems.most_common():
        say(f"{count:,} not evaluated by {problem}")
    for judge in summary.silent_judges:
        say(f"errata: NO VERDICT from {judge}. Its cases wait for the next audit. Try `errata doctor`.")
