"""Adding actions to their transcripts, and showing an action with what came before it."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import orjson

from errata.processors.effects.reading import is_read
from errata.processors.recent import remember
from errata.processors.sessions import identifiers
from errata.processors.sessions.errands import only_looks
from errata.processors.sessions.transcript import (
    MAX_CALLS,
    MAX_PROPOSED,
    MAX_SAID,
    MAX_SESSION_BYTES,
    Call,
    Said,
    Transcript,
    Transcripts,
    key_of,
)
from errata.schemas.errors import BadMessage
from errata.schemas.events.actions import Action
from errata.schemas.jsons import dump_json
from errata.schemas.limits import plain_json
from errata.schemas.redaction import Redactor

MAX_NESTING = 64
MAX_PARTS = 100
MAX_CUT_TOOLS = 200
_CALL_BYTES = 150
_CODING = ("shell", "file_write", "file_edit", "file_read")
_FREE_TEXT = ("input", "output", "error", "context", "reasoning_trace", "user_id", "tags")

Only = frozenset[str] | None
"""Some names, or None for all."""


@dataclass(frozen=True)
class Reading:
    """How much of a session a rule can see. By default, all of it."""

    said: bool = True
    tools: Only = None
    args: Only = None
    result: Only = None

    def reads(self, tool: str) -> bool:
        return self.tools is None or tool in self.tools


def is_call(action: Action) -> bool:
    return bool(action.tool) or is_read(action)


def is_users(action: Action) -> bool:
    role = action.input.get("role") if isinstance(action.input, dict) else None
    return action.action_type == "user_message" or (action.action_type == "message" and role == "user")


def args_of(action: Action) -> Any:
    given = action.input
    if action.action_type == "tool_call" and isinstance(given, dict):
        given = _parsed(given.get("arguments"))
    return {} if given is None else given


def result_of(action: Action) -> Any:
    return _parsed(_text_in(action.output))


@dataclass
class Moment:
    """An action, as it is stored, in its session."""

    transcript: Transcript
    given: Action
    redact: Callable[[Action], Action]

    @cached_property
    def action(self) -> Action:
        return self.redact(self.given)

    @cached_property
    def calls(self) -> list[Call]:
        own, step = self.transcript.calls.get(self.given.action_id), self._step
        calls = self.transcript.calls.values()
        return [call for call in calls if call.step < step and call.status != "stopped" and call is not own]

    @cached_property
    def said(self) -> list[str]:
        return [said.text for said in self.transcript.said.values() if said.step < self._step]

    @property
    def _step(self) -> int:
        now, proposed = self.transcript.steps + 1, self.transcript.proposed
        return proposed.get(self.given.action_id, now) if self.given.phase == "completed" else now


class Scribe:
    """It keeps only what `readings` says that an agent's rules read.

    With no `redactor` it replays stored actions, which are redacted already.
    """

    def __init__(
        self,
        readings: Callable[[str], Sequence[Reading]] = lambda agent: (),
        redactor: Redactor | None = None,
        *,
        notes_identifiers: bool = True,
        enforces: bool = True,
    ) -> None:
        self._readings = lru_cache(maxsize=1024)(readings)
        self._fields = lru_cache(maxsize=4096)(self._fields_read)
        self._redactor = redactor
        self._notes_identifiers = notes_identifiers
        self._enforces = enforces
        self._last: tuple[Action, Action] | None = None

    def needs_the_past(self, action: Action) -> bool:
        return self._follows(action) and bool(
            action.action_type not in _CODING or self._readings(action.agent)
        )

    def has_use_for(self, transcript: Transcript, agent: str) -> bool:
        return transcript.identifiers is not None or bool(self._readings(agent))

    def moment(self, state: Transcripts, action: Action) -> Moment:
        return Moment(state.of(action), action, self._redacted)

    def record(self, state: Transcripts, action: Action, *, objected: bool = False) -> None:
        """A proposal and its completion count once, and so does an action that is sent twice."""
        key = key_of(action.agent, action.session_id, action.tags)
        # A classifier's answers add nothing that a policy could read, so they open no transcript.
        if key not in state.open and not (
            self._follows(action) and (_converses(action) or action.phase == "proposed")
        ):
            return
        transcript, readings = state.under(key), self._readings(action.agent)
        size_bytes = transcript.size_bytes
        stopped = action.was_held or (objected and self._would_not_run(action))
        if not self._notes_identifiers or action.action_type in _CODING:
            _know(transcript, None)  # whatever a program prints would have to be kept
        if action.session_key not in (key, *transcript.parts) and len(transcript.parts) < MAX_PARTS:
            transcript.parts.append(action.session_key)
        if self.has_use_for(transcript, action.agent):
            action = self._redacted(action)
            _note_identifiers(transcript, action, stopped)
        if readings:
            self._add(transcript, action, stopped, is_own=action.session_key == key)
        state.keep(key, transcript, transcript.size_bytes - size_bytes)

    def _follows(self, action: Action) -> bool:
        is_wanted = (self._notes_identifiers and _converses(action)) or self._readings(action.agent)
        return bool(action.session_id and is_wanted)

    def _would_not_run(self, action: Action) -> bool:
        was_reported = self._redactor is None and action.origin == "live" and action.phase == "completed"
        return self._enforces and action.output is None and action.error is None and not was_reported

    def _add(self, transcript: Transcript, action: Action, stopped: bool, *, is_own: bool) -> None:
        transcript.steps += 1
        if action.phase == "proposed":
            remember(transcript.proposed, action.action_id, transcript.steps, MAX_PROPOSED)
        if is_users(action):  # what a subagent is told comes from its parent
            if is_own and any(reading.said for reading in self._readings(action.agent)):
                _add_said(transcript, action)
        elif is_call(action) and (fields := self._fields(action.agent, action.tool or action.action_type)):
            _add_call(transcript, action, *fields, stopped)
        _make_room(transcript)

    def _fields_read(self, agent: str, tool: str) -> tuple[Only, Only] | None:
        readings = [reading for reading in self._readings(agent) if reading.reads(tool)]
        return (_union(r.args for r in readings), _union(r.result for r in readings)) if readings else None

    def _redacted(self, action: Action) -> Action:
        """Also turns a caller's own objects, such as tuples and dates, into the JSON that is stored."""
        if self._redactor is None:
            return action
        if self._last and self._last[0] is action:  # it is recorded just after its review
            return self._last[1]
        given = [{name: getattr(action, name) for name in _FREE_TEXT}, action.extra]
        data = orjson.dumps(given)
        parts = orjson.loads(data)
        fields, extra = map(self._redactor.value, parts) if self._redactor.may_change(data) else parts
        stored = action if [fields, extra] == given else action.model_copy(update=fields | {"extra": extra})
        self._last = action, stored
        return stored


