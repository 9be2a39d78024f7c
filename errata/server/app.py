"""The HTTP application."""

from fastapi import FastAPI, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest

from errata.metrics.events import LogCollector
from errata.streams.home import Home


def create_app(home: Home) -> FastAPI:
    app = FastAPI(title="Errata", docs_url=None, redoc_url=None)
    registry = CollectorRegistry()
    registry.register(LogCollector(home))

    @app.get("/metrics")
    def metrics() -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    return app
