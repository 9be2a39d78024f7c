"""The dead letters that still wait, and sending one again once it is mended."""

from itertools import count
from typing import Any

from errata.ingest.files.events import content_id
from errata.ingest.mended import imported_twin
from errata.ingest.reception import live_id
from errata.schemas.errors import BadMessage
from errata.schemas.events.actions import Action, Feedback
from errata.schemas.events.delivery import DeadLetter, DeadLetterClosed
from errata.schemas.intake import Intake
from errata.streams.home import Home
from errata.streams.lookups import count_unclosed, unclosed_ids

_CLOSED = ":closed"
"""Ends the id of the event that closes a letter, so that the store's index finds the open ones."""


def count_open(home: Home) -> int:
    return count_unclosed(home.store, DeadLetter, _CLOSED)


def open_letters(home: Home, limit: int, offset: int = 0) -> list[DeadLetter]:
    """Newest first."""
    found = map(home.store.get, unclosed_ids(home.store, DeadLetter, _CLOSED, limit, offset))
    return [letter for letter in found if isinstance(letter, DeadLetter)]


def retry(home: Home, letter_id: str, row: Any, *, author: str) -> str | None:
    """Take in the mended row, and return its action's id, if it has one. Imported history stays history."""
    letter = open_letter(home, letter_id)
    own_id = _own_id(home, letter, row) if isinstance(row, dict) else letter.id
    event = Intake(home.settings).event(row, origin=letter.origin, now=letter.time, new_id=lambda: own_id)
    if isinstance(event, Action) and (twin := imported_twin(home.store, event, letter)):
        event = twin
    action_id = event.action_id if isinstance(event, Action | Feedback) else None
    known = home.store.get(event.id)
    if known is not None and known != event and action_id != own_id:  # which is the same row, sent before
        raise BadMessage(f"The log already has {action_id or 'it'}. Give this one another id, or dismiss it.")
    home.append([event])  # first, so that a crash leaves the letter open and loses nothing
    _close(home, letter, author, action_id)
    return action_id


def _own_id(home: Home, letter: DeadLetter, row: dict[str, Any]) -> str:
    """The id that the mended row gets at its own door, so that sending it there too stores it once."""
    if letter.origin != "import":
        return live_id(row, letter.id)
    ids = (f"{content_id(row)}-{number}" for number in count(1))
    return next(each for each in ids if not home.store.events(DeadLetterClosed, action_id=each))


def dismiss(home: Home, letter_id: str, *, author: str) -> None:
    _close(home, open_letter(home, letter_id), author, None)


def open_letter(home: Home, letter_id: str) -> DeadLetter:
    letter, closed = home.store.get(letter_id), home.store.get(letter_id + _CLOSED)
    if not isinstance(letter, DeadLetter):
        raise BadMessage("There is no such dead letter. It may have been pruned.")
    if isinstance(closed, DeadLetterClosed):
        raise BadMessage(f"{closed.author} has already dealt with this dead letter.")
    return letter


def _close(home: Home, letter: DeadLetter, author: str, action_id: str | None) -> None:
    closed = DeadLetterClosed(
        id=letter.id + _CLOSED, time=home.clock(), cause=letter.id, author=author, action_id=action_id
    )
    home.append([closed])