def _converses(action: Action) -> bool:
    return action.action_type == "message" or is_users(action) or is_call(action)


def _add_said(transcript: Transcript, action: Action) -> None:
    if action.action_id not in transcript.said:
        text = _as_text(_text_in(action.input))
        said = transcript.said[action.action_id] = Said(transcript.steps, text)
        transcript.size_bytes += len(said.text)


def _add_call(transcript: Transcript, action: Action, args: Only, result: Only, stopped: bool) -> None:
    earlier, step = transcript.calls.get(action.action_id), transcript.steps
    if earlier and earlier.status == "ran":
        return
    if earlier:
        transcript.size_bytes -= earlier.size_bytes
        if action.phase == "completed":
            step, stopped = earlier.step, action.was_held or (stopped and earlier.status == "stopped")
        else:
            del transcript.calls[action.action_id]  # asked again, so it runs later than first proposed
    kept = _only(args_of(action), args), None if result == frozenset() else _only(result_of(action), result)
    call = transcript.calls[action.action_id] = Call(
        step,
        action.tool or action.action_type,
        action.action_type,
        *kept,
        failed=action.error is not None,
        status="stopped" if stopped else "ran" if action.phase == "completed" else "proposed",
        size_bytes=_CALL_BYTES + len(orjson.dumps(kept)),
    )
    transcript.size_bytes += call.size_bytes


