"""What the report says of two versions, models or agents."""

from errata.analytics.compare import SMALLEST_GAP, Change, Comparison
from errata.report import plots
from errata.report.document import Block, Document, Plot, Section, Table, amount, excerpt, with_interval
from errata.report.sections import unseen


def lay_out_comparison(comparison: Comparison) -> Document:
    first, second = excerpt(comparison.first, 40), excerpt(comparison.second, 40)
    changes = [comparison.accuracy, *comparison.others]
    blocks: list[Block] = [
        Table(("", first, second, "Change (95%)", "Finding"), list(map(_row, changes)), (1, 2), marked=4),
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
    return Document(title, answer, [Section("Changes", blocks)], warnings=warnings)


def _row(change: Change) -> tuple[str, ...]:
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
    for word in ("worse", "better"):
        if titles := [change.title.lower() for change in comparison.others if change.finding == word]:
            text += f" {word.title()}: {', '.join(titles)}."
    return text
