"""Langfuse's traces and observations, as its pages download them and its API and exports give them."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from errata.ingest.importers.formats.opentelemetry import SORTED_SPANS
from errata.ingest.importers.span_actions import rows_of_spans
from errata.ingest.importers.spans import Span, is_pause, time_of
from errata.schemas.loose_json import Record, decoded, first, number, record, records, string, text_of

RANK = -1  # an observation may quote a span, or a conversation

_KINDS = {"GENERATION": "chat", "SPAN": "chain", "EVENT": "chain"}
_ROLES = {"human": "user", "ai": "assistant", "model": "assistant"}
_MAX_DEPTH = 4


def recognises(item: Record) -> bool:
    return any(_observations(item))


def read(items: Iterable[Record]) -> Iterator[Record]:
    spans = (_span(*pair) for pair in chain.from_iterable(map(_observations, items)))
    while batch := list(islice(spans, SORTED_SPANS)):
        yield from rows_of_spans(batch)


def _observations(item: Record) -> Iterator[tuple[Record, Record]]:
    """Each with what is known of its trace."""
    for entry in records(item.get("data")) or [item]:
        trace = record(entry, "trace") or entry
        listed = records(entry.get("observations") or trace.get("observations"))
        for seen in listed or [entry]:
            is_placed = first(seen, "traceId", "trace_id") and first(seen, "startTime", "start_time")
            if is_placed and string(seen.get("id")) and string(seen.get("type")).isupper():
                yield seen, trace if listed else seen | {"name": first(seen, "traceName", "trace_name")}


def _span(seen: Record, trace: Record) -> Span:
    kind, about = seen["type"], record(decoded(seen.get("metadata")))
    given, result = _plain(seen.get("input")), _plain(seen.get("output"))
    service = string(record(about, "resourceAttributes").get("service.name"))
    attributes = {
        "gen_ai.operation.name": _KINDS.get(kind, kind.lower()),
        "service.name": service if not service.startswith("unknown_service") else None,
        "session.id": first(trace, "sessionId", "session_id"),
        "user.id": first(trace, "userId", "user_id"),
        "service.version": first(trace, "version", "release"),
        "deployment.environment": seen.get("environment"),
        "gen_ai.request.model": first(seen, "model", "providedModelName", "provided_model_name"),
        "input.value": given,
        "output.value": result,
    }
    attributes["service.name"] = attributes["service.name"] or trace.get("name") or "langfuse"
    if kind == "TOOL":
        attributes["tool.name"] = record(about, "attributes").get("gen_ai.tool.name")
        attributes["input.value"] = given["input"] if list(record(given)) == ["input"] else given
    else:
        attributes["gen_ai.input.messages"] = _messages(given, "user")
        attributes["gen_ai.output.messages"] = _messages(result, "assistant")
    start, said = (
        time_of(first(seen, "startTime", "start_time")),
        first(seen, "statusMessage", "status_message"),
    )
    has_failed = seen.get("level") == "ERROR" and not is_pause(string(said))
    return Span(
        trace_id=string(first(seen, "traceId", "trace_id")),
        span_id=string(seen["id"]),
        parent_id=string(first(seen, "parentObservationId", "parent_observation_id")),
        name=string(seen.get("name")),
        start=start,
        end=time_of(first(seen, "endTime", "end_time"))
        or (start if result is not None or has_failed else None),
        attributes={name: v for name, v in (attributes | _usage(seen)).items() if v not in (None, [])},
        scope="",
        events=[],
        error=(string(said) or "failed") if has_failed else None,
    )


def _plain(value: Any) -> Any:
    """A download encodes JSON as a string, sometimes twice."""
    if isinstance(value, str) and value.startswith('"'):
        inner = decoded(f"[{value}]")
        value = inner[0] if isinstance(inner, list) else value
    return decoded(value)


def _usage(seen: Record) -> Record:
    """The counts are named by the sender, and add up to the total."""
    details = record(decoded(first(seen, "usageDetails", "usage_details", "usage")))
    counts = {name: count for name, value in details.items() if (count := number(value)) is not None}
    if not any(counts.values()):
        return {}
    output = sum(count for name, count in counts.items() if name.startswith("output"))
    cached = max((n for name, n in counts.items() if "cached" in name or "cache_read" in name), default=None)
    cost = record(decoded(first(seen, "costDetails", "cost_details"))).get("total")
    total = counts.get("total") or sum(counts.values())
    return {
        "gen_ai.usage.input_tokens": total - output,
        "gen_ai.usage.cache_read.input_tokens": cached,
        "gen_ai.usage.output_tokens": output,
        "gen_ai.usage.cost": cost or first(seen, "totalCost", "calculatedTotalCost", "total_cost"),
    }


def _messages(value: Any, role: str, depth: int = 0) -> list[Record]:
    """Whatever a framework sent to its model or got back, as the messages of the GenAI conventions."""
    fields = record(value)
    if isinstance(value, str):
        return [{"role": role, "content": value}] if value else []
    if depth > _MAX_DEPTH:
        return []
    if isinstance(value, list):
        return [message for item in value for message in _messages(item, role, depth + 1)]
    inner = first(fields, "messages", "contents", "choices", "message", "new_message", "prompt")
    inner = inner or records(fields.get("output")) or record(fields, "content")
    kind = string(fields.get("type"))
    if inner and "role" not in fields:
        return _messages(inner, role, depth + 1)
    if kind.endswith(("_call", "_call_output")) or "toolCallId" in fields:
        return [{"role": "tool" if kind.endswith("_output") else "assistant", "parts": [_part(fields)]}]
    speaker = string(fields.get("role")) or (kind if kind in (*_ROLES, "tool", "system") else "")
    content = first(fields, "content", "parts")
    if not speaker or record(content, "function"):  # LangChain lists each tool on offer as a message
        return []
    calls = fields.get("tool_calls") or record(fields, "additional_kwargs").get("tool_calls")
    parts = (records(content) or [{"text": text_of(content)}]) + records(calls)
    return [{"role": _ROLES.get(speaker, speaker), "parts": [_part(part) for part in parts]}]


def _part(part: Record) -> Record:
    if isinstance(part.get("text"), str):
        return {"type": "text", "content": part["text"]}
    if part.get("type") in ("text", "thinking", "reasoning", "image", "image_url"):
        return part
    return {name: value for name, value in part.items() if value is not None} | {"type": "tool_call"}
