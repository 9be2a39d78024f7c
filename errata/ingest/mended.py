"""Knowing a row again that was mended both in its file and in the console.

A row with no id gets one from the file's own words. Its dead letter has them redacted, or as JSON where the
file has cells, so the two ids can differ. The actions that they become are the same.
"""

import re
from collections import Counter
from datetime import timedelta

from errata.schemas.events.actions import Action
from errata.schemas.events.base import Event
from errata.schemas.events.delivery import DeadLetter, DeadLetterClosed
from errata.schemas.jsons import digest
from errata.streams.store import Store

_MADE_FROM_CONTENT = re.compile(r"[0-9a-f]{20}-[0-9]+")


class MendedActions:
    """Those of files' rows that the console has sent."""

    def __init__(self, store: Store) -> None:
        self._unmatched: Counter[str] = Counter()
        for closed in store.events(DeadLetterClosed):
            action = store.action(closed.action_id) if closed.action_id else None
            if action and _has_no_own_id(action):
                letter = store.get(closed.cause or "")
                self._unmatched[_gist(action, is_dated=not letter or letter.time != action.time)] += 1

    def __contains__(self, event: Event) -> bool:
        """Each stands for one row, since a file may have the same row twice."""
        if not (self._unmatched and isinstance(event, Action) and _has_no_own_id(event)):
            return False
        for gist in (_gist(event, is_dated=True), _gist(event, is_dated=False)):
            if self._unmatched[gist]:
                self._unmatched[gist] -= 1
                return True
        return False


def imported_twin(store: Store, mended: Action, letter: DeadLetter) -> Action | None:
    """What the file's row became, if that was mended first and no other letter has been closed with it."""
    if not _has_no_own_id(mended):
        return None
    is_dated = mended.time != letter.time
    gist, before = _gist(mended, is_dated=is_dated), mended.time + timedelta(microseconds=1)
    for _, action in store.scan(
        Action, agent=mended.agent, since=mended.time, before=before if is_dated else None
    ):
        is_same = _has_no_own_id(action) and _gist(action, is_dated=is_dated) == gist
        if is_same and not store.events(DeadLetterClosed, action_id=action.action_id):
            return action
    return None


def _has_no_own_id(action: Action) -> bool:
    return action.origin == "import" and bool(_MADE_FROM_CONTENT.fullmatch(action.action_id))


def _gist(action: Action, *, is_dated: bool) -> str:
    """A row with no timestamp has the time at which it was read."""
    unsaid = {"id", "action_id", "utc_offset_minutes", *(() if is_dated else ("time",))}
    return digest(action.model_dump(mode="json", exclude=unsaid))
