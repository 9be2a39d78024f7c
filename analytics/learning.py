"""Whether agents stop repeating their mistakes."""

from collections.abc import Sequence

from errata.analytics.reader import Row
from errata.analytics.statistics import Estimate, fall


def repeat_fall(weeks: Sequence[Row]) -> Estimate | None:
    """How far repeats per action fell from the first of the last four weeks to the fourth."""
    if not weeks or weeks[0]["weeks_ago"] < 3:
        return None
    first, last = ((week["repeats"], week["actions"]) for week in (weeks[0], weeks[-1]))
    return fall(first, last)
