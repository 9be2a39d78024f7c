"""A new kind of event with text fails here, until forgetting reaches it or it is shown to hold no user's."""

from datetime import date, datetime
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

import pytest
from pydantic import AwareDatetime, BaseModel

from errata.forgetting.erasing import forget
from errata.forgetting.subject import Subject, texts_in
from errata.schemas.events import event_kinds
from tests.support.builders import NOON, action
from tests.support.traces import traces

WORD = "quokka"
NAMES = {"id", "cause", "made_by", "agent", "action_type", "rule", "judge", "author"}
"""Of agents, rules and staff."""

NO_USERS_TEXT = {
    "Attribution": {"key", "owned"},
    "Checkpoint": {"state", "topic_id"},  # written anew at each Forget
    "DailyAggregate": {"counts"},
    "Erasure": {"key", "subject", "agents", "names"},
    "Forget": {"actions", "sessions"},
    "Resume": {"halt_id"},
    "Sensitivity": {"restored_by"},
    "Undelivered": {"webhook", "notice_id", "notice_type", "reason"},
    "WaiverEnded": {"waiver_id"},
}
"""Each field that could hold text, and holds only hashes, names or Errata's own words."""

OWN_WORDS = {"JudgeRecord": {"reason"}, "DailySummary": {"rules"}}
LINKS = {"action_id": f"{WORD}-1", "last_action_id": f"{WORD}-1", "session_id": f"{WORD}-s", "user_id": WORD}


def filled(annotation, name, skipped=()):
    """A value with the word in every text."""
    inner = [each for each in get_args(annotation) if each is not type(None)]
    origin = get_origin(annotation)
    if name in NAMES or name in skipped:
        return ["x"] if origin is list else "x"
    if origin is Literal:
        return inner[0]
    if origin in (Union, UnionType):
        return filled(inner[0], name, skipped)
    if origin is list:
        return [filled(inner[0], "action_id" if name == "evidence" else name, skipped)]
    if origin is dict:
        return {WORD: filled(inner[1], name, skipped)}
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = annotation.model_fields.items()
        return annotation(**{each: filled(field.annotation, each, skipped) for each, field in fields})
    plain = {bytes: WORD.encode(), int: 1, float: 0.5, bool: False, date: NOON.date(), Any: {"text": WORD}}
    return (plain | {str: LINKS.get(name, WORD), datetime: NOON, AwareDatetime: NOON})[annotation]


def planted(kind):
    event = filled(kind, "", OWN_WORDS.get(kind.__name__, ()))
    own = {"id": kind.__name__, "cause": None} | ({"overturned": []} if kind.__name__ == "Lesson" else {})
    return event.model_copy(update=own)


def fields_with_text(event):
    return {name for name, value in event if WORD in " ".join(texts_in(value))}


@pytest.mark.parametrize("name", NO_USERS_TEXT)
def test_a_kind_without_users_text_has_gained_no_field(name):
    assert fields_with_text(planted(event_kinds()[name])) == NO_USERS_TEXT[name]


@pytest.mark.parametrize("whom", [{"user": WORD}, {"session": f"{WORD}-s"}], ids=["user", "session"])
def test_every_other_kind_is_reached(home, whom):
    events = [planted(kind) for name, kind in event_kinds().items() if name not in NO_USERS_TEXT]
    events = [event for event in events if fields_with_text(event)]
    if "session" in whom:  # these know a session only by an id that holds its name
        events = [type(e).model_validate(_renamed(e.model_dump())) for e in events]
    home.append([action("first", agent="x", user_id=WORD, session_id=f"{WORD}-s"), *events])
    assert {f"log.sqlite: {type(event).__name__}" for event in events} <= traces(home, WORD)
    forget(home, Subject.of(**whom), author="kim")
    assert traces(home, WORD) == set()


def _renamed(value):
    if isinstance(value, dict | list):
        return (
            {k: _renamed(v) for k, v in value.items()}
            if isinstance(value, dict)
            else list(map(_renamed, value))
        )
    return {f"{WORD}-1": f"{WORD}-s:1", WORD.encode(): f"{WORD}-s".encode()}.get(value, value)
