"""List the rules, each with an example.

Name a rule to see what it means and what it leaves alone. A rule that Errata has eased says so.
"""

from argparse import ArgumentParser, Namespace

from errata.cli.context import open_home
from errata.cli.output import add_format, print_rows, say
from errata.schemas.errors import ErrataError, Unavailable
from errata.schemas.events.lessons import Sensitivity
from errata.schemas.person import person
from errata.streams.home import Home


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("rule", nargs="?", metavar="RULE", help="show this one in full")
    parser.add_argument("--restore", action="store_true", help="undo the easing of this rule, for good")
    add_format(parser)


def run(args: Namespace) -> int:
    from errata.detectors import installed_detectors
    from errata.gate import orders
    from errata.processors.catalogue import rule_rows
    from errata.processors.lessons import easing_notice

    with open_home(args) as home:
        if args.restore:
            if args.rule is None:
                raise ErrataError("Name the rule to restore: errata rules RULE --restore")
            orders.restore(home, args.rule, author=person())
            say(f"Restored {args.rule}. Errata will not ease it again.")
            return 0
        rows, eased = rule_rows(home.settings, installed_detectors()), _eased(home)
    rows = [row | {"does": "eased"} if row["rule"] in eased and row["does"] != "off" else row for row in rows]
    chosen = [row for row in rows if args.rule in (None, row["rule"])]
    if not chosen:
        raise ErrataError(f"There is no rule named {args.rule}. `errata rules` lists them.")
    if args.rule and args.format == "table":
        print("\n".join(f"{name:8} {value}" for name, value in chosen[0].items() if value))
    else:
        print_rows(
            chosen, args.format, ["rule", "group", "does", "example"] if args.format == "table" else None
        )
    for rule in (row["rule"] for row in chosen if row["does"] == "eased"):
        say(f"{easing_notice(eased[rule])} Undo: errata rules {rule} --restore")
    return 0


def _eased(home: Home) -> dict[str, Sensitivity]:
    """Listing the rules needs no log, and makes none."""
    from errata.gate import orders

    try:
        return orders.eased_rules(home) if home.on_kafka or (home.folder / "log.sqlite").exists() else {}
    except Unavailable as error:
        say(f"Whether any rule is eased is not known: {error}")
        return {}
