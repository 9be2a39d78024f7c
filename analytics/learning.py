"""Whether agents stop repeating their mistakes."""

from collections.abc import Sequence
from dataclasses import dataclass

from errata.analytics.engine import sql_file
from errata.analytics.reader import Row, Snapshot
from errata.analytics.statistics import Estimate, fall, mean, proportion

_STRONGEST = """SELECT lesson_id, kind, text FROM lessons WHERE status = 'active'
    ORDER BY kind = 'correction', confidence DESC, lesson_id LIMIT 3"""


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
class Recovery:
    """How the mistakes that got the gate's guidance ended, or those that didn't."""

    guided: bool
    repaired: Estimate | None
    seconds: Estimate | None
    """From a mistake to its repair."""


@dataclass(frozen=True)
class Learning:
    weeks: list[Row]
    active_lessons: int
    shadow_lessons: int
    rate: Estimate | None
    """Of the distinct mistakes that were repeated, the share that have an active lesson."""
    effects: list[LessonEffect]
    strongest: list[Row]
    recoveries: list[Recovery]
    eased: list[Row]


def learning(snapshot: Snapshot) -> Learning:
    [totals] = snapshot.rows(sql_file("report/learning"))
    return Learning(
        weeks=snapshot.rows(sql_file("report/weeks")),
        active_lessons=totals["active"],
        shadow_lessons=totals["in_shadow"],
        rate=proportion(totals["with_a_lesson"], totals["repeated_mistakes"]),
        effects=list(map(_effect, snapshot.rows(sql_file("report/lessons")))),
        strongest=snapshot.rows(_STRONGEST),
        recoveries=list(map(_recovery, snapshot.rows(sql_file("report/recovery")))),
        eased=snapshot.rows("FROM eased_rules ORDER BY rule"),
    )


def _recovery(row: Row) -> Recovery:
    seconds = mean(row["average_s"], row["deviation_s"], row["timed"])
    return Recovery(row["guided"], proportion(row["repaired"], row["ended"]), seconds and seconds.at_least(0))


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
