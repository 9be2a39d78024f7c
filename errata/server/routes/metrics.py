"""Prometheus metrics."""

from fastapi import APIRouter, FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest

from errata.metrics.events import LogCollector
from errata.server.dependencies import Reader
from errata.server.services import Services

router = APIRouter(include_in_schema=False)


def install(app: FastAPI, services: Services) -> None:
    app.state.registry = CollectorRegistry()
    if services.is_home:
        app.state.registry.register(LogCollector(services.home))


@router.get("/metrics")
def metrics(_: Reader, request: Request) -> Response:
    return Response(generate_latest(request.app.state.registry), media_type=CONTENT_TYPE_LATEST)
