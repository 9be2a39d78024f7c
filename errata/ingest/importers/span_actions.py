"""GenAI and OpenInference spans as actions."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from errata.ingest.importers.calls import MAX_TASK_CHARS, Call
from errata.ingest.importers.span_adk import lend_messages
from errata.ingest.importers.span_content import arguments_of, kind_of, messages_of, result_of, usage_of
from errata.ingest.importers.span_outcomes import outcomes_in
from errata.ingest.importers.span_turns import Dialogue
from errata.ingest.importers.span_twins import merged
from errata.ingest.importers.spans import Span
from errata.ingest.importers.tools import Effect, effects_of
from errata.schemas.loose_json import Record, first, present, shortened, string, text_of

MAX_MESSAGES_CHARS = 200_000

_SESSION = (
    "gen_ai.conversation.id",
    "session.id",
    "gcp.vertex.agent.session_id",
    "ai.telemetry.metadata.sessionId",
)
_TOOL = ("gen_ai.tool.name", "tool.name", "traceloop.entity.name", "ai.toolCall.name")
_MODEL = ("gen_ai.response.model", "llm.model_name", "gen_ai.request.model", "ai.model.id")


@dataclass
class _Trace:
    """What only some of a trace's spans say."""

    agent: str = ""
    library: str = ""
    session_id: str = ""
    dialogue: Dialogue = field(default_factory=Dialogue)
    counted_below: set[str] = field(default_factory=set)
    """Model calls that wrap several others, which report the same tokens."""


def rows_of_spans(spans: Iterable[Span]) -> Iterator[Record]:
    """In order of their start. Spans about anything else, such as HTTP or SQL, give no row."""
    ordered = merged(sorted(spans, key=lambda span: span.start.timestamp() if span.start else 0))
    lend_messages(ordered)
    traces: dict[str, _Trace] = {}
    for span in ordered:
        trace = traces.setdefault(span.trace_id, _Trace())
        trace.agent = trace.agent or string(first(span.attributes, "gen_ai.agent.name", "agent.name"))
        trace.library = trace.library or span.scope.rpartition(".")[2]
        trace.session_id = trace.session_id or string(first(span.attributes, *_SESSION))
        if kind_of(span) == "llm_call" and usage_of(span):
            trace.counted_below.add(span.parent_id)
    for span in ordered:
        trace = traces[span.trace_id]
        if kind := kind_of(span):
            call = _call(span, kind, trace)
            yield from trace.dialogue.around(span, kind, call)
        yield from outcomes_in(span, *_place_of(span, trace))


def _call(span: Span, kind: str, trace: _Trace) -> Call:
    fields, text = _common_fields(span, trace), result_of(span)
    if kind == "tool":
        named = string(first(span.attributes, *_TOOL))
        fields["tool"] = named or span.name.removeprefix("execute_tool ") or "unknown"
        effects = effects_of(fields["tool"], arguments_of(span))
    else:
        asked, answered = messages_of(span, "input"), messages_of(span, "output")
        effects, text = [_effect(span, kind, asked)], text_of(answered) or text
        task = next((m.get("content") for m in reversed(asked) if m["role"] in ("user", "human")), None)
        fields["context"] = present({"task": shortened(task or "", MAX_TASK_CHARS)})
        if kind in ("llm_call", "embedding") and span.span_id not in trace.counted_below:
            fields["usage"] = usage_of(span)
    call = Call(effects, fields)
    if span.end or not span.start:
        took = (span.end - span.start).total_seconds() if span.end and span.start else -1
        call.finish(text, error=span.error, duration_ms=took * 1000 if took >= 0 else None)
    return call


def _effect(span: Span, kind: str, messages: list[Record]) -> Effect:
    if not messages:
        text = shortened(text_of(span.attributes.get("input.value")), MAX_MESSAGES_CHARS)
        return kind, {"name": span.name, "text": text} if text else {}
    kept, room = [], MAX_MESSAGES_CHARS
    for message in reversed(messages):  # each call repeats the conversation, so the newest matter most
        if room > 0:
            kept.append(message | {"content": shortened(message.get("content", ""), MAX_MESSAGES_CHARS)})
            room -= len(kept[-1]["content"])
    return kind, present({"messages": kept[::-1], "earlier_messages": len(messages) - len(kept) or None})


def _place_of(span: Span, trace: _Trace) -> tuple[str, str]:
    """Its agent and its session."""
    service = string(span.attributes.get("service.name"))
    # The service comes first: it is on every span, while the span that names the agent is exported last.
    agent = "" if service.startswith("unknown_service") else service
    session_id = string(first(span.attributes, *_SESSION)) or trace.session_id or span.trace_id
    return agent or trace.agent or trace.library or "agent", session_id


def _common_fields(span: Span, trace: _Trace) -> Record:
    attributes, (agent, session_id) = span.attributes, _place_of(span, trace)
    role = string(first(attributes, "gen_ai.agent.name", "agent.name"))
    return {
        "action_id": f"{span.trace_id}-{span.span_id}",
        "parent_id": span.parent_id and f"{span.trace_id}-{span.parent_id}",
        "trace_id": span.trace_id,
        "timestamp": span.start and span.start.isoformat(),
        "agent": agent,
        "session_id": session_id,
        "tags": [f"agent:{role}"] if role else [],
        "model": string(first(attributes, *_MODEL)),
        "user_id": string(first(attributes, "user.id", "enduser.id")),
        "version": string(first(attributes, "gen_ai.agent.version", "service.version")),
        "environment": string(first(attributes, "deployment.environment.name", "deployment.environment")),
    }
