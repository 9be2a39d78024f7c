"""The section that asks whether agents stop repeating their mistakes."""

from collections.abc import Iterator

from errata.analytics.accuracy import MIN_LABELS
from errata.analytics.learning import Learning, LessonEffect, Recovery
from errata.analytics.reader import Row
from errata.analytics.statistics import Estimate, proportion
from errata.report import plots
from errata.report.document import Block, Card, Line, Linker, Plot, Table, counted, excerpt, with_interval


def does_it_work(learning: Learning, link: Linker) -> Iterator[Block]:
    for row in learning.eased:
        yield (
            f"Errata has eased {row['rule']} for every agent: people found {row['overturned']} of its last "
            f"{row['findings']} findings wrong. To undo it: `errata rules {row['rule']} --restore`."
        )
    if learning.active_lessons or learning.shadow_lessons:
        waiting = f", and {learning.shadow_lessons:,} waiting for approval" if learning.shadow_lessons else ""
        in_use = f"{counted(learning.active_lessons, 'lesson')} in use{waiting}"
        yield (
            Line(f"{in_use}.", link("/lessons"))
            if link("/lessons")
            else f"{in_use}: `errata lessons` lists them."
        )
    if (rate := learning.rate) and rate.value:
        yield (
            f"Learning rate: a lesson covers {round(rate.value * rate.n):,} of the "
            f"{counted(rate.n, 'distinct mistake')} made more than once"
            + (f", {with_interval(rate)}." if rate.n >= MIN_LABELS else ".")
        )
    yield from (_lesson(effect, link) for effect in learning.effects)
    measured = {effect.lesson_id for effect in learning.effects}
    for lesson in learning.strongest:
        if lesson["lesson_id"] not in measured:
            lines, address = (
                [("lesson", excerpt(lesson["text"], 320))],
                link("/lesson", id=lesson["lesson_id"]),
            )
            yield Card(lesson["kind"], lesson["lesson_id"], lines, link=address)
    if any(each.repaired and each.repaired.value for each in learning.recoveries):
        rows = [_recovery(each, each.repaired) for each in learning.recoveries if each.repaired]
        yield Table(("Mistakes and failures", "Repaired", "Mean time to recover"), rows)
    if len(learning.weeks) > 1 and any(week["repeats"] for week in learning.weeks):
        yield from _weeks(learning.weeks, link)


def _lesson(effect: LessonEffect, link: Linker) -> Card:
    def rate(share: Estimate | None) -> str:
        if not share:
            return "no actions"
        counts = f"{round(share.value * share.n):,} in {counted(share.n, 'action')}"
        return f"{counts}, {with_interval(share)}" if share.n >= MIN_LABELS else counts

    lines = [("lesson", excerpt(effect.text)), ("before", rate(effect.before)), ("after", rate(effect.after))]
    if effect.fall and not effect.fall.low <= 0 <= effect.fall.high:
        lines.append(("fall", with_interval(effect.fall)))
    return Card(effect.rule, effect.lesson_id, lines, link=link("/lesson", id=effect.lesson_id))


def _recovery(recovery: Recovery, repaired: Estimate) -> tuple[str, str, str]:
    share = f"{round(repaired.value * repaired.n):,} of {repaired.n:,}"
    return (
        "after guidance" if recovery.guided else "with no guidance",
        f"{share}, {with_interval(repaired)}" if repaired.n >= MIN_LABELS else share,
        with_interval(recovery.seconds, "seconds"),
    )


def _weeks(weeks: list[Row], link: Linker) -> Iterator[Block]:
    rates = {str(week["first_day"]): proportion(week["repeats"], week["actions"]) for week in weeks}
    rows = [
        (day, f"{week['actions']:,}", f"{week['mistakes']:,}", f"{week['repeats']:,}", with_interval(rate))
        for week, (day, rate) in zip(weeks, rates.items(), strict=True)
    ]
    cells = {
        column: [
            link("/actions", show=show, since=week["first_day"], until=week["last_day"]) for week in weeks
        ]
        for column, show in enumerate(("", "mistakes", "repeated"), 1)
    }
    headers = ("Week from", "Actions", "Mistakes", "Repeats", "Share of actions (95%)")
    yield Table(headers, rows, (1, 2, 3), cell_links=cells)
    shares = {day: rate for day, rate in rates.items() if rate}
    yield Plot("Repeat mistakes by week, as a share of actions", plots.intervals("Repeat mistakes", shares))
