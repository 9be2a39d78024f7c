"""Events from files, each row that isn't one as a dead letter."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby
from pathlib import Path

from errata.files.rows import Row, read_rows
from errata.schemas.clock import Clock, system_clock
from errata.schemas.errors import BadMessage
from errata.schemas.events.actions import Action, Feedback
from errata.schemas.events.delivery import DeadLetter
from errata.schemas.intake import Intake
from errata.schemas.jsons import digest
from errata.schemas.settings import Settings
from errata.streams.dead_letters import dead_letter


def read_events(
    paths: Iterable[Path], settings: Settings, clock: Clock = system_clock, *, redact: bool = True
) -> Iterator[Action | Feedback | DeadLetter]:
    return events_of(read_rows(paths), settings, clock, redact=redact)


def events_of(
    rows: Iterable[Row], settings: Settings, clock: Clock = system_clock, *, redact: bool = True
) -> Iterator[Action | Feedback | DeadLetter]:
    intake = Intake(settings)
    for _, rows_of_file in groupby(rows, key=lambda row: row.source):
        occurrences: Counter[str] = Counter()
        for row in rows_of_file:
            try:
                if row.problem:
                    raise BadMessage(row.problem)
                yield intake.event(
                    row.value,
                    origin="import",
                    now=clock(),
                    redact=redact,
                    new_id=partial(_id_of, row, occurrences),
                )
            except BadMessage as error:
                yield dead_letter(
                    row.raw,
                    intake.redactor,
                    source=row.source,
                    position=row.line,
                    reason=str(error),
                    time=clock(),
                    origin="import",
                )


def _id_of(row: Row, occurrences: Counter[str]) -> str:
    """A second import gives the same ids, and identical retries within a file stay apart."""
    content = digest(row.value, size_bytes=10)
    occurrences[content] += 1
    return f"{content}-{occurrences[content]}"
