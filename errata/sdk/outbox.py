"""From the caller's thread to a destination, with the caller waiting for neither disk nor network.

One thread moves items from memory to the spool, and another from the spool to the destination, so a
destination that hangs never keeps anything in memory. Delivery is at least once; ids make it harmless.
"""

import logging
import random
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from errata.sdk import lifetime
from errata.sdk.spool import Spool, SpoolFull

logger = logging.getLogger("errata")

BATCH_ITEMS = 500
BATCH_BYTES = 2**21
_LINGER_S = 0.05
_LOOK_S = 1  # for what other processes, or an earlier run, left in the spool
_LONGEST_BACKOFF_S = 5
_COMPLAIN_EVERY_S = 30

Deliver = Callable[[Sequence[bytes]], Sequence[str]]
"""Returns a reason for each item that was refused for good. If it raises, all are sent again."""


@dataclass
class Stats:
    """Counts for one client in one process."""

    sent: int = 0
    """Acknowledged by the log. It includes what other processes left in the spool."""
    rejected: int = 0
    """Delivered and refused. They are dead letters."""
    dropped: int = 0
    """Lost, past a limit."""


class Outbox:
    """`prepare` redacts an item before it is spooled. If it raises, the item is dropped."""

    def __init__(
        self, spool: Spool, deliver: Deliver, queue_bytes: int, prepare: Callable[[bytes], bytes] = bytes
    ) -> None:
        self._spool = spool
        self._deliver = deliver
        self._limit_bytes = queue_bytes
        self._prepare = prepare
        self.reset()

    def reset(self) -> None:
        """Start empty, as the child of a fork must: what was waiting is its parent's to send."""
        self.stats = Stats()
        self.failure: str | None = None
        """Why the last delivery failed, until one succeeds."""
        self._queue: deque[bytes] = deque()
        self._unspooled: deque[list[bytes]] = deque()  # where the disk is full or read-only
        self._held_bytes = 0
        self._lock, self._spooling = threading.RLock(), threading.RLock()
        self._queued, self._spooled, self._closed = threading.Event(), threading.Event(), threading.Event()
        self._started = self._spools_at_once = False
        self._complained_at: dict[str, float] = {}

    def start(self) -> None:
        with self._lock:
            if self._started:
                return
            self._started, self._spools_at_once = True, lifetime.may_end_unannounced()
        lifetime.close_when_child_ends()
        try:
            for work in (self._keep_spooling, self._keep_sending):
                threading.Thread(target=work, name="errata-outbox", daemon=True).start()
        except RuntimeError:  # the interpreter is shutting down
            self._spools_at_once = True

    def put(self, item: bytes) -> None:
        if not self._started:
            self.start()
        with self._lock:
            if fits := self._held_bytes + len(item) <= self._limit_bytes:
                self._held_bytes += len(item)
                self._queue.append(item)
        if not fits:
            self.drop(1, "too much is waiting in memory (sdk.queue_bytes)")
        elif self._spools_at_once:
            self._spool_queue(durable=False)
        elif not self._queued.is_set():
            self._queued.set()

    def flush(self, timeout_s: float, *, through_failures: bool = True) -> bool:
        """Wait until all that was put so far has been delivered."""
        deadline = time.monotonic() + timeout_s
        self.start()
        self._spool_queue()
        awaited = set(self._spool.segments())
        self._spooled.set()
        while self._unspooled or not awaited.isdisjoint(self._spool.segments()):
            if time.monotonic() >= deadline or (self.failure and not through_failures):
                return False
            time.sleep(0.005 if len(awaited) < 100 else 0.1)
        return True

    def close(self, wait_s: float) -> None:
        """Whatever is put afterwards goes straight to the spool."""
        if self._closed.is_set():
            return
        if self._started and not self.flush(wait_s, through_failures=False):
            logger.warning("Errata keeps what it could not send in %s, for the next run.", self._spool.folder)
        self._started = self._spools_at_once = True
        for signal in (self._closed, self._queued, self._spooled):
            signal.set()
        self._spool_queue()
        if lost := sum(map(len, self._unspooled)):
            self.drop(lost, "they could be neither sent nor spooled")

    def drop(self, count: int, reason: str) -> None:
        with self._lock:
            self.stats.dropped += count
        self.complain("Errata dropped %d, and %d so far: %s", count, self.stats.dropped, reason)

    def complain(self, message: str, *details: object) -> None:
        """Log each kind of trouble now and then, not for every action."""
        if time.monotonic() >= self._complained_at.get(message, float("-inf")) + _COMPLAIN_EVERY_S:
            self._complained_at[message] = time.monotonic()
            logger.warning(message, *details)

    def _keep_spooling(self) -> None:
        while self._queued.wait() and not self._closed.wait(_LINGER_S):
            self._queued.clear()
            self._spool_queue()

    def _spool_queue(self, *, durable: bool = True) -> None:
        with self._spooling:
            for batch in self._batches(len(self._queue)):
                try:
                    self._spool.write(batch, durable=durable)
                except SpoolFull:
                    self.drop(len(batch), f"the spool {self._spool.folder} is full (sdk.spool_bytes)")
                except OSError as error:
                    self.complain("Errata can't spool, and holds actions in memory instead: %s", error)
                    self._hold(sum(map(len, batch)))
                    self._unspooled.append(batch)
                if not self.failure:
                    self._spooled.set()

    def _batches(self, count: int) -> Iterator[list[bytes]]:
        while count:
            batch: list[bytes] = []
            size = 0
            while count and len(batch) < BATCH_ITEMS and size < BATCH_BYTES:
                item, count = self._queue.popleft(), count - 1
                self._hold(-len(item))
                size += len(item)
                try:
                    batch.append(self._prepare(item))
                except Exception as error:
                    self.drop(1, str(error))
            if batch:
                yield batch

    def _hold(self, size_bytes: int) -> None:
        with self._lock:
            self._held_bytes += size_bytes

    def _keep_sending(self) -> None:
        backoff_s = _LINGER_S
        while not self._closed.is_set():
            self._spooled.clear()
            try:
                wait_s = _LOOK_S if self._send_all() else _LINGER_S
                self.failure, backoff_s = None, _LINGER_S
            except Exception as error:
                self.failure, backoff_s = str(error), min(2 * backoff_s, _LONGEST_BACKOFF_S)
                self.complain("Errata can't deliver, and will go on trying: %s", error)
                wait_s = backoff_s * random.Random().uniform(0.5, 1)  # the program's own seed is left alone
            self._spooled.wait(wait_s)

    def _send_all(self) -> bool:
        """False when it is another process's turn."""
        try:
            return self._send_spooled()
        finally:  # a spool that has become read-only must not hold up what is in memory
            while self._unspooled:
                self._send(self._unspooled[0])
                self._hold(-sum(map(len, self._unspooled.popleft())))

    def _send_spooled(self) -> bool:
        if not self._spool.segments():
            return True
        with self._spool.turn_to_send() as is_ours:
            if is_ours:
                self._send_segments(deque(self._spool.segments()))
            return is_ours

    def _send_segments(self, waiting: deque[str]) -> None:
        while waiting and not self._closed.is_set():
            taken: list[str] = []
            batch: list[bytes] = []
            while waiting and len(batch) < BATCH_ITEMS and sum(map(len, batch)) < BATCH_BYTES:
                taken.append(waiting.popleft())
                with suppress(FileNotFoundError):
                    if (items := self._spool.read(taken[-1])) is None:
                        logger.error(
                            "Errata set aside %s in %s: it is damaged.", taken[-1], self._spool.folder
                        )
                    batch += items or []
            self._send(batch)
            self._spool.remove(taken)

    def _send(self, batch: Sequence[bytes]) -> None:
        refusals = self._deliver(batch) if batch else []
        self.failure = None
        self.stats.sent += len(batch) - len(refusals)
        self.stats.rejected += len(refusals)
        if refusals:
            self.complain("Errata rejected %d so far; the latest: %s", self.stats.rejected, refusals[-1])
