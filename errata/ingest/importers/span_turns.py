"""What the user and the agent said to each other, out of spans that only show what a model was sent."""

from collections.abc import Iterator
from datetime import datetime

from errata.ingest.importers.calls import Call, user_turn
from errata.ingest.importers.span_content import arguments_of, messages_of, prompt_of, reply_of
from errata.ingest.importers.spans import Span
from errata.ingest.importers.tools import Effect, closing_in
from errata.schemas.jsons import digest
from errata.schemas.loose_json import Record, decoded, present, string

_FED_BACK = ("Observation:", "Error:", "Call id:", "Calling tools:", "<tool_response>", "{", "[")


class Dialogue:
    """One trace's. Its spans may come in several requests, so ids depend on the trace and the words alone.

    A trace's first prompt is the user's. A later one is too if it carries on that conversation; one that
    starts another was written by the program, for a subagent or a helper.
    """

    def __init__(self) -> None:
        self._opening = ""

    def around(self, span: Span, kind: str, call: Call) -> Iterator[Record]:
        """The span's own rows, after the user's turn that led to it and before its reply."""
        prompt, reply = _said_in(span, kind, call)
        if prompt and not self._opening:
            self._opening = prompt
            yield from _rows(call, f"{span.trace_id}-user", user_turn(prompt), span.start)
        elif prompt and prompt != self._opening and not prompt.startswith(_FED_BACK):
            earlier = [string(message.get("content")).strip() for message in messages_of(span, "input")]
            if self._opening in earlier:
                name = f"{span.trace_id}-{digest([len(earlier), prompt], size_bytes=8)}"
                yield from _rows(call, name, user_turn(prompt), span.start)
        yield from call.rows()
        if reply:
            name = f"{span.trace_id}-{digest(reply, size_bytes=8)}"
            yield from _rows(call, name, ("message", {"text": reply}), span.end)


def _said_in(span: Span, kind: str, call: Call) -> tuple[str, str]:
    prompt = reply = ""
    if kind == "tool":
        reply = closing_in(call.fields["tool"], arguments_of(span))
    elif kind == "llm_call":
        prompt, reply = prompt_of(span), reply_of(span)
    elif kind == "agent_run" and not span.parent_id:
        prompt = prompt_of(span) or _prose(span.attributes.get("input.value"))
    return prompt.strip(), reply.strip()


def _prose(value: object) -> str:
    """Not the state of a graph, nor a function's arguments."""
    return value if isinstance(value, str) and isinstance(decoded(value), str) else ""


def _rows(call: Call, action_id: str, effect: Effect, time: datetime | None) -> list[Record]:
    fields = {name: call.fields[name] for name in ("agent", "session_id", "trace_id", "user_id", "version")}
    fields |= {"action_id": action_id, "timestamp": time and time.isoformat()}
    if effect[0] == "user_message":
        fields["context"] = call.fields.get("context")
    return Call([effect], present(fields), {"phase": "completed"}).rows()
