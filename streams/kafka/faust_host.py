"""Runs a processor under Faust. Workers of one group share the partitions of `actions`."""

import asyncio
import gc
import logging
import tempfile
import time
from collections.abc import AsyncIterable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Event as Signal
from typing import Any, TypeVar

from aiokafka.errors import GroupAuthorizationFailedError, TopicAuthorizationFailedError

from errata.schemas.errors import ErrataError, Unavailable
from errata.schemas.events.base import Topic
from errata.schemas.progress import Progress, silent
from errata.streams.home import Home
from errata.streams.kafka.assignment import Assignment, LayoutChanged
from errata.streams.kafka.faust_app import BatchApp
from errata.streams.partition_runner import Observer, Processor

logger = logging.getLogger(__name__)

T = TypeVar("T")

WATCH_INTERVAL_S = 0.1
SWEEP_INTERVAL_S = 2
RETRY_INTERVAL_S = 2
STOP_TIMEOUT_S = 10


def run_faust(
    home: Home,
    processor: Processor,
    *,
    until_idle: bool,
    stop: Signal,
    progress: Progress = silent,
    observer: Observer | None = None,
) -> None:
    """Work until `stop` is set, or with `until_idle` until the group has done what was there at first.

    It may run in any thread. A log that is out of reach at the start is an error. Later outages are
    waited out, except with `until_idle`.
    """
    assignment = Assignment(home, processor, stop, progress, observer)
    ends = home.log.end_offsets(Topic.ACTIONS)
    goal = _Goal(home, assignment, ends) if until_idle else None
    if not until_idle:
        gc.freeze()  # or each full collection walks all that was imported, and holds flags up for 70 ms
    while not stop.is_set() and not (goal and goal.reached()):
        try:
            home.log.end_offsets(Topic.ACTIONS)  # Faust would report an outage in pages of tracebacks
            with tempfile.TemporaryDirectory(prefix="errata-faust-") as folder:
                asyncio.run(_Worker(home, assignment, stop, goal).run(Path(folder)))
        except LayoutChanged as change:
            logger.warning("%s The worker joins its group again.", change)
        except Unavailable as error:
            if until_idle:
                raise
            logger.warning("%s The worker will try again.", error)
            stop.wait(RETRY_INTERVAL_S)


class _Goal:
    """The end of the log as it was at the start, and a limit to the wait for it."""

    def __init__(self, home: Home, assignment: Assignment, ends: list[int]) -> None:
        kafka = home.settings.kafka
        self._patience_s = kafka.session_timeout_s + kafka.timeout_s + home.settings.log.checkpoint_interval_s
        self._group = kafka.group_name
        self._assignment = assignment
        self._ends = ends
        self._backlog = -1
        self._moved_at = time.monotonic()

    def reached(self) -> bool:
        backlog = self._backlog and self._assignment.backlog(self._ends)  # once reached, it stays so
        if backlog != self._backlog:
            self._backlog, self._moved_at = backlog, time.monotonic()
        elif backlog and time.monotonic() - self._moved_at > self._patience_s:
            raise Unavailable(
                f"{backlog:,} records have waited for {self._patience_s:g} s. Another worker of the group "
                f"{self._group} holds them, and is stuck or runs other rules. Stop it and try again."
            )
        return not backlog


class _Worker:
    """One life of a Faust app."""

    def __init__(self, home: Home, assignment: Assignment, stop: Signal, goal: _Goal | None) -> None:
        self._settings = home.settings.kafka
        self._assignment = assignment
        self._stop = stop
        self._goal = goal
        self._failure: Exception | None = None
        self._idle = False

    async def run(self, folder: Path) -> None:
        app = self._app(folder)
        starting = asyncio.create_task(app.start())
        try:
            await self._watch(app, starting)
            self._assignment.save()  # before leaving the group, so that the next owner finds it
        finally:
            starting.cancel()
            with suppress(Exception):  # a crashed app can hang, and has nothing left to save
                await asyncio.wait_for(app.stop(), STOP_TIMEOUT_S)
            self._assignment.assign([])

    def _app(self, folder: Path) -> BatchApp:
        app = BatchApp(self._settings, folder, self._positions)

        async def process(batches: AsyncIterable[Any]) -> None:
            async for batch in batches:
                self._guarded(partial(self._assignment.take, batch))
                self._idle = not batch

        async def on_revoked(*_: Any, **__: Any) -> None:
            self._guarded(self._assignment.save)
            self._assignment.release()

        async def on_assigned(*arguments: Any, **_: Any) -> None:
            _app, partitions = arguments
            self._assignment.assign(each.partition for each in partitions)

        app.agent(app.batches, name="errata.process")(process)
        app.on_partitions_revoked.connect(on_revoked)
        app.on_partitions_assigned.connect(on_assigned)
        return app

    async def _watch(self, app: BatchApp, starting: asyncio.Task[None]) -> None:
        sweep_at = time.monotonic() + SWEEP_INTERVAL_S
        publishing: asyncio.Task[None] | None = None
        while not self._stop.is_set():
            self._raise_any_failure(app, starting)
            sweep_is_due = time.monotonic() >= sweep_at
            if self._goal and (self._idle or sweep_is_due) and self._goal.reached():
                break
            self._idle = False
            if sweep_is_due:
                self._guarded(self._assignment.sweep)
                if (not publishing or publishing.done()) and (positions := self._positions()):
                    publishing = asyncio.create_task(app.publish(positions))
                sweep_at = time.monotonic() + SWEEP_INTERVAL_S
            await asyncio.sleep(WATCH_INTERVAL_S)
        self._raise_any_failure(app, starting)
        if positions := self._positions():
            await asyncio.wait([asyncio.create_task(app.publish(positions))], timeout=1)

    def _positions(self) -> dict[int, int]:
        return self._guarded(self._assignment.positions) or {}

    def _guarded(self, work: Callable[[], T]) -> T | None:
        """Faust would log an agent's exception, skip the batch and go on. Here it ends the app."""
        try:
            return None if self._failure else work()
        except Exception as error:
            self._failure = error
            return None

    def _raise_any_failure(self, app: BatchApp, starting: asyncio.Task[None]) -> None:
        if self._failure:
            raise self._failure
        crash = app.failure() or (starting.exception() if starting.done() else None)
        if isinstance(crash, GroupAuthorizationFailedError | TopicAuthorizationFailedError):
            raise ErrataError(
                f"Kafka denied the worker a right: {crash}. `errata topics` lists the rights to ask for."
            ) from crash
        if crash:
            raise Unavailable(f"Faust lost Kafka at {self._settings.servers}: {crash!r}.") from crash
