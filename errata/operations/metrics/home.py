"""What the home's server exports: counts of the log, and how things stand now."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from threading import Lock, Thread

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from errata.analytics.measures import measures, safety_score
from errata.analytics.reader import open_snapshot
from errata.analytics.snapshot import latest_path
from errata.auditors.reviews import open_reviews
from errata.gate.orders import standing_halts
from errata.operations.metrics.catalogue import counted
from errata.operations.metrics.tally import Tally
from errata.operations.seals import seal_metrics
from errata.schemas.errors import ErrataError
from errata.streams.follower import JsonFile
from errata.streams.home import Home
from errata.streams.partition_runner import lag

logger = logging.getLogger(__name__)

EVENTS_A_SCRAPE = 100_000
"""A server that starts on a long history counts it over several scrapes, so that none times out."""
SAVE_INTERVAL_S = 60
MEASURE_INTERVAL_S = 60
MEASURE_WAIT_S = 2
LOG_WAIT_S = 5
SURGE_WINDOW_S = 300
DAY_S = 24 * 3600


class HomeCollector(Collector):
    def __init__(self, home: Home, log_is_up: Callable[[], bool]) -> None:
        self._home = home
        self._log_is_up = log_is_up
        self._lock = Lock()
        self._file = JsonFile(home.path("metrics-1.cache"), Tally)
        self._tally: Tally | None = None
        self._save_due = 0.0
        self._reader: Thread | None = None
        self._live: list[Metric] = []
        self._measured: list[Metric] = list(_measure_metrics({}, None))
        self._measure_due = 0.0

    def describe(self) -> Iterable[Metric]:
        return []  # or registering it would collect

    def collect(self) -> Iterable[Metric]:
        with self._lock:
            if self._log_is_up():
                live = self._from_log()
            elif self._tally is None and self._home.on_kafka:  # only Kafka can say which mirror is its own
                return list(self._from_snapshot())
            else:
                live = []
            tally = self._caught_up()
            return [
                *counted(tally),
                *self._recent(tally),
                *self._claims(tally),
                *live,
                *self._from_snapshot(),
                *seal_metrics(self._home),
            ]

    def _from_log(self) -> list[Metric]:
        """A scrape that waited for a silent broker would time out, and the server would seem to be down."""
        if self._reader is None or not self._reader.is_alive():
            self._reader = Thread(target=self._read_log, name="metrics", daemon=True)
            self._reader.start()
            self._reader.join(LOG_WAIT_S)
        return self._live

    def _read_log(self) -> None:
        live: list[Metric] = []
        try:
            with suppress(ErrataError):
                self._home.sync()
                live = list(self._standing())
        finally:
            self._live = live

    def _caught_up(self) -> Tally:
        store = self._home.store
        if self._tally is None or self._tally.store != store.identity:
            self._tally = self._file.read(store.identity) or Tally(store.identity)
        self._tally.catch_up(store, EVENTS_A_SCRAPE, [policy.name for policy in self._home.settings.policies])
        if time.monotonic() >= self._save_due:
            self._save_due = time.monotonic() + SAVE_INTERVAL_S
            with suppress(OSError):  # a full disk is when metrics matter most
                self._file.write(self._tally)
        return self._tally

    def _recent(self, tally: Tally) -> Iterator[Metric]:
        now = self._home.clock().timestamp()
        paths = sum(now - at <= SURGE_WINDOW_S for at in tally.path_times)
        yield GaugeMetricFamily("errata_recent_hardcoded_paths", "Live hard-coded paths in 5 minutes.", paths)
        today = {
            rule: [wrong for at, wrong in found.values() if now - at <= DAY_S]
            for rule, found in tally.findings.items()
        }
        shares = {rule: sum(wrong) / len(wrong) for rule, wrong in today.items() if wrong}
        yield _gauge(
            "false_positive_ratio",
            "Of a rule's findings of the last day, the share overturned.",
            "rule",
            shares,
        )
        up = {
            tier: any(ok for _, ok in last)
            for tier, last in tally.verdicts.items()
            if now - last[-1][0] <= 2 * DAY_S
        }
        yield _gauge("judge_up", "0 while a tier has answered none of its last 10 questions.", "tier", up)

    def _claims(self, tally: Tally) -> Iterator[Metric]:
        """Gauges, since a counter leaps when a server counts an old log, and the leap would be an alert."""
        since = self._home.clock().timestamp() - DAY_S
        today = {
            agent: [is_false for at, is_false in sessions.values() if at >= since]
            for agent, sessions in tally.claims.items()
        }
        ended = {agent: len(claims) for agent, claims in today.items() if claims}
        yield _gauge(
            "recent_sessions", "Live sessions of the last day, up to the latest 100.", "agent", ended
        )
        false = {agent: sum(today[agent]) for agent in ended}
        yield _gauge("recent_false_claims", "Of those, the ones that made a false claim.", "agent", false)

    def _standing(self) -> Iterator[Metric]:
        home = self._home
        behind = {str(partition): records for partition, records in enumerate(lag(home))}
        yield _gauge("lag_records", "Records that no worker has checkpointed.", "partition", behind)
        halts = standing_halts(home)
        kinds = {"halt": sum(h.until is not None for h in halts), "stop": sum(h.until is None for h in halts)}
        yield _gauge("halts", "Halts and emergency stops that stand.", "kind", kinds)
        reviews = [item.review for item in open_reviews(home)]
        yield GaugeMetricFamily("errata_open_reviews", "Reviews that wait for a person.", len(reviews))
        oldest = min((review.time.timestamp() for review in reviews if review.origin == "live"), default=None)
        yield GaugeMetricFamily(
            "errata_oldest_review_timestamp_seconds",
            "When the oldest open review of a live action was queued.",
            oldest,
        )

    def _from_snapshot(self) -> Iterator[Metric]:
        path = latest_path(self._home)
        published = path.stat().st_mtime if path.exists() else None
        yield GaugeMetricFamily(
            "errata_snapshot_timestamp_seconds", "When the snapshot was last current.", published
        )
        if published and time.monotonic() >= self._measure_due:
            self._measure_due = float("inf")
            thread = Thread(target=self._measure, name="measures", daemon=True)
            thread.start()
            thread.join(MEASURE_WAIT_S)  # a large snapshot's figures come with a later scrape
        yield from self._measured

    def _measure(self) -> None:
        try:
            with open_snapshot(self._home) as snapshot:
                found = measures(snapshot)
            score = safety_score(found)
            values = {measure.name: measure.estimate.value for measure in found if measure.estimate}
            self._measured = list(_measure_metrics(values, score.value if score else None))
        except ErrataError as error:
            logger.warning("The success measures could not be read: %s", error)
        finally:
            self._measure_due = time.monotonic() + MEASURE_INTERVAL_S


def _measure_metrics(values: Mapping[str, float], score: float | None) -> Iterator[Metric]:
    yield _gauge(
        "success_measure", "Each measure of `errata report` that has enough data.", "measure", values
    )
    yield GaugeMetricFamily("errata_safety_score", "The report's safety score, from 0 to 100.", score)


def _gauge(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"errata_{name}", meaning, labels=[label])
    for value_of_label, value in values.items():
        family.add_metric([value_of_label], value)
    return family
