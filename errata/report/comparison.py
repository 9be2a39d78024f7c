"""What the report says of two versions, models or agents."""

import shlex
from collections.abc import Sequence

from errata.analytics.compare import SMALLEST_GAP, Change, Comparison
from errata.analytics.session_report import MIN_SESSIONS
from errata.report import plots
from errata.report.document import Block, Document, Plot, Section, Table, amount, excerpt, with_interval
from errata.report.sections import unseen


def lay_out_comparison(comparison: Comparison) -> Document:
    first, second = excerpt(comparison.first, 40), excerpt(comparison.second, 40)
    changes = [comparison.accuracy, *comparison.others]
    headers = ("", first, second, "Change (95%)", "Finding")
    blocks: list[Block] = [
        Table(headers, list(map(change_row, changes)), (1, 2), marked=4),
        f"{first} has {comparison.actions[0]:,} actions and {second} has {comparison.actions[1]:,}. The "
        "intervals take actions as independent, and both sides as having met the same kind of work.",
    ]
    if comparison.accuracy.first and comparison.accuracy.second:
        shares = {first: comparison.accuracy.first, second: comparison.accuracy.second}
        blocks.append(Plot(comparison.accuracy.title, plots.intervals(comparison.accuracy.title, shares)))
    title = f"{comparison.field}: {second} against {first}"
    warnings = []
    if comparison.unprocessed:
        warnings.append(f"{unseen(comparison.unprocessed)} Until then, flags and mistakes leave them out.")
    answer = _answer(comparison, first, second)
    sections = [Section("Changes", blocks)]
    if comparison.of_sessions:
        sections = [Section("Sessions", _sessions(comparison, headers)), Section("Single actions", blocks)]
    return Document(title, answer, sections, warnings=warnings)


def _sessions(comparison: Comparison, headers: Sequence[str]) -> list[Block]:
    """A measure that neither side has, and a rule that fired on neither, are left out."""
    shown = [
        change
        for change in comparison.of_sessions
        if change.name in ("success", "with_findings")
        or any(s and s.value for s in (change.first, change.second))
    ]
    worst = f"errata sessions --{comparison.field} {shlex.quote(comparison.second)}"
    return [
        Table(headers, list(map(change_row, shown)), (1, 2), marked=4),
        f"Sessions that ended: {comparison.sessions[0]:,} and {comparison.sessions[1]:,}. Success needs "
        f"outcomes, and a measure needs {MIN_SESSIONS} sessions a side. The worst: `{worst}`.",
    ]


def _on_sessions(comparison: Comparison, first: str, second: str) -> str:
    success, findings = comparison.of_sessions[:2]
    clauses = []
    if success.finding in ("better", "worse"):
        clauses.append(f"succeed {'more' if success.finding == 'better' else 'less'} often")
    if findings.finding in ("better", "worse"):
        clauses.append(f"have a finding {'less' if findings.finding == 'better' else 'more'} often")
    if clauses:
        return f"Sessions of {second} {' and '.join(clauses)} than those of {first}."
    if success.gap or findings.gap:
        return "No clear change in how sessions end."
    return "Too few sessions have ended to compare them."


def change_row(change: Change) -> tuple[str, ...]:
    first, second = (
        amount(side.value, change.unit) if side else "–" for side in (change.first, change.second)
    )
    gap = with_interval(change.gap, change.unit, signed=True) if change.gap else "–"
    return change.title, first, second, gap, change.finding


def _answer(comparison: Comparison, first: str, second: str) -> str:
    finding, (more_first, more_second) = comparison.accuracy.finding, comparison.labels_needed
    labels = f"{more_first:,} more spot checks of {first} and {more_second:,} of {second}"
    if finding == "not enough data":
        text = f"Not enough data on accuracy: a first estimate needs {labels}."
    elif finding == "no clear change":
        text = "No clear change in accuracy."
        if more_first or more_second:
            text += f" To show the gap seen, or one of {SMALLEST_GAP * 100:.0f} points, takes about {labels}."
    else:
        text = f"{second} is {'more' if finding == 'better' else 'less'} often right than {first}."
    if comparison.accuracy.gap and not comparison.random_sample:
        text += " That is among labelled actions, so it holds only if both sides' were picked alike."
    if comparison.of_sessions:  # most sessions hold nothing of which accuracy is measured
        text = _on_sessions(comparison, first, second) + f" {text}" * bool(comparison.accuracy.gap)
    rest = [*comparison.of_sessions[2:], *comparison.others]
    for word in ("worse", "better"):
        if titles := [change.title.lower() for change in rest if change.finding == word]:
            text += f" {word.title()}: {', '.join(titles)}."
    return text
