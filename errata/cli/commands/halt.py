"""Halt an agent or one of its sessions, or list the halts that stand.

Every gate then blocks its actions, also after a restart.
"""

from argparse import ArgumentParser, Namespace

from errata.cli.context import open_home
from errata.cli.output import add_format, print_rows, say
from errata.gate import orders
from errata.schemas.errors import ErrataError
from errata.schemas.person import person

_COLUMNS = ["id", "agent", "session_id", "time", "until", "author", "reason", "action_id"]


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("agent", nargs="?", metavar="AGENT", help="leave out to list the halts")
    parser.add_argument("--session", help="halt only this session")
    parser.add_argument(
        "--minutes", type=float, help="end by itself; otherwise it lasts until `errata resume`"
    )
    parser.add_argument("--reason", default="a person stopped it", help="what the agent is told")
    add_format(parser)


def run(args: Namespace) -> int:
    if args.minutes is not None and not 0 < args.minutes <= orders.MAX_HALT_MINUTES:
        raise ErrataError("--minutes must be above 0 and within a year. Leave it out to halt until a resume.")
    if args.agent is None and (args.session or args.minutes):
        raise ErrataError("Name the agent to halt: errata halt AGENT")
    with open_home(args) as home:
        if args.agent is None:
            halts = orders.standing_halts(home)
        else:
            halt = orders.halt(
                home,
                args.agent,
                author=person(),
                reason=args.reason,
                session_id=args.session,
                minutes=args.minutes,
            )
            halts = [halt]
            say(f"Halted. To end it: errata resume {halt.id}")
            if home.on_kafka:  # this may be any machine, with no mirror of the actions to look in
                say("The name was not checked. If it is mistyped, nothing is stopped.")
            elif warning := orders.unseen_warning(home, halt):
                say(warning)
    print_rows(({name: getattr(halt, name) for name in _COLUMNS} for halt in halts), args.format, _COLUMNS)
    return 0
