"""Files in, events out, with no log between."""

import json
from datetime import UTC, datetime
from pathlib import Path

from errata.ingest.files.events import read_events
from errata.schemas.events.actions import Action
from errata.schemas.events.delivery import DeadLetter
from errata.schemas.settings import Settings

NOW = datetime(2026, 2, 1, tzinfo=UTC)


def lines(items):
    return "".join(json.dumps(item) + "\n" for item in items)


def events_in(content, name="file", **settings):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_events([Path(name)], Settings(**settings), lambda: NOW))


def actions_in(items):
    """Each action once, completed if it ever was."""
    events = events_in(lines(items))
    assert not reasons(events)
    by_phase = sorted((e for e in events if type(e) is Action), key=lambda a: a.phase == "completed")
    latest = {action.action_id: action for action in by_phase}
    return [latest[action_id] for action_id in dict.fromkeys(event.action_id for event in events)]


def reasons(events):
    return [f"{event.position}: {event.reason}" for event in events if type(event) is DeadLetter]
