"""Spans out of the envelopes that OpenTelemetry exports come in."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from errata.schemas.errors import BadMessage
from errata.schemas.loose_json import Record, first, record, records, string
from errata.schemas.parsing import read_time

_HEX = re.compile(r"(?:0x)?([0-9a-fA-F]+)")
_ENVELOPES = ("resourceSpans", "resource_spans", "batches")
_SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans", "instrumentation_library_spans")
_CONTROL_FLOW = re.compile(
    r"([\w.]+\.)?(GraphInterrupt|NodeInterrupt|ParentCommand|GraphBubbleUp|GraphDrained)\b|\(Interrupt\("
)
_MAX_DEPTH = 32
_MAX_WRAPPERS = 4  # as in {"traces": [{"spans": [...]}]}


@dataclass
class Span:
    trace_id: str
    span_id: str
    parent_id: str
    name: str
    start: datetime | None
    end: datetime | None
    attributes: Record
    """The span's own, over its resource's."""
    scope: str
    events: list[tuple[str, Record]]
    error: str | None


def spans_of(export: Any, levels: int = _MAX_WRAPPERS) -> Iterator[Span]:
    """Those of an OTLP request, a Tempo export or one flat span, in whatever lists or objects it is saved."""
    fields = record(export)
    if batches := records(first(fields, *_ENVELOPES)):
        for batch in batches:
            for group in records(first(batch, *_SCOPES)):
                scope = record(first(group, "scope", "instrumentationLibrary"))
                for span in records(group.get("spans")):
                    yield span_of(span, record(batch, "resource"), scope)
    elif "attributes" in fields and first(record(fields, "context") | fields, "spanId", "span_id"):
        scope = record(first(fields, "scope", "instrumentation_scope"))
        yield span_of(fields, record(fields, "resource"), scope)
    elif levels and "role" not in fields:  # a chat message may quote a span
        for inner in export if isinstance(export, list) else fields.values():
            yield from spans_of(inner, levels - 1)


def is_export(value: Record) -> bool:
    return any(isinstance(value.get(name), list) for name in _ENVELOPES) or any(spans_of(value))


def is_pause(exception: str) -> bool:
    """LangGraph raises these to wait for a person or to hand over. Nothing has failed."""
    return bool(_CONTROL_FLOW.match(exception))


def span_of(span: Record, resource: Record, scope: Record) -> Span:
    ids = record(span, "context") | span
    events = [
        (string(first(event, "name", "event_name")), attributes_of(event.get("attributes")))
        for event in records(first(span, "events", "span_events"))
    ]
    attributes = attributes_of(resource.get("attributes")) | attributes_of(span.get("attributes"))
    exception = dict(events).get("exception", {})
    error = _error(span, exception)
    is_paused = is_pause(string(first(attributes | exception, "error.type", "exception.type")) or error or "")
    return Span(
        trace_id=_id(first(ids, "traceId", "trace_id")),
        span_id=_id(first(ids, "spanId", "span_id")),
        parent_id=_id(first(ids, "parentSpanId", "parent_span_id", "parent_id")),
        name=string(span.get("name")),
        start=time_of(first(span, "startTimeUnixNano", "start_time_unix_nano", "start_time")),
        end=time_of(first(span, "endTimeUnixNano", "end_time_unix_nano", "end_time")),
        attributes=attributes,
        scope=string(scope.get("name")),
        events=events,
        error=None if is_paused else error,
    )


def _error(span: Record, exception: Record) -> str | None:
    status = record(span, "status") or span
    code = string(first(status, "code", "status_code", "status")).upper()
    if not (code == "2" or status.get("code") == 2) and not code.endswith("ERROR"):
        return None
    said = first(exception | status, "message", "description", "status_message", "exception.message")
    return string(said) or "failed"


def _id(value: Any) -> str:
    """Hex, as OTLP/JSON demands; protobuf's own JSON writer gives base64."""
    text = string(value)
    if found := _HEX.fullmatch(text):
        return found[1].lower() if found[1].strip("0") else ""
    try:
        return base64.b64decode(text, validate=True).hex()
    except ValueError:
        return text


def time_of(value: Any) -> datetime | None:
    """OTLP counts nanoseconds, and leaves 0 for none. Flat spans may count anything."""
    try:
        return None if value in (None, 0, "0") else read_time(value, UTC)
    except BadMessage:
        return None


def attributes_of(attributes: Any, depth: int = 0) -> Record:
    if isinstance(attributes, dict):
        return attributes
    return {string(pair.get("key")): _value(pair.get("value"), depth) for pair in records(attributes)}


def _value(tagged: Any, depth: int) -> Any:
    if not isinstance(tagged, dict):
        return tagged
    kind, value = next(iter(tagged.items()), ("", None))
    if depth > _MAX_DEPTH:
        return None
    if kind.startswith("array"):
        return [_value(item, depth + 1) for item in records(record(value).get("values"))]
    if kind.startswith("kvlist"):
        return attributes_of(record(value).get("values"), depth + 1)
    if kind.startswith("int") and re.fullmatch(r"-?[0-9]{1,19}", string(value)):
        return int(string(value))
    return value
