"""What each long-running process exports about its own work."""

from collections.abc import Sequence

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
    start_http_server,
)

from errata.schemas.errors import ErrataError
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
        self._work = Histogram(
            "errata_auditor_duration_seconds",
            "The cases that this auditor has judged, and the batches of texts that it has embedded.",
            ["work", "outcome"],
            buckets=(0.1, 0.5, 2, 10, 60),
            registry=self.registry,
        )

    def serve(self, address: str) -> None:
        """At `[HOST:]PORT`, for a process that has no other server."""
        host, _, port = address.rpartition(":")
        try:
            start_http_server(int(port), host or "127.0.0.1", self.registry)
        except (ValueError, OverflowError, OSError) as error:
            raise ErrataError(f"Can't serve metrics at {address}: {error}. Give a free port.") from None

    def on_work(self, work: str, outcome: str, seconds: float) -> None:
        self._work.labels(work, outcome).observe(seconds)

    def on_batch(self, inputs: Sequence[Event], outputs: Sequence[Event]) -> None:
        self._records.inc(len(inputs))

    def on_request(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).observe(seconds)
