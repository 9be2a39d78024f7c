"""Check the settings, disk, log, schemas, models and judges, and say how to mend each fault.

It changes nothing. The exit status is 1 when a check fails; warnings leave it 0.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from errata.cli.context import open_home
from errata.cli.output import Row, add_format, print_rows
from errata.operations.doctor.diagnosis import Diagnosis, fail, ok
from errata.schemas.errors import ErrataError
from errata.schemas.printable import printable


def configure(parser: ArgumentParser) -> None:
    add_format(parser)


def run(args: Namespace) -> int:
    rows: list[Row] = []
    for check, diagnosis in _examine(args):
        rows.append({"check": check, **diagnosis._asdict()})
        if args.format == "table":  # as they come, and with cures whole, which a table's columns would cut
            print(printable(f"{diagnosis.status:8}{check:14}{diagnosis.found}"), flush=True)
            if diagnosis.cure:
                print(printable(f"{'':22}→ {diagnosis.cure}"))
    if args.format != "table":
        print_rows(rows, args.format)
    return int(any(row["status"] == "fail" for row in rows))


def _examine(args: Namespace) -> Iterator[tuple[str, Diagnosis]]:
    from errata.operations.doctor.examine import examine

    try:
        home = open_home(args)
    except ErrataError as error:
        yield "settings", fail(str(error), "Mend that, then run this again for the other checks.")
        return
    yield "settings", ok("Valid.")
    with home:
        yield from examine(home)
