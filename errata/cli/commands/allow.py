"""Let through an action that the gate wrongly blocked, or list the latest blocks.

The agent's next try of the same action passes, the halt that it caused ends, and its findings count as
false positives.
"""

from argparse import ArgumentParser, Namespace

from errata.cli.context import open_home
from errata.cli.output import add_format, print_rows, say
from errata.gate import orders
from errata.schemas.errors import ErrataError
from errata.schemas.events.gate import GateDecision
from errata.schemas.person import person
from errata.streams.home import Home

DECISIONS_SEARCHED = 5000
BLOCKS_LISTED = 20


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "action_id", nargs="?", metavar="ID", help="the action's id; leave out to list blocks"
    )
    lasting = parser.add_mutually_exclusive_group()
    lasting.add_argument(
        "--always", action="store_true", help="waive this mistake for this agent from now on"
    )
    lasting.add_argument("--revoke", action="store_true", help="withdraw the waivers made for this action")
    add_format(parser)


def run(args: Namespace) -> int:
    if args.action_id is None and (args.always or args.revoke):
        raise ErrataError("Name the action: `errata allow` with no option lists the latest blocks.")
    with open_home(args) as home:
        if args.action_id is None:
            _list_blocks(home, args.format)
        elif args.revoke:
            orders.revoke(home, args.action_id, author=person())
            say("Withdrawn: the rules apply again.")
        else:
            waiver, halts = orders.allow(home, args.action_id, author=person(), always=args.always)
            how_long = (
                f"from now on (undo: errata allow {args.action_id} --revoke)" if args.always else "once"
            )
            say(f"{waiver.agent} may run that action {how_long}.{' Its halt has ended.' if halts else ''}")
    return 0


def _list_blocks(home: Home, form: str) -> None:
    home.sync()
    decisions = home.store.latest(GateDecision, DECISIONS_SEARCHED)
    last_words = {d.action_id: d for d in reversed(decisions)}
    blocks = [d for d in decisions if d.findings and not d.allowed and not last_words[d.action_id].allowed]
    rows = (
        {
            "action_id": d.action_id,
            "time": d.time,
            "agent": d.agent,
            "rule": worst.rule,
            "message": worst.message,
        }
        for d in blocks[:BLOCKS_LISTED]
        for worst in [max(d.findings, key=lambda finding: finding.risk)]
    )
    print_rows(rows, form)
