"""Tell one action's whole story."""

import shutil
import sys
import textwrap
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable

from errata.auditors.dossier import whole_dossier
from errata.cli.context import open_home
from errata.cli.output import add_format, print_rows
from errata.schemas.errors import UnknownAction
from errata.schemas.events.base import Event
from errata.schemas.printable import printable

_HEADING_WIDTH = 15


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("action_id", metavar="ACTION_ID")
    add_format(parser)


def run(args: Namespace) -> int:
    from errata.cli.event_text import tell
    from errata.cli.narration import narrate

    with open_home(args) as home:
        home.sync()
        try:
            dossier = whole_dossier(home, args.action_id)
            events: list[Event] = [dossier.action, *dossier.events]
            passages = list(narrate(dossier, home.settings.audit.weights))
        except UnknownAction:  # feedback may come before its action, and a review outlives it
            if not (events := home.store.events(action_id=args.action_id)):
                raise
            passages = [("Action", f"{args.action_id} (pruned, or not yet reported)"), *map(tell, events)]
    if args.format == "table":
        _print_passages(passages)
    else:
        rows = ({"kind": type(e).__name__, "time": e.time, "event": e.model_dump()} for e in events)
        print_rows(rows, args.format)
    return 0


def _print_passages(passages: Iterable[tuple[str, str]]) -> None:
    """Lines are wrapped only for a terminal, so that a pipe gets each value whole."""
    room = max(40, shutil.get_terminal_size().columns - _HEADING_WIDTH)
    for heading, text in passages:
        lines = printable(text).splitlines()
        if sys.stdout.isatty():
            lines = [part for line in lines for part in textwrap.wrap(line, room, break_on_hyphens=False)]
        print(f"{heading:<{_HEADING_WIDTH - 1}} " + f"\n{'':{_HEADING_WIDTH}}".join(lines))
