"""Let through an action that the gate blocked, or list the latest blocks.

The agent's next try of the same action passes, and the halt that it caused ends. Nothing else changes: to
call a finding wrong, use `errata lessons overturn`.
"""

import sys
from argparse import ArgumentParser, Namespace
from itertools import islice

from errata.cli.context import open_home
from errata.cli.output import add_format, print_rows, say
from errata.gate import orders, waivers
from errata.gate.control import Control
from errata.gate.stops import DECISIONS_SEARCHED, latest_stops, stop_of
from errata.schemas.errors import ErrataError
from errata.schemas.events.gate import GateDecision
from errata.schemas.person import person
from errata.schemas.printable import printable
from errata.streams.home import Home

BLOCKS_LISTED = 20


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "action_id", nargs="?", metavar="ID", help="the action's id; leave out to list blocks"
    )
    lasting = parser.add_mutually_exclusive_group()
    lasting.add_argument(
        "--always",
        action="store_true",
        help="waive these rules on these targets for this agent from now on; at a terminal, it asks first",
    )
    lasting.add_argument("--preview", action="store_true", help="only show what --always would cover")
    lasting.add_argument("--revoke", action="store_true", help="withdraw the waivers made for this action")
    lasting.add_argument("--waivers", action="store_true", help="list the waivers that stand")
    add_format(parser)


def run(args: Namespace) -> int:
    if args.action_id is None and (args.always or args.revoke or args.preview):
        raise ErrataError("Name the action: `errata allow` with no option lists the latest blocks.")
    with open_home(args) as home:
        if args.waivers:
            _list_waivers(home, args.action_id, args.format)
        elif args.action_id is None:
            _list_blocks(home, args.format)
        elif args.revoke:
            for waiver in orders.revoke(home, args.action_id, author=person()):
                say(printable(f"Withdrawn, for {waiver.agent}: {'; '.join(waivers.coverage(waiver))}"))
        elif args.preview:
            stop = orders.stop_to_allow(home, args.action_id)
            print_rows(({"agent": stop.agent, "covers": line} for line in waivers.preview(stop)), args.format)
        elif args.always and not _is_meant(home, args.action_id):
            say("Nothing was allowed.")
            return 1
        else:
            given = orders.allow(home, args.action_id, author=person(), always=args.always)
            say(printable(given.notice + f" Undo: errata allow {args.action_id} --revoke" * args.always))
    return 0


def _is_meant(home: Home, action_id: str) -> bool:
    stop = orders.stop_to_allow(home, action_id)
    say(printable("\n  ".join([f"For {stop.agent}, in every session, this covers:", *waivers.preview(stop)])))
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        return True
    say("Allow that from now on? [y/N]")
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _list_waivers(home: Home, action_id: str | None, form: str) -> None:
    standing = [w for w in Control.of(home).waivers.values() if action_id in (None, w.action_id)]
    rows = (
        {name: getattr(waiver, name) for name in ("action_id", "time", "agent", "author")}
        | {"kind": "broad" if waiver.is_broad else "always" if waiver.always else "once"}
        | {"covers": "; ".join(waivers.coverage(waiver))}
        for waiver in standing
    )
    print_rows(rows, form)
    if any(waiver.is_broad for waiver in standing):
        say("A broad waiver names no target. To narrow it to its own action: errata allow ID --always")


def _list_blocks(home: Home, form: str) -> None:
    """Those behind a halt come first, however many decisions have followed."""
    home.sync()
    causes = (stop_of(home.store, h.action_id) for h in reversed(orders.standing_halts(home)) if h.action_id)
    latest = (stop for stop, has_passed in latest_stops(home.store) if not (stop.allowed or has_passed))
    blocks = {stop.action_id: stop for stop in (*causes, *islice(latest, BLOCKS_LISTED + 1)) if stop}
    rows = (
        {
            "action_id": stop.action_id,
            "time": stop.time,
            "agent": stop.agent,
            "rule": worst.rule if worst else stop.decision,
            "message": worst.message if worst else stop.guidance,
        }
        for stop in list(blocks.values())[:BLOCKS_LISTED]
        for worst in [max(stop.findings, key=lambda finding: finding.risk, default=None)]
    )
    print_rows(rows, form)
    if len(blocks) > BLOCKS_LISTED or home.store.count(GateDecision) > DECISIONS_SEARCHED:
        say('Only the latest are listed. All: errata query "FROM gate_decisions WHERE NOT allowed"')
