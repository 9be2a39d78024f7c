"""Show how the sessions ended, what keeps going wrong, the corrections, and each success measure.

It publishes a snapshot first. For a page with plots: errata report --format html > report.html
With --fail-if-worse or --fail-on it is a gate for CI: it prints a summary in Markdown, and exits with 1
if that fails, or 2 if it could not be told.
"""

from __future__ import annotations

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import TYPE_CHECKING

from errata.cli.context import open_home, settings_of
from errata.cli.output import ProgressLine, print_rows, say, to_json
from errata.schemas.errors import ErrataError
from errata.streams.home import Home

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
    parser.add_argument(
        "--fail-if-worse",
        nargs="?",
        const=[],
        type=_names,
        metavar="MEASURES",
        help="fail if B is worse beyond chance, in success, with_findings or accuracy, or in those named",
    )
    parser.add_argument(
        "--fail-on",
        action="extend",
        default=[],
        type=_names,
        metavar="RULES",
        help="fail if one of these rules fired; with --compare, in B",
    )


def is_gate(args: Namespace) -> bool:
    return args.fail_if_worse is not None or bool(args.fail_on)


def check(args: Namespace) -> None:
    """Refuse a gate that could never fail."""
    if args.fail_if_worse is not None and not args.compare:
        raise ErrataError("--fail-if-worse needs a baseline, as in --compare version=v11,v12.")
    if args.fail_on:
        from errata.processors.catalogue import rule_rows

        for row in rule_rows(settings_of(args)):
            if row["rule"] in args.fail_on and row["does"] == "off":
                raise ErrataError(f"The settings switch {row['rule']} off, so it can't fire.")


def run(args: Namespace) -> int:
    from errata.analytics.snapshot import publish

    check(args)
    with open_home(args) as home:
        if is_gate(args):
            _require_todays_rules(home)
        publish(home, ProgressLine())
        return tell(home, args)


def _require_todays_rules(home: Home) -> None:
    """A policy that was written since the worker ran has found nothing, which must not pass as fine."""
    from errata.detectors import installed_detectors
    from errata.processors.stream import StreamProcessor
    from errata.streams.partition_runner import awaits_replay

    if awaits_replay(home, StreamProcessor(home.settings, installed_detectors()).version):
        raise ErrataError(
            "These actions were judged by other rules or policies than today's. "
            "Run `errata worker --until-idle` with these settings first."
        )


def tell(home: Home, args: Namespace) -> int:
    """Report on the latest snapshot, and give the exit status."""
    from errata.analytics.compare import compare
    from errata.analytics.reader import open_snapshot
    from errata.analytics.regression import rule_on
    from errata.analytics.report import build_report
    from errata.report.summary import as_markdown

    with open_snapshot(home) as snapshot:
        comparison = compare(snapshot, *args.compare) if args.compare else None
        asked = args.fail_if_worse, args.fail_on, home.settings.policies
        ruling = rule_on(snapshot, comparison, *asked) if is_gate(args) else None
        if ruling is None or args.format != "table":
            _print(comparison or build_report(snapshot), args)
    if ruling is None:
        return 0
    (print if args.format == "table" else say)(as_markdown(ruling))
    return ruling.status


def _print(report: Report | Comparison, args: Namespace) -> None:
    from errata.report.data import as_data, as_rows

    if args.format == "json":
        print(to_json(as_data(report), indent=2))
    elif args.format in ("jsonl", "csv"):
        print_rows(as_rows(report), args.format)
    else:
        _show(report, as_page=args.format == "html", everything=args.all)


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


def _names(text: str) -> list[str]:
    names = [name.strip() for name in text.split(",")]
    if not all(names):
        raise ArgumentTypeError("give names with commas between them")
    return names


def _sides(text: str) -> tuple[str, str, str]:
    field, _, values = text.partition("=")
    sides = [value.strip() for value in values.split(",")]
    if field not in COMPARABLE or len(set(sides)) != 2 or len(sides) != 2 or not all(sides):
        raise ArgumentTypeError(f"give one of {', '.join(COMPARABLE)} and two values, as in version=v11,v12")
    return field, sides[0], sides[1]
