"""The plots that the report and the console share. `days` are the rows of `Report.days`."""

from markupsafe import Markup

from errata.analytics.reader import Row
from errata.report import plots
from errata.report.document import Linker
from errata.schemas.events.findings import AUTHOR_WORDS


def day_labels(days: list[Row]) -> list[str]:
    return [f"{day['day']:%m-%d}" for day in days]


def day_links(days: list[Row], link: Linker, show: str = "") -> list[str]:
    return [link("/actions", day=day["day"], show=show) for day in days]


def actions_plot(days: list[Row], link: Linker) -> Markup:
    series = {
        "no flag": [day["actions"] - day["flagged"] for day in days],
        "flagged": [day["flagged"] - day["with_mistakes"] for day in days],
        "with a mistake": [day["with_mistakes"] for day in days],
    }
    return plots.columns("Actions by day", day_labels(days), series, links=day_links(days, link))


def rules_plot(title: str, rules: list[Row], link: Linker) -> Markup:
    counts = {rule["rule"]: rule["actions"] for rule in rules}
    return plots.bars(title, counts, links=[link("/actions", rule=name) for name in counts])


def corrections_plot(days: list[Row], link: Linker) -> Markup:
    links = day_links(days, link, "corrected")
    return plots.columns("Corrections by day", day_labels(days), _by_author(days), links=links)


def corrections_in_words(days: list[Row]) -> str:
    """Such as "3 by a judge, 1 by a reviewer", and empty when there are none."""
    return ", ".join(f"{sum(counts):,} {name}" for name, counts in _by_author(days).items() if any(counts))


def _by_author(days: list[Row]) -> dict[str, list[int]]:
    return {name: [day[f"corrected_by_{by}"] for day in days] for by, name in AUTHOR_WORDS.items()}
