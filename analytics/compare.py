"""Did that change make the agent worse, and what did it cost?"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from errata.analytics.accuracy import MIN_LABELS, Accuracy, accuracy_by
from errata.analytics.engine import identifier, literal, sql_file
from errata.analytics.measures import Unit
from errata.analytics.reader import Row, Snapshot
from errata.analytics.session_filter import FIELDS
from errata.analytics.session_report import MIN_SESSIONS
from errata.analytics.sessions import tally
from errata.analytics.statistics import Estimate, difference, labels_to_tell_apart, mean, proportion
from errata.processors.sessions.checks import CHECKS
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
    unprocessed: int
    """Actions of either side that no rule has seen."""
    sessions: tuple[int, int]
    """Those that have ended."""
    of_sessions: list[Change]

    @property
    def changes(self) -> list[Change]:
        return [self.accuracy, *self.others, *self.of_sessions]


def compare(snapshot: Snapshot, field: str, first: str, second: str) -> Comparison:
    sides = {
        row["name"]: row for row in snapshot.rows(sql_file("report/compare").format(group=identifier(field)))
    }
    for value in (first, second):
        if value not in sides:
            known = ", ".join([name for name in sides if name is not None][:10])
            cure = f"The commonest are: {known}." if known else f"None has a `{field}`: record one with each."
            raise ErrataError(f"No completed action has the {field} {value}. {cure}")
    by_side = accuracy_by(snapshot, field)[1]
    a, b = by_side[first], by_side[second]
    is_random = bool(a.before and b.before)
    pair = (a.before, b.before) if is_random else (a.labelled, b.labelled)
    title = "Accuracy" if is_random else "Right, of those labelled"
    accuracy = _change("accuracy", title, "share", *pair, more_is_better=True)
    sessions = _sessions(snapshot, field, first, second)
    return Comparison(
        sessions=(sessions[0]["ended"], sessions[1]["ended"]) if sessions else (0, 0),
        of_sessions=_session_changes(*sessions) if sessions else [],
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


def _sessions(snapshot: Snapshot, field: str, first: str, second: str) -> tuple[Row, Row] | None:
    if field not in FIELDS:
        return None
    where = f"{identifier(field)} IN ({literal(first)}, {literal(second)})"
    sides = {row["value"]: row for row in tally(snapshot, [field], where)[field]}
    has_both = len(sides) == 2 and any(side["ended"] for side in sides.values())
    return (sides[first], sides[second]) if has_both else None


def _session_changes(a: Row, b: Row) -> list[Change]:
    def change(name: str, title: str, unit: Unit, measure: Callable[[Row], Estimate | None]) -> Change:
        pair = measure(a), measure(b)
        return _change(name, title, unit, *pair, more_is_better=name == "success", fewest=MIN_SESSIONS)

    changes = [
        change("success", "Sessions that succeeded", "share", partial(_share, "succeeded", "labelled")),
        change(
            "with_findings", "Sessions with a finding", "share", partial(_share, "with_findings", "judged")
        ),
    ]
    rules = sorted({*(check.name for check in CHECKS), *a["findings"], *b["findings"]})
    changes += [change(rule, f"Sessions with {rule}", "share", partial(_found, rule)) for rule in rules]
    estimated = ", estimated" * (a["cost_is_estimate"] or b["cost_is_estimate"])
    return [
        *changes,
        change("session_cost_usd", f"Cost a session{estimated}", "usd", _cost),
        change("session_actions", "Actions a session", "number", _length),
    ]


def _share(part: str, whole: str, side: Row) -> Estimate | None:
    return proportion(side[part], side[whole])


def _found(rule: str, side: Row) -> Estimate | None:
    return proportion(side["findings"].get(rule, 0), side["judged"] - side["not_evaluated"].get(rule, 0))


def _cost(side: Row) -> Estimate | None:
    return mean(
        side["cost_usd"] and side["cost_usd"] / side["priced"], side["cost_deviation"], side["priced"]
    )


def _length(side: Row) -> Estimate | None:
    return mean(side["mean_actions"], side["actions_deviation"], side["all"])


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
    name: str,
    title: str,
    unit: Unit,
    a: Estimate | None,
    b: Estimate | None,
    *,
    more_is_better: bool = False,
    fewest: int = MIN_LABELS,
) -> Change:
    a, b = (side if side and side.n >= fewest else None for side in (a, b))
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
