"""Delete what is past its time, after summing it up.

By default detail stays 30 days, summaries of sessions 90, and daily counts a year, each from when it was
appended. Open reviews expire with the summaries. Lessons, standing halts and the judges' records stay.
`errata serve` does this once a day.
"""

from argparse import ArgumentParser, Namespace

from errata.cli.context import open_home
from errata.cli.output import ProgressLine, add_format, print_rows, say


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="say what would go, and delete nothing")
    add_format(parser)


def run(args: Namespace) -> int:
    from errata.operations.pruning import prune

    with open_home(args) as home:
        pruned = prune(home, dry_run=args.dry_run, progress=ProgressLine())
        waits = home.settings.retention.wait_for_audit
    counts = pruned.events | ({"dated snapshot": pruned.snapshots} if pruned.snapshots else {})
    if counts:
        verb = "Would delete" if args.dry_run else "Deleted"
        say(f"{verb} these; the detail kept begins at {pruned.horizon:%Y-%m-%d %H:%M %Z}:")
        print_rows([{"kind": kind, "count": count} for kind, count in counts.items()], args.format)
    else:
        say("Nothing to delete.")
    if pruned.unfinished_actions:
        fate = (
            "They and all later detail stay until `errata worker --until-idle` and `errata audit` have run."
            if waits
            else "They go all the same, because retention.wait_for_audit is off."
        )
        say(f"Actions past their time but not yet audited: {pruned.unfinished_actions:,}. {fate}")
    if pruned.open_reviews:
        say(f"Reviews past their time but still open: {pruned.open_reviews:,}. They stay in the queue.")
    if pruned.expired_reviews:
        say(f"Reviews unanswered after retention.summary_days: {pruned.expired_reviews:,}. They expire.")
    return 0
