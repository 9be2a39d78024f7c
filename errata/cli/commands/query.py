"""Run read-only SQL on the latest snapshot.

A query can't write, or reach files or the network. `errata query "SHOW TABLES"` lists the relations, and
`errata query "FROM dictionary"` says what each column means.
"""

import sys
from argparse import ArgumentParser, Namespace
from itertools import islice

from errata.cli.context import open_home
from errata.cli.output import add_format, print_rows, say

MOST_TABLE_ROWS = 10_000


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "sql", metavar="SQL", help="one DuckDB statement, or - to read it from standard input"
    )
    add_format(parser)


def run(args: Namespace) -> int:
    from errata.analytics.reader import events_since, open_snapshot

    sql = sys.stdin.read().removeprefix("\ufeff") if args.sql == "-" else args.sql
    with open_home(args) as home, open_snapshot(home) as snapshot:
        if behind := events_since(snapshot, home.store):
            say(f"Events since this snapshot: {behind:,}. `errata snapshot` brings it up to date.")
        columns, rows = snapshot.stream(sql)
        # A table is laid out in memory; the other forms stream.
        print_rows(islice(rows, MOST_TABLE_ROWS) if args.format == "table" else rows, args.format, columns)
        if next(rows, None):
            say(f"Only the first {MOST_TABLE_ROWS:,} rows are shown. --format csv or jsonl gives them all.")
    return 0
