"""Check the settings, disk, log, schemas, models and judges, and say how to mend each fault.

It changes nothing. The exit status is 1 when a check fails; warnings leave it 0.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from errata.cli.context import open_home
from errata.cli.output import Row, add_format, print_rows, printable
from errata.doctor.finding import Finding, fail, ok
from errata.schemas.errors import ErrataError


def configure(parser: ArgumentParser) -> None:
    add_format(parser)


def run(args: Namespace) -> int:
    rows: list[Row] = []
    for check, finding in _examine(args):
        rows.append({"check": check, **finding._asdict()})
        if args.format == "table":  # as they come, and with cures whole, which a table's columns would cut
            print(printable(f"{finding.status:8}{check:14}{finding.found}"), flush=True)
            if finding.cure:
                print(printable(f"{'':22}→ {finding.cure}"))
    if args.format != "table":
        print_rows(rows, args.format)
    return int(any(row["status"] == "fail" for row in rows))


def _examine(args: Namespace) -> Iterator[tuple[str, Finding]]:
    from errata.doctor.examine import examine

    try:
        home = open_home(args)
    except ErrataError as error:
        yield "settings", fail(str(error), "Mend that, then run this again for the other checks.")
        return
    yield "settings", ok("Valid.")
    with home:
        yield from examine(home)
