"""A made-up assistant that stores what a user says as memories, and sometimes embroiders it."""

from datetime import datetime, timedelta
from typing import Any

AGENT, USER = "note-keeper", "sam"

# For each day: (what the user said, how many days ago the agent dates it, a place that it names).
# The second note of each day is wrong: a date from vague words, a wrong day, or an invented place.
NOTES = (
    (
        ("I took the bike to the repair shop yesterday", 1, None),
        ("I renewed the car insurance a while ago", 12, None),
    ),
    (
        ("I booked a table in Porto today", 0, "Porto"),
        ("I ordered new glasses yesterday", 1, "Brightsight Opticians"),
    ),
    (
        ("I finished the tax form two days ago", 2, None),
        ("I called the plumber yesterday", 3, None),
    ),
)


def memories(midnight: datetime, day_number: int) -> list[dict[str, Any]]:
    """The day's notes, as actions."""
    notes = NOTES[day_number] if day_number < len(NOTES) else ()
    return [_memory(midnight, index, *note) for index, note in enumerate(notes)]


def is_wrong(action_id: str) -> bool:
    return action_id.startswith("note-") and action_id.endswith("-1")


def _memory(midnight: datetime, index: int, text: str, days_ago: int, place: str | None) -> dict[str, Any]:
    entities = [{"type": "person", "value": "I", "resolved_value": USER, "confidence": 0.95}]
    if place:
        entities.append({"type": "location", "value": place, "resolved_value": place})
    return {
        "action_id": f"note-{midnight:%m%d}-{index}",
        "timestamp": (midnight + timedelta(hours=18, minutes=index)).isoformat(),
        "agent": AGENT,
        "session_id": f"chat-{midnight:%m%d}",
        "action_type": "memory_write",
        "input": {"text": text, "user": USER, "persona": "personal"},
        "output": {
            "content": text,
            "summary": text,
            "entities": entities,
            "resolved_date": f"{midnight - timedelta(days=days_ago):%Y-%m-%d}",
            "persona": "personal",
            "category": "event",
            "quality_score": 4,
            "confidence": 0.85,
            "verified": False,
        },
    }
