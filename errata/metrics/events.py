"""Counts of what the log holds."""

from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from errata.schemas.events import event_kinds
from errata.streams.home import Home
from errata.streams.partition_runner import lag


class LogCollector(Collector):
    def __init__(self, home: Home) -> None:
        self._home = home

    def collect(self) -> Iterator[Metric]:
        self._home.sync()
        events = CounterMetricFamily("errata_events", "Events on the log.", labels=["kind"])
        for name, kind in event_kinds().items():
            events.add_metric([name], self._home.store.count(kind))
        yield events
        yield GaugeMetricFamily("errata_lag_records", "Records not yet checkpointed.", sum(lag(self._home)))
