"""List sessions, the worst first.

It publishes a snapshot first. `errata explain SESSION` tells one session's story.
"""

from argparse import ArgumentParser, Namespace
from dataclasses import fields

from errata.analytics.session_filter import FIELDS, ORDERS, SHOWING, SessionFilter
from errata.cli.context import open_home
from errata.cli.output import ProgressLine, add_format, print_rows, say

SHOWN = 20


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--show", choices=SHOWING, metavar="WHICH", help=f"one of {', '.join(SHOWING)}")
    parser.add_argument("--rule", help="those in which this rule fired, on the session or on an action")
    parser.add_argument("--problem", metavar="ID", help="those with this recurring problem of the report")
    for field in FIELDS:
        parser.add_argument(f"--{field}", help=f"those of this {field}")
    parser.add_argument("--since", metavar="DAY", help="those that ended on this day or later")
    parser.add_argument("--until", metavar="DAY", help="those that ended on this day or earlier")
    parser.add_argument("--sort", choices=ORDERS, help="which come first; by default the worst")
    parser.add_argument("--all", action="store_true", help=f"show more than {SHOWN}; jsonl and csv always do")
    add_format(parser)


def run(args: Namespace) -> int:
    from errata.analytics.reader import open_snapshot
    from errata.analytics.sessions import check_rule, find_sessions
    from errata.analytics.snapshot import publish
    from errata.report.document import counted
    from errata.report.sessions import result_of, session_card
    from errata.report.terminal import print_cards

    wanted = SessionFilter(**{f.name: getattr(args, f.name, "") or "" for f in fields(SessionFilter)})
    most = SHOWN if args.format == "table" and not args.all else None
    with open_home(args) as home:
        publish(home, ProgressLine())
        with open_snapshot(home) as snapshot:
            if wanted.rule:
                check_rule(snapshot, wanted.rule)
            sessions, total = find_sessions(snapshot, wanted, most)
    if args.format != "table":
        print_rows(({"result": result_of(each)} | each for each in sessions), args.format)
    elif sessions:
        print_cards(map(session_card, sessions))
        rest = f", of which {len(sessions)} are shown (--all shows all)" * (total > len(sessions))
        print(f"\n{counted(total, 'session')}{rest}. `errata explain SESSION` shows the evidence.")
    elif wanted.given(without="sort"):
        say("No session matches.")
    else:
        say("No sessions yet. Actions that share a `session_id` make one.")
    return 0
