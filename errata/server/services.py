"""What the routes share."""

import logging
import time
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from threading import BoundedSemaphore
from threading import Event as Signal
from typing import TYPE_CHECKING, Any, TypeVar

from starlette.concurrency import run_in_threadpool

from errata.ingest.reception import Receipt
from errata.schemas.answers import Decision, unjudged_stop
from errata.schemas.errors import ErrataError, Unavailable
from errata.schemas.events.base import Topic
from errata.schemas.intake import Intake
from errata.sdk.destination import spool_for
from errata.sdk.outbox import Outbox
from errata.sdk.to_log import ToLog
from errata.server.access import Access
from errata.server.guard import RequestObserver
from errata.server.problems import Refusal
from errata.streams.disk import check_room
from errata.streams.home import Home
from errata.streams.partition_runner import Observer

if TYPE_CHECKING:
    from errata.verification import Verifier

logger = logging.getLogger(__name__)

T = TypeVar("T")

PROBE_INTERVAL_S = 1
STOP_WAIT_S = 5
PROBE_PATIENCE_S = 10
FAILURE_MEMORY_S = 30
"""Longer than a worker takes to start again and meet the same fault."""


class Services:
    def __init__(self, home: Home, *, is_home: bool = True) -> None:
        settings = home.settings
        self.home = home
        self.is_home = is_home
        """False for a server that only ingests and gates, and so must never build a mirror."""
        self.access = Access(settings.server)
        self.intake = Intake(settings)
        self.to_log = ToLog(home, lambda item: self.outbox.put(item), may_fork=False, is_home=is_home)
        self.outbox: Outbox = Outbox(
            spool_for(home.folder, settings), self.to_log.deliver, settings.sdk.queue_bytes
        )
        self.reception = self.to_log.reception
        self.request_observers: list[RequestObserver] = []
        self.worker_observer: Observer | None = None
        self.gate_is_ready = False
        self._last_trouble: str | None = None
        self._probing_since: float | None = None
        self._topics: str | None = None
        self._worker_crashed_at: float | None = None
        self._write_failed_at: float | None = None
        self.must_restart: str | None = None
        """Why this process can't go on, though a new one could."""
        # Half are kept free, so that writers waiting on a slow log never crowd out the gate.
        self._writers = BoundedSemaphore(max(1, settings.server.requests_at_once // 2))

    @property
    def log_trouble(self) -> str | None:
        """Why the log is out of reach. A probe of a silent broker takes one time-out or more to fail."""
        since = self._probing_since
        is_silent = self.home.on_kafka and since is not None and time.monotonic() - since >= PROBE_PATIENCE_S
        silence = f"Kafka at {self.home.settings.kafka.servers} has not answered for {PROBE_PATIENCE_S} s."
        return self._last_trouble or (silence if is_silent else None)

    @property
    def unreadiness(self) -> str | None:
        """Why traffic should go elsewhere, in words that anyone may read."""
        if self.log_trouble or not self.gate_is_ready:
            return "The log is out of reach, or its disk is full."
        if _is_recent(self._write_failed_at):
            return "The log refused the last write."
        if _is_recent(self._worker_crashed_at):
            return "The worker has crashed, so nothing is flagged."
        return None

    def on_duty_failure(self, duty: str, error: Exception) -> None:
        if duty == "worker" and not isinstance(error, Unavailable):  # the probe tells when an outage ends
            self._worker_crashed_at = time.monotonic()

    @cached_property
    def verifier(self) -> "Verifier":
        from errata.verification import Verifier

        return Verifier(self.home.settings)

    async def store(self, rows: Sequence[Any], source: str) -> list[Receipt]:
        """Returns once the log has each row, or its dead letter."""
        if self.log_trouble:
            raise Unavailable(self.log_trouble)
        if not self._writers.acquire(blocking=False):
            raise Refusal(429, "Too many requests are waiting for the log.")
        try:
            return await run_in_threadpool(self._store, rows, source)
        finally:
            self._writers.release()

    async def at_the_gate(self, work: Callable[..., T], *arguments: Any) -> T:
        """A gate that answers from memory is quicker than a change of threads. One with models is not."""
        if not self.gate_is_ready:
            raise Unavailable(f"The gate has not read its halts yet. {self.log_trouble or ''}".strip())
        call = partial(work, *arguments)
        return await run_in_threadpool(call) if self.home.settings.judges.gate else call()

    async def check_stop(self, agent: str, session_id: str, *, may_send_back: bool = True) -> Decision:
        """It waits for the log, which must first have what the gate and the hooks have spooled."""

        def check() -> Decision:
            if self.log_trouble or not self.outbox.flush(STOP_WAIT_S, through_failures=False):
                return unjudged_stop("its actions have not all reached the log")
            return self.to_log.check_stop(agent, session_id, may_send_back=may_send_back)

        return await run_in_threadpool(check)

    def probe(self) -> None:
        self._probing_since = time.monotonic()
        try:
            self.home.log.end_offsets(Topic.CONTROL)
            self._check_topics()
            _ = self.reception.gate
            self.gate_is_ready = True
            if not self.home.on_kafka:
                self.home.check_writable()
                check_room(self.home.folder)
        except ErrataError as error:
            if not self._last_trouble:
                logger.error("The log is out of reach: %s", error)
            self._last_trouble = str(error)
        else:
            if self._last_trouble:
                logger.info("The log is in reach again.")
                self._write_failed_at = None
            self._last_trouble = None
        finally:
            self._probing_since = None

    def keep_probing(self, stop: Signal) -> None:
        while not stop.wait(PROBE_INTERVAL_S):
            self.probe()

    def open(self) -> None:
        self.probe()
        self.outbox.start()

    def close(self) -> None:
        self.outbox.close(self.home.settings.sdk.exit_wait_s)
        self.reception.close()

    def _check_topics(self) -> None:
        """In topics made anew the offsets start again, so the gate would miss halts and the mirror events."""
        if self.home.on_kafka:
            if self._last_trouble:
                self.home.kafka.doubt_topics()
            found = self.home.kafka.identity()
            self._topics = self._topics or found
            if found != self._topics:
                self.must_restart = "Kafka's topics were made anew. Start this server again."
                raise Unavailable(self.must_restart)

    def _store(self, rows: Sequence[Any], source: str) -> list[Receipt]:
        events, receipts = self.reception.read(rows, source)
        try:
            refused = self.reception.store(events)
        except Unavailable:
            self._write_failed_at = time.monotonic()
            raise
        self._write_failed_at = None
        return [Receipt(None, refused[r.event_id]) if r.event_id in refused else r for r in receipts]


def _is_recent(failed_at: float | None) -> bool:
    return failed_at is not None and time.monotonic() - failed_at < FAILURE_MEMORY_S
