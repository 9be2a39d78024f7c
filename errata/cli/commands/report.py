"""Show the mistakes found, the corrections, and each success measure beside its target.

It publishes a snapshot first. For a page with plots: errata report --format html > report.html
"""

from __future__ import annotations

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import TYPE_CHECKING

from errata.cli.context import open_home
from errata.cli.output import ProgressLine, print_rows, to_json

if TYPE_CHECKING:
    from errata.analytics.compare import Comparison
    from errata.analytics.report import Report

COMPARABLE = ("version", "model", "environment", "agent", "action_type")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--format",
        choices=("table", "html", "json", "jsonl", "csv"),
        default="table",
        help="jsonl and csv give a row for each measure",
    )
    parser.add_argument(
        "--compare",
        type=_sides,
        metavar="FIELD=A,B",
        help=f"is B worse than A, and what does it cost? FIELD is one of {', '.join(COMPARABLE)}",
    )
    parser.add_argument("--all", action="store_true", help="also list the measures that have no data")


def run(args: Namespace) -> int:
    from errata.analytics.compare import compare
    from errata.analytics.reader import open_snapshot
    from errata.analytics.report import build_report
    from errata.analytics.snapshot import publish
    from errata.report.data import as_data, as_rows

    with open_home(args) as home:
        publish(home, ProgressLine())
        with open_snapshot(home) as snapshot:
            report = compare(snapshot, *args.compare) if args.compare else build_report(snapshot)
    if args.format == "json":
        print(to_json(as_data(report), indent=2))
    elif args.format in ("jsonl", "csv"):
        print_rows(as_rows(report), args.format)
    else:
        _show(report, as_page=args.format == "html", everything=args.all)
    return 0


def _show(report: Report | Comparison, *, as_page: bool, everything: bool) -> None:
    from errata.analytics.compare import Comparison
    from errata.report.comparison import lay_out_comparison
    from errata.report.page import render_page
    from errata.report.sections import lay_out
    from errata.report.terminal import print_document

    if isinstance(report, Comparison):
        document = lay_out_comparison(report)
    else:
        document = lay_out(report, every_measure=everything or as_page)
    if as_page:
        sys.stdout.write(render_page(document))
    else:
        print_document(document)


def _sides(text: str) -> tuple[str, str, str]:
    field, _, values = text.partition("=")
    sides = [value.strip() for value in values.split(",")]
    if field not in COMPARABLE or len(set(sides)) != 2 or len(sides) != 2 or not all(sides):
        raise ArgumentTypeError(f"give one of {', '.join(COMPARABLE)} and two values, as in version=v11,v12")
    return field, sides[0], sides[1]
