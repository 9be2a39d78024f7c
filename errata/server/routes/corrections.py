"""Corrections, for producers to follow."""

from typing import Annotated

from fastapi import APIRouter, Query

from errata.schemas.answers import CorrectionPage
from errata.schemas.errors import Unavailable
from errata.server.dependencies import Reader, Served
from errata.streams.corrections import CURSOR_PATTERN, read_corrections

router = APIRouter(prefix="/v1", tags=["read"])


@router.get("/corrections")
def list_corrections(
    _: Reader,
    services: Served,
    after: Annotated[str | None, Query(pattern=CURSOR_PATTERN, description="The last page's cursor.")] = None,
    agent: str | None = None,
) -> CorrectionPage:
    """The next corrections. An empty page is the end, for now; keep its cursor."""
    if services.log_trouble:
        raise Unavailable(services.log_trouble)
    return read_corrections(services.home, after, agent)
