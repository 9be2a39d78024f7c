"""Append actions and feedback from files.

The format is detected: JSON, CSV or Parquet in the action contract, or the log of an agent such as
Claude Code or Codex. What the log already has is skipped. A bad row is kept as a dead letter, the
good ones go in, and the exit status is 1.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from errata.cli.context import open_home
from errata.cli.files import Rejections, add_files
from errata.cli.output import ProgressLine, say
from errata.ingest.appending import ingest


def configure(parser: ArgumentParser) -> None:
    add_files(parser)


def run(args: Namespace) -> int:
    with open_home(args) as home:
        result = ingest(home, args.files, ProgressLine(), Rejections())
    say(
        f"Ingested {result.added:,} new events"
        + (f"; {result.known:,} were already there." if result.known else ".")
    )
    if result.forgotten:
        say(f"Left out {result.forgotten:,} of users or sessions that were forgotten.")
    if result.passed_over:
        say(f"Passed over what is no log of a known format: {_some(result.passed_over)}.")
    if result.empty:
        say(f"Found no turn in {_some(result.empty)}.")
    if result.unmatched:
        say(f"Kept an outcome for a session that has no action yet: {_some(result.unmatched)}.")
    if result.rejected:
        say(f"Rejected {result.rejected:,}, kept as dead letters. Mend those rows and ingest the file again.")
    return 1 if result.rejected else 0


def _some(names: list[Path] | list[str]) -> str:
    return f"{names[0]} and {len(names) - 1:,} more" if names[1:] else str(names[0])
