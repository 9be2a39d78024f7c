"""Run the whole loop on a few days of made-up actions, and show what it caught and corrected.

It works in a new temporary folder, and reads none of your settings, data or topics.
"""

import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from errata.cli.output import ProgressLine, say


def configure(parser: ArgumentParser) -> None:
    """It takes no arguments."""


def run(args: Namespace) -> int:
    from errata.analytics.reader import open_snapshot
    from errata.analytics.report import build_report
    from errata.analytics.snapshot import publish
    from errata.demo.tour import demo_report, tour
    from errata.demo.week import Week
    from errata.report.page import render_page
    from errata.report.terminal import print_document

    folder = Path(tempfile.mkdtemp(prefix="errata-demo-"))
    say(f"Running the demo in {folder}. Its first run downloads a small embedding model.")
    week = Week(folder)
    with week.home as home:
        week.live(ProgressLine())
        publish(home)
        with open_snapshot(home) as snapshot:
            report, page = build_report(snapshot), home.path("report.html")
            page.write_text(render_page(demo_report(report, week)), "utf-8")
            print_document(tour(report, snapshot, week, page))
    return 0
