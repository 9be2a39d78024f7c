"""Write corrections as training data or as a regression set, in JSON Lines.

chat        {"messages": […]}, for TRL's SFTTrainer
preference  {"prompt", "chosen", "rejected"}, for TRL's DPOTrainer
regression  each action with its `expected` values, for `errata eval judge`
"""

from argparse import ArgumentParser, Namespace

from errata.auditors.learning.training import SHAPES, corrected_actions
from errata.cli.context import open_home
from errata.cli.output import print_rows, say


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("shape", choices=SHAPES)
    parser.add_argument("--agent", help="only this agent's actions")
    parser.add_argument(
        "--with-auditor", action="store_true", help="also the corrections that only a judge made"
    )


def run(args: Namespace) -> int:
    with open_home(args) as home:
        home.sync()
        cases = list(corrected_actions(home.store, agent=args.agent, with_auditor=args.with_auditor))
    print_rows(map(SHAPES[args.shape], cases), "jsonl")
    hint = "" if args.with_auditor else " Those that only a judge made come with --with-auditor."
    say(f"Exported {len(cases):,} corrections.{hint}")
    return 0
