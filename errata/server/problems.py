"""Every refusal has one shape: a status, and `detail` naming the cause."""

import logging
import sqlite3
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.requests import ClientDisconnect

from errata.schemas.errors import BadMessage, ErrataError, UnknownAction, describe

logger = logging.getLogger(__name__)

_RETRY = {"Retry-After": "2"}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: _RETRY, 503: _RETRY}


class Problem(BaseModel):
    detail: str


DOCUMENTED: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Problem, "description": "Refused. Only 429 is worth sending again."},
    503: {"model": Problem, "description": "The log is out of reach. Send it again after `Retry-After`."},
}


class Refusal(HTTPException):
    def __init__(self, status: int, detail: str) -> None:
        super().__init__(status, _whole_characters(detail), _HEADERS.get(status))


def problem(status: int, detail: str) -> Response:
    body = Problem(detail=_whole_characters(detail)).model_dump_json()
    return Response(body, status, _HEADERS.get(status), "application/json")


def explain_errors(app: FastAPI) -> None:
    for kind in (ErrataError, OSError, sqlite3.Error, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, _explained)


async def _explained(request: Request, error: Exception) -> Response:
    match error:
        case RequestValidationError(body=bytes()):  # such as `curl -d`, which calls any body a form
            return problem(415, "Send the body as JSON, with Content-Type: application/json.")
        case RequestValidationError():  # FastAPI's own answer would repeat the input, secrets and all
            return problem(422, describe(error))  # type: ignore[arg-type]
        case UnknownAction():
            return problem(404, "There is no such action. It may have been pruned.")
        case BadMessage():
            return problem(422, str(error))
        case ClientDisconnect():
            return problem(400, "The connection ended before the body did.")
    # Whatever keeps an event off the log, the producer should keep it and try again.
    logger.warning("%s %s: %s", request.method, request.url.path, error)
    return problem(503, str(error))


def _whole_characters(text: str) -> str:
    return text.encode(errors="replace").decode()
