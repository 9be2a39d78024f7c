"""The plots by day that the report and the console share. `days` are the rows of `Report.days`."""

from markupsafe import Markup

from errata.analytics.reader import Row
from errata.report import plots
from errata.schemas.events.findings import AUTHOR_WORDS


def day_labels(days: list[Row]) -> list[str]:
    return [f"{day['day']:%m-%d}" for day in days]


def actions_plot(days: list[Row]) -> Markup:
    series = {
        "no flag": [day["actions"] - day["flagged"] for day in days],
        "flagged": [day["flagged"] - day["with_mistakes"] for day in days],
        "with a mistake": [day["with_mistakes"] for day in days],
    }
    return plots.columns("Actions by day", day_labels(days), series)


def corrections_plot(days: list[Row]) -> Markup:
    return plots.columns("Corrections by day", day_labels(days), _by_author(days))


def corrections_in_words(days: list[Row]) -> str:
    """Such as "3 by a judge, 1 by a reviewer", and empty when there are none."""
    return ", ".join(f"{sum(counts):,} {name}" for name, counts in _by_author(days).items() if any(counts))


def _by_author(days: list[Row]) -> dict[str, list[int]]:
    return {name: [day[f"corrected_by_{by}"] for day in days] for by, name in AUTHOR_WORDS.items()}
