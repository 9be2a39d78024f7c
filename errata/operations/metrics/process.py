"""What each long-running process exports about its own work."""

from collections.abc import Sequence

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, disable_created_metrics

from errata.schemas.events.base import Event


class ProcessMetrics:
    def __init__(self) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self._records = Counter(
            "errata_worker_records",
            "Records that this worker has handled, replays included.",
            registry=self.registry,
        )
        self._requests = Histogram(
            "errata_http_request_duration_seconds",
            "This server's requests.",
            ["route", "status"],
            buckets=(0.001, 0.005, 0.01, 0.05, 0.25, 1, 5),
            registry=self.registry,
        )

    def on_batch(self, inputs: Sequence[Event], outputs: Sequence[Event]) -> None:
        self._records.inc(len(inputs))

    def on_request(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).observe(seconds)
