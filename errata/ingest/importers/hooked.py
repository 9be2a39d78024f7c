"""Knowing again, in a transcript, the messages that hooks reported. Unlike calls, those came with no id."""

from collections import Counter, OrderedDict
from functools import partial

from errata.ingest.importers.claude_code_hooks import AGENT
from errata.processors.recent import recall
from errata.schemas.events.actions import Action
from errata.schemas.events.base import Event
from errata.streams.store import Store

MAX_SESSIONS = 100


class HookedReplies:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._unmatched: OrderedDict[str, Counter[str]] = OrderedDict()
        self._matched: set[str] = set()

    def __contains__(self, event: Event) -> bool:
        """Each reported reply stands for one imported reply, since an agent may say "Done." twice."""
        if not (isinstance(event, Action) and event.session_id and (text := _reply_in(event))):
            return False
        unmatched = recall(
            self._unmatched, event.session_id, partial(self._of, event.session_id), MAX_SESSIONS
        )
        if unmatched[text] and event.id not in self._matched and not self._store.get(event.id):
            unmatched[text] -= 1
            self._matched.add(event.id)
        return event.id in self._matched

    def _of(self, session_id: str) -> Counter[str]:
        stored = self._store.scan(Action, session_id=session_id, agent=AGENT)
        return Counter(_reply_in(action) for _, action in stored if action.origin == "live")


def _reply_in(action: Action) -> str:
    """Who said what. 0.1.0 stored a prompt as a `message` with a `role`."""
    is_message = action.agent == AGENT and action.action_type in ("message", "user_message")
    if not (is_message and isinstance(action.input, dict)):
        return ""
    speaker = "user" if action.action_type == "user_message" or "role" in action.input else "agent"
    return " ".join([speaker, *str(action.input.get("text", "")).split()])
