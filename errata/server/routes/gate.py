"""The gate, and verification."""

from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from errata.schemas.answers import Decision
from errata.schemas.errors import BadMessage
from errata.server.contract import ACTION, takes
from errata.server.dependencies import JsonBody, Producer, Served

MAX_RECENT = 100

_RECENT = {
    "type": "array",
    "items": {"type": "object"},
    "maxItems": MAX_RECENT,
    "description": "Completed actions still on their way. They join the gate's history, unstored.",
}

router = APIRouter(prefix="/v1", tags=["produce"])


@router.post(
    "/gate", openapi_extra=takes(ACTION | {"properties": ACTION["properties"] | {"recent": _RECENT}})
)
async def ask_the_gate(_: Producer, body: JsonBody, services: Served) -> Decision:
    """Review an action before it runs. The decision is spooled, so it is given even while the log is down."""
    recent = _object(body).pop("recent", None) or []
    if not isinstance(recent, list) or len(recent) > MAX_RECENT:
        raise BadMessage(f"recent: a list of at most {MAX_RECENT} actions")
    return await services.at_the_gate(services.reception.check, body, recent)


class Stop(BaseModel):
    agent: str = Field(max_length=256, pattern=".")
    session_id: str = Field(max_length=512, pattern="^.*$")


@router.post("/stop")
async def ask_to_stop(_: Producer, stop: Stop, services: Served) -> Decision:
    """May a session end? Record its closing message first. If it is not `allowed`, pass on the `guidance`."""
    return await services.check_stop(stop.agent, stop.session_id)


@router.post("/verify", openapi_extra=takes(ACTION))
def verify(_: Producer, body: JsonBody, services: Served) -> dict[str, Any]:
    """Verify an answer or a memory, and give the row that `errata verify` prints. Nothing is stored."""
    return services.verifier.verify(_object(body)).as_dict()


def _object(body: Any) -> dict[str, Any]:
    if not isinstance(body, dict):
        raise BadMessage("Send one action, as a JSON object.")
    return body
