"""Did that change make the agent worse, and what did it cost?"""

from dataclasses import dataclass
from typing import Literal

from errata.analytics.accuracy import MIN_LABELS, Accuracy, accuracy_by
from errata.analytics.engine import identifier, sql_file
from errata.analytics.measures import Unit
from errata.analytics.reader import Row, Snapshot
from errata.analytics.statistics import Estimate, difference, labels_to_tell_apart, mean, proportion
from errata.schemas.errors import ErrataError

SMALLEST_GAP = 0.05
"""Labels are counted for showing a gap in accuracy of at least this."""

Finding = Literal["better", "worse", "no clear change", "not enough data"]

_SHARES = {
    "failed": ("Failed", "actions"),
    "flagged": ("Flagged", "processed"),
    "with_mistakes": ("With a mistake", "processed"),
    "corrected": ("Corrected", "actions"),
}
"""Each with what it is a share of: an action that no rule has seen is not a clean one."""
_COSTS: dict[str, tuple[str, Unit]] = {
    "duration_ms": ("Time an action", "ms"),
    "tokens": ("Tokens an action", "number"),
    "cost_usd": ("Cost an action", "usd"),
}


@dataclass(frozen=True)
class Change:
    name: str
    title: str
    unit: Unit
    first: Estimate | None
    second: Estimate | None
    gap: Estimate | None
    """The second less the first."""
    finding: Finding


@dataclass(frozen=True)
class Comparison:
    field: str
    first: str
    second: str
    actions: tuple[int, int]
    accuracy: Change
    """Of the agent's own answers, from spot checks; failing those, from all labels."""
    random_sample: bool
    """Whether `accuracy` rests on a random sample."""
    labels_needed: tuple[int, int]
    """Further random labels for each side, while accuracy shows no clear change."""
    others: list[Change]
    unprocessed: int = 0
    """Actions of either side that no rule has seen."""


def compare(snapshot: Snapshot, field: str, first: str, second: str) -> Comparison:
    sides = {
        row["name"]: row for row in snapshot.rows(sql_file("report/compare").format(group=identifier(field)))
    }
    for value in (first, second):
        if value not in sides:
            known = ", ".join([name for name in sides if name is not None][:10]) or "none"
            raise ErrataError(f"No completed action has the {field} {value}. The commonest are: {known}.")
    by_side = accuracy_by(snapshot, field)[1]
    a, b = by_side[first], by_side[second]
    is_random = bool(a.before and b.before)
    pair = (a.before, b.before) if is_random else (a.labelled, b.labelled)
    title = "Accuracy" if is_random else "Right, of those labelled"
    accuracy = _change("accuracy", title, "share", *pair, more_is_better=True)
    return Comparison(
        field=field,
        first=first,
        second=second,
        actions=(a.actions, b.actions),
        accuracy=accuracy,
        random_sample=is_random,
        labels_needed=_labels_needed(accuracy, a, b),
        others=_other_changes(sides[first], sides[second]),
        unprocessed=sum(sides[side]["actions"] - sides[side]["processed"] for side in (first, second)),
    )


def _other_changes(a: Row, b: Row) -> list[Change]:
    changes = [
        _change(name, title, "share", proportion(a[name], a[whole]), proportion(b[name], b[whole]))
        for name, (title, whole) in _SHARES.items()
    ]
    for name, (title, unit) in _COSTS.items():
        first, second = (mean(side[name][0], side[name][1], int(side[name][2])) for side in (a, b))
        if first or second:
            changes.append(_change(name, title, unit, first, second))
    return changes


def _change(
    name: str, title: str, unit: Unit, a: Estimate | None, b: Estimate | None, *, more_is_better: bool = False
) -> Change:
    a, b = (side if side and side.n >= MIN_LABELS else None for side in (a, b))
    if not (a and b):
        return Change(name, title, unit, a, b, None, "not enough data")
    gap = difference(a, b)
    finding: Finding = "better" if (gap.value > 0) == more_is_better else "worse"
    return Change(name, title, unit, a, b, gap, "no clear change" if gap.low <= 0 <= gap.high else finding)


def _labels_needed(change: Change, a: Accuracy, b: Accuracy) -> tuple[int, int]:
    if change.finding in ("better", "worse"):
        return 0, 0
    if not (change.first and change.second):
        return a.spot_checks_needed, b.spot_checks_needed
    better = max(change.first.value, change.second.value, SMALLEST_GAP)
    worse = min(change.first.value, change.second.value, better - SMALLEST_GAP)
    each = labels_to_tell_apart(better, worse)
    return max(0, each - (a.before.n if a.before else 0)), max(0, each - (b.before.n if b.before else 0))
