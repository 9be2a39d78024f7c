"""Whether the log is as it was sealed."""

from collections.abc import Iterator

from errata.operations.doctor.diagnosis import Diagnosis, fail, ok
from errata.streams.home import Home
from errata.streams.seals.check import check


def check_seals(home: Home) -> Iterator[Diagnosis]:
    if (
        home.on_kafka
        and not any(home.folder.glob("mirror-*.sqlite"))
        and not any(home.folder.glob("seals-*"))
    ):
        yield ok("Only the home has seals, and this folder has none.")  # a check would build a mirror
    elif (report := check(home)).breaks:
        found = f"Breaks in the chain: {report.breaks:,}. {report.listed[0]}"
        yield fail(found, "`errata seal --check` lists them, and says what to do.")
    else:
        yield ok(
            report.summary() + ("" if report.head.number else " `errata serve`, `run` and `seal` do it.")
        )
