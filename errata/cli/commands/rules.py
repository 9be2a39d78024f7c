"""List the rules, each with an example.

Name a rule to see what it means and what it leaves alone.
"""

from argparse import ArgumentParser, Namespace

from errata.cli.context import settings_of
from errata.cli.output import add_format, print_rows
from errata.schemas.errors import ErrataError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("rule", nargs="?", metavar="RULE", help="show this one in full")
    add_format(parser)


def run(args: Namespace) -> int:
    from errata.detectors import installed_detectors
    from errata.processors.catalogue import rule_rows

    rows = rule_rows(settings_of(args), installed_detectors())
    chosen = [row for row in rows if args.rule in (None, row["rule"])]
    if not chosen:
        raise ErrataError(f"There is no rule named {args.rule}. `errata rules` lists them.")
    if args.rule and args.format == "table":
        print("\n".join(f"{name:8} {value}" for name, value in chosen[0].items() if value))
    else:
        print_rows(
            chosen, args.format, ["rule", "group", "does", "example"] if args.format == "table" else None
        )
    return 0
