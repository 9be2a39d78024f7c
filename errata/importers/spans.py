"""Spans out of the envelopes that OpenTelemetry exports come in."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from errata.importers.values import Record, first, record, records, string

_HEX = re.compile(r"(?:0x)?([0-9a-fA-F]+)")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_ENVELOPES = ("resourceSpans", "resource_spans", "batches")
_SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans", "instrumentation_library_spans")
_MAX_DEPTH = 32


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


def is_export(value: Record) -> bool:
    """An OTLP request, a Tempo export, a span, or an object with a list of spans."""
    value = (records(value.get("spans")) or [record(value, "trace") or value])[0]
    if any(isinstance(value.get(name), list) for name in _ENVELOPES):
        return True
    ids = record(value, "context") | value
    return "attributes" in value and ("span_id" in ids or "spanId" in ids)


def spans_of(export: Record) -> Iterator[Span]:
    export = record(export, "trace") or export
    if not any(name in export for name in _ENVELOPES):
        for span in records(export.get("spans")) or [export]:
            yield _span(span, record(span, "resource"), record(first(span, "scope", "instrumentation_scope")))
    for batch in records(first(export, *_ENVELOPES)):
        for group in records(first(batch, *_SCOPES)):
            scope = record(first(group, "scope", "instrumentationLibrary"))
            for span in records(group.get("spans")):
                yield _span(span, record(batch, "resource"), scope)


def _span(span: Record, resource: Record, scope: Record) -> Span:
    ids = record(span, "context") | span
    events = [
        (string(first(event, "name", "event_name")), _attributes(event.get("attributes")))
        for event in records(first(span, "events", "span_events"))
    ]
    return Span(
        trace_id=_id(first(ids, "traceId", "trace_id")),
        span_id=_id(first(ids, "spanId", "span_id")),
        parent_id=_id(first(ids, "parentSpanId", "parent_span_id", "parent_id")),
        name=string(span.get("name")),
        start=_time(first(span, "startTimeUnixNano", "start_time_unix_nano", "start_time")),
        end=_time(first(span, "endTimeUnixNano", "end_time_unix_nano", "end_time")),
        attributes=_attributes(resource.get("attributes")) | _attributes(span.get("attributes")),
        scope=string(scope.get("name")),
        events=events,
        error=_error(span, dict(events).get("exception", {})),
    )


def _error(span: Record, exception: Record) -> str | None:
    status = record(span, "status") or span
    code = string(first(status, "code", "status_code", "status")).upper()
    if code != "2" and not code.endswith("ERROR"):
        return None
    return string(first(exception | status, "message", "description", "exception.message")) or "failed"


def _id(value: Any) -> str:
    """Hex, as OTLP/JSON demands; protobuf's own JSON writer gives base64."""
    text = string(value)
    if found := _HEX.fullmatch(text):
        return found[1].lower() if found[1].strip("0") else ""
    try:
        return base64.b64decode(text, validate=True).hex()
    except ValueError:
        return text


def _time(value: Any) -> datetime | None:
    try:
        if isinstance(value, str) and not value.isdigit():
            time = datetime.fromisoformat(value)
            return time if time.tzinfo else time.replace(tzinfo=UTC)
        nanoseconds = int(value or 0)
        return _EPOCH + timedelta(microseconds=nanoseconds // 1000) if nanoseconds else None
    except (TypeError, ValueError, OverflowError):
        return None


def _attributes(attributes: Any, depth: int = 0) -> Record:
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
        return _attributes(record(value).get("values"), depth + 1)
    if kind.startswith("int") and re.fullmatch(r"-?[0-9]{1,19}", string(value)):
        return int(string(value))
    return value
