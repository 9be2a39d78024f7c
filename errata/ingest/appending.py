"""Appending what was read from files."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from errata.ingest.endings import Endings
from errata.ingest.files.events import events_of, read_events
from errata.ingest.files.rows import Row
from errata.ingest.importers.hooked import HookedActions
from errata.ingest.mended import MendedActions
from errata.schemas.events.actions import Action
from errata.schemas.events.base import Event
from errata.schemas.events.delivery import DeadLetter
from errata.schemas.events.sessions import SessionEnd, SessionOutcome
from errata.schemas.progress import Progress, silent
from errata.streams.home import Home

BATCH_EVENTS = 5000
BATCH_S = 0.5
"""Large events are slow to read, so this bounds a batch's memory too."""

_NO_ROWS = (DeadLetter, SessionEnd)


@dataclass
class Ingested:
    added: int = 0
    known: int = 0
    rejected: int = 0
    forgotten: int = 0
    """Left out, since their user or session was forgotten."""
    passed_over: list[Path] = field(default_factory=list)
    """Files in a folder that hold no actions."""
    empty: list[Path] = field(default_factory=list)
    """Agents' logs with no turn in them."""
    unmatched: list[str] = field(default_factory=list)
    """Sessions, each with its agent, that were given an outcome and have no action yet."""


def ingest(
    home: Home,
    paths: Iterable[Path],
    progress: Progress = silent,
    on_rejected: Callable[[DeadLetter], None] = lambda letter: None,
) -> Ingested:
    passed_over: list[Path] = []
    empty: list[Path] = []
    endings = Endings(home.clock())

    def agents_of(session_id: str) -> set[str]:
        stored = {action.agent for _, action in home.store.scan(Action, session_id=session_id)}
        return stored or endings.agents_in(session_id) or home.store.erased().agents_in(session_id)

    events = read_events(
        paths,
        home.settings,
        home.clock,
        agents_of=agents_of,
        on_passed_over=passed_over.append,
        on_empty=empty.append,
    )
    judged: set[tuple[str, str]] = set()
    total = _append(home, _noting_outcomes(events, judged), endings, progress, on_rejected)
    return replace(total, passed_over=passed_over, empty=empty, unmatched=_without_actions(home, judged))


def _noting_outcomes(events: Iterable[Event], sessions: set[tuple[str, str]]) -> Iterator[Event]:
    for event in events:
        if type(event) is SessionOutcome:
            sessions.add((event.session_id, event.agent))
        yield event


def _without_actions(home: Home, sessions: set[tuple[str, str]]) -> list[str]:
    """An outcome may come before its session, but more often a name is misspelled."""
    if sessions:
        home.sync()
    return [
        f"{session_id} of {agent}"
        for session_id, agent in sorted(sessions)
        if not any(home.store.scan(Action, session_id=session_id, agent=agent))
        and agent not in home.store.erased().agents_in(session_id)
    ]


def ingest_rows(home: Home, values: Iterable[Any], source: str = "rows") -> Ingested:
    """As if the values were the lines of a file."""
    rows = (Row(source, line, value) for line, value in enumerate(values, 1))
    events = events_of(rows, home.settings, home.clock)
    return _append(home, events, Endings(home.clock()), silent, lambda letter: None)


def _append(
    home: Home,
    events: Iterable[Event],
    endings: Endings,
    progress: Progress,
    on_rejected: Callable[[DeadLetter], None],
) -> Ingested:
    home.sync(progress)
    total, hooked, mended = Ingested(), HookedActions(home.store), MendedActions(home.store)
    for batch in _batches(endings.after(_unforgotten(home, events, total))):
        appended = home.append([event for event in batch if event not in hooked and event not in mended])
        added = sum(type(event) not in _NO_ROWS for event in appended)
        letters = [event for event in batch if type(event) is DeadLetter]
        for letter in letters:
            on_rejected(letter)
        total.added += added
        total.rejected += len(letters)
        total.known += sum(type(event) not in _NO_ROWS for event in batch) - added
        progress("ingest", total.added + total.known + total.rejected, None)
    return total


def _unforgotten(home: Home, events: Iterable[Event], total: Ingested) -> Iterator[Event]:
    """Before the sessions' ends are made, which would name a forgotten session anew."""
    if not home.store.erased():
        yield from events
        return
    for batch in _batches(events):
        kept = home.store.erased().kept(batch)
        total.forgotten += len(batch) - len(kept)
        yield from kept


def _batches(events: Iterable[Event]) -> Iterator[list[Event]]:
    """As large as they may be, since a commit writes each index page that it touched, however little."""
    batch: list[Event] = []
    due = time.monotonic() + BATCH_S
    for event in events:
        batch.append(event)
        if len(batch) == BATCH_EVENTS or time.monotonic() >= due:
            yield batch
            batch, due = [], time.monotonic() + BATCH_S
    if batch:
        yield batch
