"""OTLP/HTTP."""

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from errata.ingest.importers.otlp import response_body, rows_of_request
from errata.schemas.errors import BadMessage
from errata.server.dependencies import Body, Producer, Served
from errata.server.problems import Refusal

_CONTENT = {
    "application/json": {"schema": {"type": "object", "properties": {"resourceSpans": {"type": "array"}}}},
    "application/x-protobuf": {"schema": {"type": "string", "format": "binary"}},
}

router = APIRouter(prefix="/v1", tags=["produce"])


@router.post(
    "/traces",
    openapi_extra={"requestBody": {"required": True, "content": _CONTENT}},
    responses={200: {"content": _CONTENT}},
)
async def export_traces(caller: Producer, body: Body, request: Request, services: Served) -> Response:
    """Take GenAI and OpenInference spans as actions, each once. Other spans are passed over."""
    content_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if content_type not in _CONTENT:
        raise Refusal(415, f"Send OTLP as {' or '.join(_CONTENT)}.")
    try:
        rows, unnamed = await run_in_threadpool(rows_of_request, body, content_type)
    except BadMessage as error:
        raise Refusal(400, str(error)) from None
    errors = [receipt.error for receipt in await services.store(rows, f"otlp:{caller.name}") if receipt.error]
    answer = response_body(content_type, unnamed + len(errors), errors[0] if errors else "")
    return Response(answer, media_type=content_type)
