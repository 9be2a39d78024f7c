"""Probes. They need no token, and so say little."""

import os
from typing import Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel

from errata.hooks.background import SETUP_VARIABLE, folder_id
from errata.server.dependencies import Served
from errata.server.problems import Refusal

router = APIRouter(tags=["health"])


class Health(BaseModel):
    version: str
    folder_id: str
    log: Literal["up", "down"]
    hook_setup: str | None


@router.get("/healthz")
async def health(request: Request, services: Served) -> Health:
    """The process is alive. While the log is down, its gate still answers from memory."""
    log: Literal["up", "down"] = "down" if services.log_trouble else "up"
    return Health(
        version=request.app.version,
        folder_id=folder_id(services.home.folder),
        log=log,
        hook_setup=os.environ.get(SETUP_VARIABLE),
    )


@router.get("/readyz")
async def readiness(request: Request, services: Served) -> Health:
    """The log takes writes, the gate has read its halts, and the worker is not crashing."""
    if reason := services.unreadiness:
        raise Refusal(503, f"{reason} The server's own output says why.")
    return await health(request, services)
