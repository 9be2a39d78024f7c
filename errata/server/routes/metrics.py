"""Prometheus metrics."""

from fastapi import APIRouter, FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Gauge, generate_latest

from errata.operations.metrics.process import ProcessMetrics
from errata.server.dependencies import Reader
from errata.server.services import Services

router = APIRouter(include_in_schema=False)


def install(app: FastAPI, services: Services) -> None:
    def log_is_up() -> bool:
        return services.log_trouble is None

    process = ProcessMetrics()
    app.state.registry = process.registry
    services.request_observers.append(process.on_request)
    services.worker_observer = process.on_batch
    Gauge("errata_log_up", "1 while this server can reach the log.", registry=process.registry).set_function(
        log_is_up
    )
    if services.is_home:
        from errata.operations.metrics.home import HomeCollector

        process.registry.register(HomeCollector(services.home, log_is_up))


@router.get("/metrics")
def metrics(_: Reader, request: Request) -> Response:
    return Response(generate_latest(request.app.state.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
