"""Events from files, each row that isn't one as a dead letter."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import groupby
from pathlib import Path

from errata.ingest.files.occurrences import Occurrences
from errata.ingest.files.rows import OWN_KEYS, Row, read_rows
from errata.schemas.clock import Clock, system_clock
from errata.schemas.errors import BadMessage
from errata.schemas.events.actions import Action, Feedback
from errata.schemas.events.delivery import DeadLetter
from errata.schemas.intake import Intake
from errata.schemas.jsons import digest
from errata.schemas.settings import Settings
from errata.streams.dead_letters import dead_letter

_NOT_AN_ACTION = "not an action (which has agent and action_type), nor a log of a known format"


def read_events(
    paths: Iterable[Path],
    settings: Settings,
    clock: Clock = system_clock,
    *,
    redact: bool = True,
    on_passed_over: Callable[[Path], None] = lambda path: None,
) -> Iterator[Action | Feedback | DeadLetter]:
    keys = ("action_type", "feedback_on")
    rows = read_rows(paths, settings.limits, keys=keys, on_passed_over=on_passed_over)
    return events_of(rows, settings, clock, redact=redact)


def events_of(
    rows: Iterable[Row], settings: Settings, clock: Clock = system_clock, *, redact: bool = True
) -> Iterator[Action | Feedback | DeadLetter]:
    intake = Intake(settings)
    for _, rows_of_file in groupby(rows, key=lambda row: row.source):
        with closing(Occurrences()) as occurrences:
            for row in rows_of_file:
                try:
                    if row.problem:
                        raise BadMessage(row.problem)
                    new_id = partial(_id_of, row, occurrences)
                    yield intake.event(row.value, origin="import", now=clock(), redact=redact, new_id=new_id)
                except BadMessage as error:
                    reason = _NOT_AN_ACTION if _is_foreign(row) else str(error)
                    yield dead_letter(
                        row.raw,
                        intake.redactor,
                        source=row.source,
                        position=row.line,
                        reason=reason,
                        time=clock(),
                        origin="import",
                    )


def _is_foreign(row: Row) -> bool:
    return isinstance(row.value, dict) and row.value.keys().isdisjoint(("agent", *OWN_KEYS))


def _id_of(row: Row, occurrences: Occurrences) -> str:
    """A second import gives the same ids, and identical retries within a file stay apart."""
    content = digest(row.value, size_bytes=10)
    return f"{content}-{occurrences.count(content)}"
