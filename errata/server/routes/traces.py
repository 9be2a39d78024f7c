"""OTLP/HTTP."""

from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from errata.ingest.importers.otlp import (
    Export,
    logs_response_body,
    response_body,
    rows_of_logs_request,
    rows_of_request,
)
from errata.schemas.errors import BadMessage
from errata.server.dependencies import Body, Producer, Served
from errata.server.problems import Refusal

_TYPES = ("application/json", "application/x-protobuf")

router = APIRouter(prefix="/v1", tags=["produce"])


def _described(envelope: str) -> dict[str, Any]:
    content = {
        "application/json": {"schema": {"type": "object", "properties": {envelope: {"type": "array"}}}},
        "application/x-protobuf": {"schema": {"type": "string", "format": "binary"}},
    }
    return {
        "openapi_extra": {"requestBody": {"required": True, "content": content}},
        "responses": {200: {"content": content}},
    }


@router.post("/traces", **_described("resourceSpans"))
async def export_traces(caller: Producer, body: Body, request: Request, services: Served) -> Response:
    """Take GenAI and OpenInference spans as actions, each once, and outcomes. Other spans are passed over."""
    return await _export(caller, body, request, services, rows_of_request, response_body)


@router.post("/logs", **_described("resourceLogs"))
async def export_logs(caller: Producer, body: Body, request: Request, services: Served) -> Response:
    """Take the events of Claude Code, Codex, Gemini CLI and Qwen Code, and outcomes, but no others."""
    return await _export(caller, body, request, services, rows_of_logs_request, logs_response_body)


async def _export(
    caller: Producer,
    body: Body,
    request: Request,
    services: Served,
    read: Callable[[bytes, str], Export],
    respond: Callable[[str, int, str], bytes],
) -> Response:
    content_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if content_type not in _TYPES:
        raise Refusal(415, f"Send OTLP as {' or '.join(_TYPES)}.")
    try:
        rows, unnamed = await run_in_threadpool(read, body, content_type)
    except BadMessage as error:
        raise Refusal(400, str(error)) from None
    errors = [receipt.error for receipt in await services.store(rows, f"otlp:{caller.name}") if receipt.error]
    answer = respond(content_type, unnamed + len(errors), errors[0] if errors else "")
    return Response(answer, media_type=content_type)
