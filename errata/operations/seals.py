"""Sealing and checking the log while a server runs, and what the last check found."""

import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from threading import Event as Signal

from prometheus_client.core import GaugeMetricFamily, Metric

from errata.schemas.progress import Progress
from errata.streams.follower import JsonFile, Position
from errata.streams.home import Home
from errata.streams.lookups import count_news
from errata.streams.seals.check import check
from errata.streams.seals.report import SealReport
from errata.streams.seals.sealing import seal

logger = logging.getLogger(__name__)

SEAL_INTERVAL_S = 300
CHECK_INTERVAL_S = 600
CHECK_CPU_SHARE = 0.005
"""Of one core. A long log is checked less often."""
LONGEST_CHECK_INTERVAL_S = 24 * 3600


@dataclass(slots=True)
class _LastCheck(Position):
    time: float | None = None
    breaks: int | None = None


class _StoppedError(Exception):
    """The server is shutting down."""


def keep_sealing(home: Home, stop: Signal) -> None:
    with suppress(_StoppedError), home.store.database.small_cache():
        sealed_seq = None
        while not stop.is_set():
            home.sync()
            seq = home.store.last_seq()
            if sealed_seq is None or count_news(home.store, sealed_seq):  # ticks alone can wait
                seal(home, _until(stop))
                sealed_seq = seq
            stop.wait(SEAL_INTERVAL_S)
        seal(home)


def keep_checking(home: Home, stop: Signal) -> None:
    with suppress(_StoppedError), home.store.database.small_cache():
        while not stop.is_set():
            started_s = time.thread_time()
            report = check(home, progress=_until(stop))
            note_check(home, report)
            if report.breaks:
                logger.error("The log's seals are broken. %s Run `errata seal --check`.", report.listed[0])
            rest_s = (time.thread_time() - started_s) / CHECK_CPU_SHARE
            stop.wait(min(max(rest_s, CHECK_INTERVAL_S), LONGEST_CHECK_INTERVAL_S))


def note_check(home: Home, report: SealReport) -> None:
    with suppress(OSError):  # a read-only copy
        _file(home).write(_LastCheck(time=home.clock().timestamp(), breaks=report.breaks))


def seal_metrics(home: Home) -> Iterator[Metric]:
    last = _file(home).read() or _LastCheck()
    yield GaugeMetricFamily(
        "errata_seal_breaks", "Breaks that the last check of the seals found.", last.breaks
    )
    yield GaugeMetricFamily(
        "errata_seal_check_timestamp_seconds", "When the seals were last checked.", last.time
    )


def _file(home: Home) -> JsonFile[_LastCheck]:
    return JsonFile(home.folder / "seal-check.cache", _LastCheck)


def _until(stop: Signal) -> Progress:
    def progress(stage: str, done: int, total: int | None) -> None:
        if stop.is_set():
            raise _StoppedError

    return progress
