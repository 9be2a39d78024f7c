"""The console's pages, which live in `errata.console`."""

from fastapi import APIRouter, FastAPI

from errata.console import actions, entrance, gate, lessons, letters, overview, review
from errata.console.figures import LatestFigures
from errata.console.sign_ins import SignIns
from errata.server.services import Services

NEEDS_HOME = True

router = APIRouter()
for pages in (entrance, overview, review, actions, gate, lessons, letters):
    router.include_router(pages.router)


def install(app: FastAPI, services: Services) -> None:
    app.state.sign_ins = SignIns(services.home.clock)
    app.state.figures = LatestFigures(services.home)