def _make_room(transcript: Transcript) -> None:
    calls, said = transcript.calls, transcript.said
    if len(calls) > MAX_CALLS:
        _, oldest = calls.popitem(last=False)
        transcript.size_bytes -= oldest.size_bytes
        _mark_cut(transcript, transcript.cut_tools, oldest.tool)
    while transcript.size_bytes > MAX_SESSION_BYTES or len(said) > MAX_SAID:
        largest = max(calls.values(), key=lambda call: call.size_bytes, default=None)
        said_bytes = sum(len(each.text) for each in said.values())
        if largest and len(said) <= MAX_SAID and said_bytes < transcript.size_bytes / 2:
            transcript.size_bytes -= largest.size_bytes - _CALL_BYTES
            largest.args, largest.result, largest.size_bytes = None, None, _CALL_BYTES
            _mark_cut(transcript, transcript.emptied_tools, largest.tool)
        else:
            transcript.size_bytes -= said_bytes
            transcript.said_is_cut = True
            said.clear()


def _mark_cut(transcript: Transcript, tools: list[str], tool: str) -> None:
    if len(tools) >= MAX_CUT_TOOLS:
        transcript.lost = "the session's history was cut"
    elif tool not in tools:
        tools.append(tool)


def _note_identifiers(transcript: Transcript, action: Action, stopped: bool) -> None:
    if transcript.identifiers is None:
        return
    given = [action.context, action.user_id, action.session_id]
    words: list[str] = []
    if is_users(action):
        transcript.has_user, words = True, identifiers.typed_in(_as_text(action.input))
    elif is_call(action):
        _await(transcript, action, stopped)
        given.append(action.output if action.error is None else None)
        if action.error is not None:  # "there is no card 4421" gives the agent no such card
            own = identifiers.codes_in(_as_text(action.input))
            words = [w for w in identifiers.codes_in(_as_text([action.error, action.output])) if w not in own]
    elif action.action_type == "llm_call":
        given.append(action.input)
    elif action.action_type != "message":
        given += [action.input, action.output]
    text = " ".join(_as_text(part) for part in given if part is not None)
    is_whole = "characters cut …]" not in text and len(transcript.awaited) <= MAX_PROPOSED
    words += identifiers.codes_in(text.replace("\\n", " ").replace("\\t", " "))
    _know(transcript, identifiers.with_added(transcript.identifiers, words) if is_whole else None)


def _await(transcript: Transcript, action: Action, stopped: bool) -> None:
    if action.action_id in transcript.awaited:
        transcript.awaited.remove(action.action_id)
    is_open = action.output is None and action.error is None and not stopped
    if is_open and (action.phase == "proposed" or only_looks(action.tool or "")):
        transcript.awaited.append(action.action_id)


def _know(transcript: Transcript, known: str | None) -> None:
    transcript.size_bytes += len(known or " ") - len(transcript.identifiers or " ")
    transcript.identifiers = known


def _union(parts: Iterable[Only]) -> Only:
    names: frozenset[str] = frozenset()
    for part in parts:
        if part is None:
            return None
        names |= part
    return names


def _only(value: Any, names: Only) -> Any:
    if names is None:
        return value
    return {n: item for n, item in value.items() if n in names} if isinstance(value, dict) else type(value)()


def _text_in(value: Any) -> Any:
    return value["text"] if isinstance(value, dict) and "text" in value else value


def _as_text(value: Any) -> str:
    is_only_text = isinstance(value, dict) and value.keys() <= {"text", "role", "interrupted"}
    value = _text_in(value) if is_only_text else value
    return value if isinstance(value, str) else dump_json(value)


def _parsed(value: Any) -> Any:
    if isinstance(value, str):
        with suppress(orjson.JSONDecodeError, BadMessage):
            return plain_json(orjson.loads(value), MAX_NESTING)[0]
    return value
