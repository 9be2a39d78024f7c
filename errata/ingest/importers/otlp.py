"""The body of an OTLP/HTTP request to `/v1/traces`, and its answer."""

from typing import Any, NamedTuple

import orjson
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)

from errata.ingest.importers.span_actions import rows_of_spans
from errata.ingest.importers.spans import spans_of
from errata.schemas.errors import BadMessage
from errata.schemas.loose_json import Record


class Export(NamedTuple):
    rows: list[Record]
    rejected: int
    """Spans with no id. One that isn't about a model, a tool or an agent is passed over, not rejected."""


def rows_of_request(body: bytes, content_type: str) -> Export:
    """`body` is already decompressed. Raises `BadMessage` if it isn't an export request."""
    request = _request(body, content_type)
    if not isinstance(request, dict):
        raise BadMessage("an OTLP request is an object with `resourceSpans`")
    spans = list(spans_of({"resourceSpans": request.get("resourceSpans", request.get("resource_spans"))}))
    whole = [span for span in spans if span.trace_id and span.span_id]
    return Export(list(rows_of_spans(whole)), len(spans) - len(whole))


def response_body(content_type: str, rejected: int = 0, reason: str = "") -> bytes:
    """The answer, in the encoding of the request."""
    response = ExportTraceServiceResponse()
    if rejected:
        response.partial_success.rejected_spans = rejected
        response.partial_success.error_message = reason or "a span needs a trace id and a span id"
    return orjson.dumps(MessageToDict(response)) if "json" in content_type else response.SerializeToString()


def _request(body: bytes, content_type: str) -> Any:
    try:
        if "json" in content_type:
            return orjson.loads(body)
        return MessageToDict(ExportTraceServiceRequest.FromString(body))
    except (orjson.JSONDecodeError, DecodeError) as error:
        raise BadMessage(f"not an OTLP trace request in {content_type}: {error}") from None
