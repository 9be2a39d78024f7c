"""Print, as JSON, the variables that policies see for one action, and say what each makes of them."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from pathlib import Path

from errata.cli.context import open_home
from errata.cli.output import say, to_json
from errata.schemas.errors import ErrataError
from errata.schemas.events.base import Event
from errata.streams.home import Home


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("action_id", metavar="ID", help="the action")
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help="instead of the stored history")


def run(args: Namespace) -> int:
    from errata.ingest.files.events import read_events
    from errata.operations.policies import seen_by_policies

    with open_home(args) as home:
        events = read_events(args.files, home.settings) if args.files else _stored(home, args.action_id)
        seen = seen_by_policies(home.settings, events, args.action_id)
    if seen is None:
        where = ", ".join(map(str, args.files)) or home.folder
        raise ErrataError(f"There is no action {args.action_id} in {where}.")
    variables, answers = seen
    print(to_json(variables, indent=2), flush=True)
    for name, answer in answers.items():
        say(f"{name} {answer}")
    if not answers:
        say("No policy is for this action.")
    return 0


def _stored(home: Home, action_id: str) -> Iterable[Event]:
    from errata.gate.recall import MAX_EVENTS, Recall

    if not (home.on_kafka or home.folder.exists()):
        return []
    home.sync()
    action = home.store.action(action_id)
    if action is None or not action.session_id:
        return [action] if action else []
    events = Recall(home, surveys=False).events(action)
    if events is None:
        raise ErrataError(f"Its session has over {MAX_EVENTS:,} events, which is too many to rebuild.")
    return events
