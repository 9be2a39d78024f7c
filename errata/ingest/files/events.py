"""Events from files, each row that isn't one as a dead letter."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from errata.ingest.files.occurrences import Occurrences
from errata.ingest.files.rows import OWN_KEYS, Row, read_rows
from errata.schemas.clock import Clock, system_clock
from errata.schemas.errors import BadMessage
from errata.schemas.events.delivery import DeadLetter
from errata.schemas.intake import Intake, Reported, is_outcome
from errata.schemas.jsons import digest
from errata.schemas.settings import Settings
from errata.streams.dead_letters import dead_letter

_NOT_AN_ACTION = "not an action (which has agent and action_type), nor a log of a known format"

AgentsOf = Callable[[str], set[str]]
"""The agents that have acted in a session."""


def read_events(
    paths: Iterable[Path],
    settings: Settings,
    clock: Clock = system_clock,
    *,
    redact: bool = True,
    agents_of: AgentsOf | None = None,
    on_passed_over: Callable[[Path], None] = lambda path: None,
    on_empty: Callable[[Path], None] = lambda path: None,
) -> Iterator[Reported | DeadLetter]:
    keys = ("action_type", "feedback_on", "outcome_of")
    rows = read_rows(paths, settings.limits, keys=keys, on_passed_over=on_passed_over, on_empty=on_empty)
    return events_of(rows, settings, clock, redact=redact, agents_of=agents_of)


def events_of(
    rows: Iterable[Row],
    settings: Settings,
    clock: Clock = system_clock,
    *,
    redact: bool = True,
    agents_of: AgentsOf | None = None,
) -> Iterator[Reported | DeadLetter]:
    intake = Intake(settings)
    for _, rows_of_file in groupby(rows, key=lambda row: row.source):
        with closing(Occurrences()) as occurrences:
            for row in rows_of_file:
                try:
                    if row.problem:
                        raise BadMessage(row.problem)
                    new_id = partial(_id_of, row, occurrences)
                    value = _with_its_agent(row.value, agents_of) if agents_of else row.value
                    yield intake.event(value, origin="import", now=clock(), redact=redact, new_id=new_id)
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


def _with_its_agent(value: Any, agents_of: AgentsOf) -> Any:
    """A list of outcomes seldom repeats the agent's name."""
    if not isinstance(value, dict) or value.get("agent") or not is_outcome(value):
        return value
    session_id = str(value.get("outcome_of") or value.get("session_id")).strip()
    agents = agents_of(session_id)
    if len(agents) != 1:
        why = f"{len(agents)} agents have acted in" if agents else "there is no session"
        raise BadMessage(f"agent: it is missing, and {why} {session_id[:80]}")
    return value | {"agent": agents.pop()}


def _is_foreign(row: Row) -> bool:
    value = row.value
    return isinstance(value, dict) and value.keys().isdisjoint(("agent", *OWN_KEYS)) and not is_outcome(value)


def _id_of(row: Row, occurrences: Occurrences) -> str:
    """A second import gives the same ids, and identical retries within a file stay apart."""
    content = content_id(row.value)
    return f"{content}-{occurrences.count(content)}"


def content_id(value: object) -> str:
    """The id of a row that has none is this, a hyphen, and its number among the file's identical rows."""
    return digest(value, size_bytes=10)
