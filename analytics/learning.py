"""Whether agents stop repeating their mistakes."""

from collections.abc import Sequence
from dataclasses import dataclass

from errata.analytics.engine import sql_file
from errata.analytics.reader import Row, Snapshot
from errata.analytics.statistics import Estimate, fall, proportion


@dataclass(frozen=True)
class LessonEffect:
    """A mistake's share of its agent's actions, before its lesson took effect and after."""

    lesson_id: str
    rule: str
    text: str
    before: Estimate | None
    after: Estimate | None
    fall: Estimate | None


@dataclass(frozen=True)
class Learning:
    weeks: list[Row]
    active_lessons: int
    shadow_lessons: int
    rate: Estimate | None
    """Of the distinct mistakes that were repeated, the share that have an active lesson."""
    effects: list[LessonEffect]


def learning(snapshot: Snapshot) -> Learning:
    [totals] = snapshot.rows(sql_file("report/learning"))
    return Learning(
        weeks=snapshot.rows(sql_file("report/weeks")),
        active_lessons=totals["active"],
        shadow_lessons=totals["in_shadow"],
        rate=proportion(totals["with_a_lesson"], totals["repeated_mistakes"]),
        effects=list(map(_effect, snapshot.rows(sql_file("report/lessons")))),
    )


def _effect(row: Row) -> LessonEffect:
    before, after = ((row[f"mistakes_{side}"], row[f"actions_{side}"]) for side in ("before", "after"))
    return LessonEffect(
        row["lesson_id"],
        row["rule"],
        row["text"],
        proportion(*before),
        proportion(*after),
        fall(before, after),
    )


def repeat_fall(weeks: Sequence[Row]) -> Estimate | None:
    """How far repeats per action fell from the first of the last four weeks to the fourth."""
    if not weeks or weeks[0]["weeks_ago"] < 3:
        return None
    first, last = ((week["repeats"], week["actions"]) for week in (weeks[0], weeks[-1]))
    return fall(first, last)
