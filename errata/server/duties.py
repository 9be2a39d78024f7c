"""The work that `serve` does beside answering requests, a thread for each duty."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from threading import Event as Signal
from threading import Thread

from errata.analytics.snapshot import mark_current, publish
from errata.auditors.learning import learn
from errata.auditors.notifications import run_notifications
from errata.auditors.reviews import uphold
from errata.auditors.schedule import run_schedule
from errata.forgetting.erasing import finish
from errata.operations.pipeline import tick, work
from errata.operations.pruning import prune
from errata.operations.seals import keep_checking, keep_sealing
from errata.schemas.errors import ErrataError
from errata.streams.home import Busy, Home
from errata.streams.lookups import count_news
from errata.streams.partition_runner import Observer

logger = logging.getLogger(__name__)

RETRY_AFTER_S = 5
DRAIN_S = 15
LEARN_INTERVAL_S = 2
FORGET_INTERVAL_S = 60
FIRST_PRUNE_AFTER_S = 600
PRUNE_INTERVAL_S = 24 * 3600

Duty = Callable[[Home, Signal], None]
"""Runs until the signal is set. If it raises, it is started again."""
OnFailure = Callable[[str, Exception], None]


def home_duties(observer: Observer | None) -> dict[str, Duty]:
    """What only the server of the data folder does."""
    return {
        "worker": lambda home, stop: work(home, until_idle=False, stop=stop, observer=observer),
        "ticker": write_ticks,
        "learner": keep_learning,
        "publisher": keep_publishing,
        "schedule": run_schedule,
        "notifier": run_notifications,
        "pruner": prune_daily,
        "forgetter": finish_forgetting,
        "sealer": keep_sealing,
        "seal checker": keep_checking,
    }


def keep_learning(home: Home, stop: Signal) -> None:
    upheld_seq = 0
    while not stop.wait(LEARN_INTERVAL_S):
        home.sync()
        upheld_seq = uphold(home, upheld_seq)
        learn(home)


def keep_publishing(home: Home, stop: Signal) -> None:
    published_seq = None
    while True:
        home.sync()
        seq = home.store.last_seq()
        if published_seq is None or count_news(home.store, published_seq):
            publish(home)
        else:
            mark_current(home)
        published_seq = seq
        if stop.wait(home.settings.server.snapshot_interval_s):
            return


def prune_daily(home: Home, stop: Signal) -> None:
    wait_s = FIRST_PRUNE_AFTER_S
    while not stop.wait(wait_s):
        try:
            logger.info("Pruned: %s", prune(home))
            wait_s = PRUNE_INTERVAL_S
        except Busy:  # an audit is running
            wait_s = FIRST_PRUNE_AFTER_S


def finish_forgetting(home: Home, stop: Signal) -> None:
    """For a forget that was killed, or that ran in another data folder."""
    while not stop.is_set():
        with suppress(Busy):
            if finish(home):
                logger.info("Finished a forget that had been cut short.")
        stop.wait(FORGET_INTERVAL_S)


def write_ticks(home: Home, stop: Signal) -> None:
    while not stop.wait(home.settings.log.tick_interval_s):
        tick(home)


@contextmanager
def running(
    home: Home, duties: Mapping[str, Duty], on_failure: OnFailure = lambda *_: None
) -> Iterator[None]:
    stop = Signal()
    threads = [
        Thread(target=_keep_up, args=(name, duty, home, stop, on_failure), name=name, daemon=True)
        for name, duty in duties.items()
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        deadline = time.monotonic() + DRAIN_S
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))
            if thread.is_alive():
                logger.warning(
                    "The %s is still busy. It goes on from its last save at the next start.", thread.name
                )


def _keep_up(name: str, duty: Duty, home: Home, stop: Signal, on_failure: OnFailure) -> None:
    while not stop.is_set():
        try:
            return duty(home, stop)
        except ErrataError as error:
            logger.error("The %s stopped, and will start again: %s", name, error)
            on_failure(name, error)
        except Exception as error:
            logger.exception("The %s crashed, and will start again.", name)
            on_failure(name, error)
        stop.wait(RETRY_AFTER_S)
    return None
