"""Ingest files, flag, audit, publish a snapshot and report.

With no file, it offers the logs of the agents that it finds on this machine. It takes the options of
`errata report`. As a gate for CI, it takes the files' sessions as finished, however recent they are.
"""

import shlex
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from errata.cli.commands import audit, ingest, report
from errata.cli.context import open_home
from errata.cli.files import add_files
from errata.cli.output import ProgressLine, say
from errata.ingest.endings import last_ends
from errata.ingest.files.usual_places import logs_on_this_machine
from errata.operations.pipeline import run_all
from errata.schemas.errors import ErrataError


def configure(parser: ArgumentParser) -> None:
    add_files(parser, optional=True)
    report.configure(parser)


def run(args: Namespace) -> int:
    report.check(args)
    args.files = args.files or _offered()
    status = ingest.run(args)
    with open_home(args) as home:
        if report.is_gate(args):
            home.append(last_ends(home.store, home.clock()))
        summary = run_all(home, ProgressLine())
        ruling = report.tell(home, args)
    audit.warn(summary)
    return status or ruling or (1 if summary.silent_judges else 0)


def _offered() -> list[Path]:
    """Logs are private, so none is read without a yes."""
    found = logs_on_this_machine()
    if not found:
        raise ErrataError(
            "No agent's logs are in their usual places. Name a file or a folder: errata run FILE"
        )
    say("These agents have logs here:")
    for path, agent in found.items():
        say(f"  {agent:<12} errata run {shlex.quote(str(path))}")
    if sys.stdin.isatty():
        say("Read them all now? [y/N]")
        if sys.stdin.readline().strip().lower() in ("y", "yes"):
            return list(found)
    raise ErrataError("Nothing was read. Run one of those commands, or name another file or folder.")
