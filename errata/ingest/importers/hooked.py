"""Knowing again, in a transcript, what hooks reported with no id: messages, and Gemini CLI's calls."""

from collections import Counter, OrderedDict
from functools import partial

from errata.processors.recent import recall
from errata.schemas.events.actions import Action
from errata.schemas.events.base import Event
from errata.schemas.jsons import digest
from errata.streams.store import Store

MAX_SESSIONS = 100

_GEMINI = "gemini-cli"
_HOOKED = ("claude-code", "codex", _GEMINI)
_AGENT = "agent "


class HookedActions:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._unmatched: OrderedDict[str, Counter[str]] = OrderedDict()
        self._matched: set[str] = set()

    def __contains__(self, event: Event) -> bool:
        """Each reported action stands for one imported action, since an agent may say "Done." twice."""
        if not (isinstance(event, Action) and event.session_id and (gist := _gist_of(event))):
            return False
        unmatched = recall(self._unmatched, event.session_key, partial(self._of, event), MAX_SESSIONS)
        if unmatched[gist] and event.id not in self._matched and not self._store.get(event.id):
            unmatched[gist] -= 1
            self._matched.add(event.id)
        elif event.agent == _GEMINI and gist.startswith(_AGENT):  # its hook joins all of a turn's replies
            words = gist.removeprefix(_AGENT)
            return any(told.startswith(_AGENT) and words in told for told in unmatched)
        return event.id in self._matched

    def _of(self, imported: Action) -> Counter[str]:
        stored = self._store.scan(Action, session_id=imported.session_id, agent=imported.agent)
        return Counter({a.action_id: _gist_of(a) for _, a in stored if a.origin == "live"}.values())


def _gist_of(action: Action) -> str:
    """Who said or did what. 0.1.0 stored a prompt as a `message` with a `role`."""
    if action.agent not in _HOOKED or not isinstance(action.input, dict):
        return ""
    if action.action_type not in ("message", "user_message"):
        return digest([action.action_type, action.input]) if action.agent == _GEMINI else ""
    speaker = "user " if action.action_type == "user_message" or "role" in action.input else _AGENT
    return speaker + " ".join(str(action.input.get("text", "")).split())
