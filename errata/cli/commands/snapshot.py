"""Publish the log as a DuckDB file, snapshots/latest.duckdb in the data folder.

Whoever has the last one open keeps reading it undisturbed.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from errata.cli.context import open_home
from errata.cli.output import ProgressLine, say


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--parquet", type=Path, metavar="FOLDER", help="also write each relation there as a Parquet file"
    )


def run(args: Namespace) -> int:
    from errata.analytics.parquet import export_parquet
    from errata.analytics.snapshot import publish

    with open_home(args) as home:
        if not args.parquet:
            home.check_writable()
        path = publish(home, ProgressLine())
        if not home.is_read_only:
            print(path)
        if args.parquet:
            say(f"Wrote {len(export_parquet(home, path, args.parquet))} Parquet files to {args.parquet}.")
    return 0
