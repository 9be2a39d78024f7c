"""Tell the whole story of a session, its findings first, or of one action."""

import shutil
import sys
import textwrap
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from itertools import chain

from errata.auditors.dossier import whole_dossier
from errata.auditors.outcomes.story import Story, stories
from errata.cli.context import open_home
from errata.cli.output import add_format, print_rows
from errata.schemas.errors import UnknownAction
from errata.schemas.events.base import Event
from errata.schemas.events.sessions import SessionOutcome
from errata.schemas.printable import printable
from errata.streams.home import Home

_HEADING_WIDTH = 15

_Told = tuple[Iterable[Event], Iterable[tuple[str, str]]]
"""For a program, and for a person."""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("action_id", metavar="ID", help="a session's or an action's")
    parser.add_argument("--steps", action="store_true", help="list every step of a session")
    add_format(parser)


def run(args: Namespace) -> int:
    with open_home(args) as home:
        home.sync()
        told = [_of_session(home, story, args.steps) for story in stories(home.store, args.action_id)]
        try:
            told.insert(0, _of_action(home, args.action_id))
        except UnknownAction:
            if not told:
                raise UnknownAction(
                    f"There is no action {args.action_id} in {home.folder}, and no such session. Give the "
                    "whole id. It may have been pruned; `errata sessions` lists the sessions."
                ) from None
        if args.format == "table":
            for number, (_, passages) in enumerate(told):
                print(end="\n" * bool(number))
                _print_passages(passages)
        else:
            events = chain.from_iterable(events for events, _ in told)
            rows = ({"kind": type(e).__name__, "time": e.time, "event": e.model_dump()} for e in events)
            print_rows(rows, args.format)
    return 0


def _of_action(home: Home, action_id: str) -> _Told:
    from errata.cli.event_text import tell
    from errata.cli.narration import narrate

    events: list[Event]
    try:
        dossier = whole_dossier(home, action_id)
    except UnknownAction:  # feedback may come before its action, and a review outlives it
        if not (events := home.store.events(action_id=action_id)):
            raise
        return events, [("Action", f"{action_id} (pruned, or not yet reported)"), *map(tell, events)]
    return [dossier.action, *dossier.events], narrate(dossier, home.settings.audit.weights)


def _of_session(home: Home, story: Story, every_step: bool) -> _Told:
    from errata.cli.session_text import narrate_session

    outcomes = home.store.events(SessionOutcome, session_id=story.session_id, agent=story.agent)
    actions = (home.store.action(step.action_id) for step in story.steps)
    events: Iterable[Event] = filter(None, chain([story.judgement], outcomes, actions))
    return events, narrate_session(home, story, every_step=every_step)


def _print_passages(passages: Iterable[tuple[str, str]]) -> None:
    """Lines are wrapped only for a terminal, so that a pipe gets each value whole."""
    room = max(40, shutil.get_terminal_size().columns - _HEADING_WIDTH)
    for heading, text in passages:
        lines = printable(text).splitlines()
        if sys.stdout.isatty():
            lines = [part for line in lines for part in textwrap.wrap(line, room, break_on_hyphens=False)]
        print(f"{heading:<{_HEADING_WIDTH - 1}} " + f"\n{'':{_HEADING_WIDTH}}".join(lines))
