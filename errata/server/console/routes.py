"""The console's pages, gathered for the application to mount."""

from fastapi import APIRouter, FastAPI

from errata.server.console import (
    actions,
    dead_letters,
    forgetting,
    gate,
    lessons,
    overview,
    policies,
    review,
    sessions,
    sign_in,
)
from errata.server.console.figures import LatestFigures
from errata.server.console.page import unknown_address
from errata.server.console.sign_ins import SignIns
from errata.server.services import Services

NEEDS_HOME = True

router = APIRouter()
for pages in (
    sign_in,
    overview,
    review,
    actions,
    sessions,
    gate,
    policies,
    lessons,
    dead_letters,
    forgetting,
):
    router.include_router(pages.router)


def install(app: FastAPI, services: Services) -> None:
    app.state.sign_ins = SignIns(services.home.clock)
    app.state.figures = LatestFigures(services.home)
    for status in (404, 405):
        app.add_exception_handler(status, unknown_address)
