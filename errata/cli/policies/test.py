"""Compile the policies and run their examples. The exit status is 1 if an example is wrong."""

from argparse import ArgumentParser, Namespace

from errata.cli.context import settings_of
from errata.cli.output import add_format, print_rows, say
from errata.schemas.errors import ErrataError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these policies")
    add_format(parser)


def run(args: Namespace) -> int:
    from errata.processors.policies.examples import outcome_of
    from errata.processors.policies.policy import Compiled
    from errata.processors.reviewers import check_policies

    settings = settings_of(args)
    if not settings.policies:
        raise ErrataError(
            "The settings have no `policies`. Write one in errata.yml, or name a file with --config."
        )
    names = [policy.name for policy in settings.policies]
    if unknown := set(args.names) - set(names):
        raise ErrataError(f"No policy is named {min(unknown)}. There are: {', '.join(names)}.")
    check_policies(settings)
    chosen = [Compiled(policy) for policy in settings.policies if policy.name in (args.names or names)]
    rows = []
    for compiled in chosen:
        for number, example in enumerate(compiled.policy.examples, 1):
            got, why = outcome_of(compiled, example)
            about = {"policy": compiled.policy.name, "example": example.name or f"number {number}"}
            result = "ok" if got == example.expect else "WRONG"
            rows.append(about | {"result": result, "expected": example.expect, "got": got, "why": why})
    if rows or args.format != "table":
        print_rows(rows, args.format)
    wrong = sum(row["result"] != "ok" for row in rows)
    say(f"Policies that compile: {len(chosen)}. Examples: {len(rows) - wrong} ok, {wrong} wrong.")
    if bare := [each.policy.name for each in chosen if not each.policy.examples]:
        say(f"Without examples: {', '.join(bare)}.")
    return 1 if wrong else 0
