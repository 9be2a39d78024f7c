"""The work that `serve` does beside answering requests, a thread for each duty."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from threading import Event as Signal
from threading import Thread

from errata.schemas.clock import to_micros
from errata.schemas.errors import ErrataError
from errata.schemas.events.base import Topic, derived_id
from errata.schemas.events.delivery import Tick
from errata.streams.home import Home

logger = logging.getLogger(__name__)

RETRY_AFTER_S = 5
DRAIN_S = 20

Duty = Callable[[Home, Signal], None]
"""Runs until the signal is set. If it raises, it is started again."""


def write_ticks(home: Home, stop: Signal) -> None:
    while not stop.wait(home.settings.log.tick_interval_s):
        now = home.clock()
        partitions = range(len(home.log.end_offsets(Topic.ACTIONS)))
        home.log.append(
            [Tick(id=derived_id("tick", p, to_micros(now)), time=now, partition=p) for p in partitions]
        )


@contextmanager
def running(home: Home, duties: Mapping[str, Duty]) -> Iterator[None]:
    stop = Signal()
    threads = [
        Thread(target=_keep_up, args=(name, duty, home, stop), name=name, daemon=True)
        for name, duty in duties.items()
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join(DRAIN_S)


def _keep_up(name: str, duty: Duty, home: Home, stop: Signal) -> None:
    while not stop.is_set():
        try:
            duty(home, stop)
        except ErrataError as error:
            logger.error("The %s stopped, and will start again: %s", name, error)
        except Exception:
            logger.exception("The %s crashed, and will start again.", name)
        stop.wait(RETRY_AFTER_S)
