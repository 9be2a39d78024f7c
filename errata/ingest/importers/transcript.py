"""One session of a log, turned into rows as it is read."""

from collections import deque
from collections.abc import Iterator
from typing import Any

from errata.ingest.importers.calls import (
    MAX_TASK_CHARS,
    SUBAGENT_TAG,
    UNIQUE_ID_CHARS,
    Call,
    call_action_id,
    user_turn,
)
from errata.ingest.importers.tools import Effect, closing_in, effects_of, hashed_effects_of
from errata.schemas.answers import is_sent_back
from errata.schemas.jsons import digest
from errata.schemas.loose_json import Record, present, shortened
from errata.schemas.usage import add_usage

HELD_ACTIONS = 200
"""Actions wait this long for their result and their tokens, so that they leave in the order made."""
MAX_WAITING_CALLS = 1_000
MAX_SHORT_IDS = 100_000
MAX_THOUGHTS = 20
MAX_THOUGHT_CHARS = 8_000


class Transcript:
    """A format tells it what happened, in order, and keeps `time`, `model`, `version` and `cwd` current.

    An action with no id of its own is named by a hash of the session up to it. So a log that has
    grown, or a request that repeats the conversation, gives the same ids again. The user's turns and
    closing messages are named beside that hash, so the ids of data that is already stored stay.
    """

    def __init__(self, agent: str, session_id: str = "", *, is_subagent: bool = False) -> None:
        self.agent, self.session_id, self.is_subagent = agent, session_id, is_subagent
        self.time: Any = None
        self.tags: list[str] = []
        self.total: Record = {}
        """The tokens and cost charged so far."""
        self.model = self.version = self.cwd = self._task = ""
        self._history = digest([agent, session_id])
        self._prompts: list[str] = []
        self._thoughts: list[str] = []
        self._context: Record = {}
        self._held: deque[Call] = deque()
        self._latest: Call | None = None
        self._turns: deque[Call] = deque(maxlen=HELD_ACTIONS)
        """The user's latest, which may need the session's id and a time from the action that follows."""
        self._turn_id = ""
        self._is_interrupted = False
        self._waiting: dict[str, Call] = {}
        self._short_ids: set[str] = set()
        self._charged: tuple[str, Call, Record] | None = None
        """The latest reply, the action that bears its tokens, and what that bore before."""

    def beside(self, session_id: str, *, is_subagent: bool) -> "Transcript":
        """Another session of the same log. The actions of both leave in the one order in which they came."""
        other = Transcript(self.agent, session_id, is_subagent=is_subagent)
        other._held = self._held
        return other

    def told(self, text: str, action_id: str = "", *, by_person: bool = True) -> None:
        """The task is the user's first words and the latest, since "yes, go on" alone says little."""
        if text.strip() and not is_sent_back(text):
            self._history = digest([self._history, text], size_bytes=12)
            self._prompts = [*self._prompts[:1], *self._prompts[1:][-2:], text.strip()]
            share = MAX_TASK_CHARS // len(self._prompts)
            self._task = "\n\n".join(shortened(prompt, share) for prompt in self._prompts)
            if by_person:
                self.heard(text, action_id)

    def heard(self, text: str, action_id: str = "", *, interrupted: bool = False) -> None:
        """A person's turn that leaves the task as it is. One interruption is often logged twice."""
        if self.is_subagent or not (text.strip() or (interrupted and not self._is_interrupted)):
            return
        self._is_interrupted = interrupted
        fields = {"action_id": action_id, "timestamp": self.time, "agent": self.agent, "tags": self.tags}
        fields["context"] = present({"task": self._task, "cwd": self.cwd})
        self._turns.append(Call([user_turn(text.strip(), interrupted=interrupted)], fields))

    def thought(self, text: str) -> None:
        if text.strip() and len(self._thoughts) < MAX_THOUGHTS:
            self._thoughts.append(shortened(text.strip(), MAX_THOUGHT_CHARS))

    def said(self, text: str, action_id: str = "") -> None:
        if text.strip():
            self.acted([("message", {"text": text})], action_id=action_id).finish(None)

    def closed(self, text: str) -> None:
        """A closing message that comes with no call of its own."""
        if self._latest:
            self._latest.closing = text

    def called(
        self, call_id: str, tool: str, arguments: Any, *, trust_id: bool = False, known_as: str = ""
    ) -> Call:
        """`trust_id` is for formats that keep the provider's call ids, which hooks give too.

        `known_as` is the usual name of a tool whose own, such as `view`, says too little out of its agent.
        """
        tool, action_id = tool or "unknown", self._id_of(call_id) if trust_id else ""
        self._history = digest([self._history, call_id], size_bytes=12)
        call = self.acted(hashed_effects_of(tool, arguments), tool=tool, action_id=action_id)
        call.effects = effects_of(known_as or tool, arguments)
        call.closing = closing_in(tool, arguments)
        self._waiting[call_id or self._history] = call
        if len(self._waiting) > MAX_WAITING_CALLS:
            del self._waiting[next(iter(self._waiting))]
        return call

    def acted(self, effects: list[Effect], *, tool: str = "", action_id: str = "") -> Call:
        self._history = digest([self._history, effects, self.time], size_bytes=12)
        self.session_id = self.session_id or self._history
        self._hold_turns()
        self._turn_id, self._is_interrupted = self._history, False
        fields = {"action_id": action_id or self._history, "timestamp": self.time, "tool": tool}
        fields |= {"agent": self.agent, "session_id": self.session_id, "context": self._new_context()}
        fields |= {"model": self.model, "version": self.version, "reasoning_trace": self._thoughts}
        fields["tags"] = [*self.tags, SUBAGENT_TAG] if self.is_subagent else self.tags
        self._thoughts = []
        self._latest = Call(effects, fields)
        self._held.append(self._latest)
        return self._latest

    def answered(self, call_id: str) -> Call | None:
        """The call that a result belongs to, for the format to finish. With no id, the oldest."""
        call = self._waiting.pop(call_id or next(iter(self._waiting), ""), None)
        if call and not any(call is held for held in reversed(self._held)):  # it left as proposed
            self._held.append(call)
        return call

    def spent(self, usage: Record, reply_id: str = "") -> None:
        """Charge the latest action. Another count for the same reply replaces the earlier one."""
        if not (usage and self._latest):
            return
        if not (reply_id and self._charged and self._charged[0] == reply_id):
            self._charged = reply_id, self._latest, self._latest.fields.get("usage", {})
        _, call, before = self._charged
        replaced = {name: -count for name, count in call.fields.get("usage", {}).items()}
        call.fields["usage"] = add_usage(before, usage)
        self.total = add_usage(self.total, add_usage(call.fields["usage"], replaced))

    def spent_in_all(self, total: Record) -> None:
        """Charge the latest action with what the counts so far fall short of the session's own total."""
        missing = {name: count - self.total.get(name, 0) for name, count in total.items()}
        self.spent({name: count for name, count in missing.items() if count > 0})

    def discard(self) -> None:
        """What was read so far is a copy of another session's, and gives no row."""
        self._held.clear()
        self._turns.clear()
        self._waiting.clear()
        self._context = {}

    def rows(self, *, keep: int = 0) -> Iterator[Record]:
        """A call still without its result leaves as proposed, and a later import completes it."""
        if not keep and self.session_id:
            self._hold_turns()
        while len(self._held) > keep:
            yield from self._held.popleft().rows()

    def _hold_turns(self) -> None:
        while self._turns:
            turn = self._turns.popleft()
            self._turn_id = digest([self.session_id, self._turn_id, turn.effects], size_bytes=12)
            named = {"action_id": self._turn_id, "session_id": self.session_id, "timestamp": self.time}
            turn.fields = named | present(turn.fields)
            turn.finish(None)
            self._held.append(turn)

    def _id_of(self, call_id: str) -> str:
        """A short id may come again, as `call_0` does behind some proxies. It names only its first call."""
        if len(call_id) < UNIQUE_ID_CHARS:
            is_spent = call_id in self._short_ids or len(self._short_ids) >= MAX_SHORT_IDS
            if is_spent or not (call_id and self.session_id):
                return ""
            self._short_ids.add(call_id)
        return call_action_id(self.session_id, call_id)

    def _new_context(self) -> Record:
        context = present({"task": self._task, "cwd": self.cwd})
        changed, self._context = context != self._context, context
        return context if changed else {}
