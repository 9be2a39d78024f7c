"""Ingest files, flag, audit, publish a snapshot and report."""

from argparse import ArgumentParser, Namespace

from errata.cli.commands import audit, ingest
from errata.cli.context import open_home
from errata.cli.output import ProgressLine
from errata.operations.pipeline import run_all


def configure(parser: ArgumentParser) -> None:
    ingest.configure(parser)


def run(args: Namespace) -> int:
    from errata.report.terminal import print_report

    status = ingest.run(args)
    with open_home(args) as home:
        summary = run_all(home, ProgressLine())
        print_report(home)
    audit.warn(summary)
    return status or (1 if summary.silent_judges else 0)
