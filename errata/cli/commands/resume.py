"""End a halt or an emergency stop."""

from argparse import ArgumentParser, Namespace

from errata.cli.context import open_home
from errata.cli.output import say
from errata.gate import orders
from errata.schemas.person import person


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="a halt's id, an agent or a session")
    parser.add_argument("--session", help="of an agent's halts, end only those of this session")


def run(args: Namespace) -> int:
    with open_home(args) as home:
        ended = orders.resume(home, args.name, author=person(), session_id=args.session)
        for halt in ended:
            session = f", session {halt.session_id}" if halt.session_id else ""
            others = orders.still_halted_notice(orders.still_halted(home, [halt]))
            done = "Ended a halt of" if others else "Resumed"
            say(f"{done} {halt.agent}{session} ({halt.reason}). {others}".rstrip())
    return 0
