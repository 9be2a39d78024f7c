"""The report, for a terminal."""

from errata.analytics.reader import open_snapshot
from errata.cli.output import print_rows
from errata.streams.home import Home


def print_report(home: Home) -> None:
    """Report on the latest snapshot."""
    with open_snapshot(home) as snapshot:
        totals = "SELECT count(*) AS actions, count(corrected_by) AS corrected FROM current_actions"
        print_rows(snapshot.rows(totals), "table")
        print()
        print_rows(
            snapshot.rows("SELECT rule, count(*) AS flags FROM flags GROUP BY 1 ORDER BY 2 DESC"), "table"
        )
