"""Events from files, each row that isn't one as a dead letter."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from datetime import datetime
from functools import partial
from itertools import groupby, starmap
from pathlib import Path
from typing import Any

from errata.ingest.files.occurrences import Occurrences
from errata.ingest.files.rows import OWN_KEYS, Row, read_rows
from errata.schemas.clock import Clock, system_clock
from errata.schemas.errors import BadMessage
from errata.schemas.events.delivery import DeadLetter
from errata.schemas.intake import Intake, Reported, is_outcome, with_plain_success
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

    def event_of(row: Row, now: datetime, new_id: Callable[[], str]) -> Reported | DeadLetter:
        try:
            if row.problem:
                raise BadMessage(row.problem)
            value = _with_its_agent(row.value, agents_of) if agents_of else row.value
            return intake.event(value, origin="import", now=now, redact=redact, new_id=new_id)
        except BadMessage as error:
            reason = _NOT_AN_ACTION if _is_foreign(row) else str(error)
            place: dict[str, Any] = {"source": row.source, "position": row.line}
            return dead_letter(row.raw, intake.redactor, **place, reason=reason, time=now, origin="import")

    early = []  # outcomes whose sessions may be in a later file
    for _, rows_of_file in groupby(rows, key=lambda row: row.source):
        with closing(Occurrences()) as occurrences:
            for row in rows_of_file:
                if agents_of and _lacks_its_agent(row.value) and not agents_of(_session_in(row.value)):
                    early.append((row, clock(), partial(str, _id_of(row, occurrences))))
                else:
                    yield event_of(row, clock(), partial(_id_of, row, occurrences))
    yield from starmap(event_of, early)


def _lacks_its_agent(value: Any) -> bool:
    """A list of outcomes seldom repeats the agent's name."""
    return isinstance(value, dict) and not value.get("agent") and is_outcome(value)


def _session_in(outcome: Any) -> str:
    return str(outcome.get("outcome_of") or outcome.get("session_id")).strip()


def _with_its_agent(value: Any, agents_of: AgentsOf) -> Any:
    if not _lacks_its_agent(value):
        return value
    agents = agents_of(session_id := _session_in(value))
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
    if isinstance(value, dict) and is_outcome(value):
        value = with_plain_success(value)
    return digest(value, size_bytes=10)
