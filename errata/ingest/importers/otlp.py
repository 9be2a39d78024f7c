"""The body of an OTLP/HTTP request to `/v1/traces` or `/v1/logs`, and its answer."""

from typing import NamedTuple

import orjson
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import DecodeError, Message
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import (
    ExportLogsServiceRequest,
    ExportLogsServiceResponse,
)
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)

from errata.ingest.importers.log_records import repeats_logs, rows_of_logs
from errata.ingest.importers.span_actions import rows_of_spans
from errata.ingest.importers.span_twins import not_recorded_by_the_sdk, not_yet_reported
from errata.ingest.importers.spans import spans_of
from errata.schemas.errors import BadMessage
from errata.schemas.loose_json import Record


class Export(NamedTuple):
    rows: list[Record]
    rejected: int
    """Spans with no id. One that isn't about a model, a tool or an agent is passed over, not rejected."""


def rows_of_request(body: bytes, content_type: str) -> Export:
    """`body` is already decompressed. Raises `BadMessage` if it isn't an export request."""
    request = _request(body, content_type, ExportTraceServiceRequest)
    spans = list(spans_of({"resourceSpans": request.get("resourceSpans", request.get("resource_spans"))}))
    whole = [span for span in spans if span.trace_id and span.span_id]
    new = not_yet_reported(not_recorded_by_the_sdk([span for span in whole if not repeats_logs(span)]))
    return Export(list(rows_of_spans(new)), len(spans) - len(whole))


def rows_of_logs_request(body: bytes, content_type: str) -> Export:
    return Export(list(rows_of_logs(_request(body, content_type, ExportLogsServiceRequest))), 0)


def logs_response_body(content_type: str, rejected: int = 0, reason: str = "") -> bytes:
    response = ExportLogsServiceResponse()
    if rejected:
        response.partial_success.rejected_log_records = rejected
        response.partial_success.error_message = reason
    return _encoded(response, content_type)


def response_body(content_type: str, rejected: int = 0, reason: str = "") -> bytes:
    """The answer, in the encoding of the request."""
    response = ExportTraceServiceResponse()
    if rejected:
        response.partial_success.rejected_spans = rejected
        response.partial_success.error_message = reason or "a span needs a trace id and a span id"
    return _encoded(response, content_type)


def _encoded(response: Message, content_type: str) -> bytes:
    return orjson.dumps(MessageToDict(response)) if "json" in content_type else response.SerializeToString()


def _request(body: bytes, content_type: str, kind: type[Message]) -> Record:
    try:
        request = orjson.loads(body) if "json" in content_type else MessageToDict(kind.FromString(body))
    except (orjson.JSONDecodeError, DecodeError) as error:
        raise BadMessage(f"not an OTLP request in {content_type}: {error}") from None
    if not isinstance(request, dict):
        raise BadMessage("an OTLP request is an object with `resourceSpans` or `resourceLogs`")
    return request
