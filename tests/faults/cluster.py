"""Scenarios in which Kafka's workers and brokers come and go under load."""

import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from threading import Event as Signal

from errata.ingest.appending import ingest_rows
from errata.schemas.errors import Unavailable
from errata.streams.kafka.topics import describe
from errata.streams.partition_runner import lag
from tests.faults.trial import SESSION_TIMEOUT_S
from tests.support.workers import wait_until

FEED_INTERVAL_S = 0.2


class Workers:
    """Each in a process and a data folder of its own."""

    def __init__(self, trial):
        self._trial, self._numbers, self.running = trial, count(), {}

    def join(self, folder=None):
        folder = folder or self._trial.folder / f"worker-{next(self._numbers)}"
        self.running[folder] = self._trial.start("worker", folder=folder)

    def leave(self):
        worker = self.running.pop(self._any())
        worker.send(signal.SIGTERM)
        assert worker.wait() == 0, worker.output

    def kill(self):
        self.running.pop(folder := self._any()).kill()
        return folder

    def wipe(self):
        shutil.rmtree(folder := self.kill(), ignore_errors=True)
        self.join(folder)

    def pause(self):
        worker = self.running[self._any()]
        worker.send(signal.SIGSTOP)
        time.sleep(2 * SESSION_TIMEOUT_S + 1)
        worker.send(signal.SIGCONT)

    def _any(self):
        return self._trial.dice.choice(list(self.running))


@contextmanager
def under_load(trial, seconds):
    """Two workers and a steady producer. At the end those workers must catch up by themselves."""
    workers, hurry = Workers(trial), Signal()
    trial.ingest(trial.rows[:20])
    workers.join()
    workers.join()
    _wait_for_workers(trial)
    with ThreadPoolExecutor(1) as thread:
        feeding = thread.submit(_feed, trial, trial.rows[20:], seconds, hurry)
        try:
            yield workers
        finally:
            hurry.set()
        feeding.result()
    _wait_for_workers(trial)
    while workers.running:
        workers.leave()


def _feed(trial, rows, seconds, hurry):
    size = max(1, int(len(rows) * FEED_INTERVAL_S / seconds))
    with trial.home(trial.folder / "producer") as home:
        while rows:
            batch = rows if hurry.wait(FEED_INTERVAL_S) else rows[:size]
            wait_until(lambda: _answers(ingest_rows, home, batch), "Kafka takes a batch", 300)  # noqa: B023
            trial.acknowledge(batch)
            rows = rows[len(batch) :]


def _wait_for_workers(trial):
    with trial.home() as home:
        wait_until(lambda: not any(_answers(lag, home) or [1]), "the workers have caught up", 300)


def _answers(call, *arguments):
    try:
        return call(*arguments)
    except Unavailable:
        return None


def changing_workers(trial):
    with under_load(trial, seconds=60) as workers:
        changes = {
            "a worker joins": workers.join,
            "a worker leaves": workers.leave,
            "kill -9 of a worker among others": workers.kill,
            "a worker's disk is wiped": workers.wipe,
            "a paused worker wakes without its partitions": workers.pause,
        }
        for fault in trial.dice.sample(list(changes), len(changes)):
            changes[fault]()
            trial.faults[fault] += 1
            time.sleep(trial.dice.uniform(1, 2 * SESSION_TIMEOUT_S))
            if len(workers.running) < 2:
                workers.join()
                trial.faults["a worker joins"] += 1
                time.sleep(trial.dice.uniform(2, 4))
    trial.finish(stages=["audit", "snapshot"])


def killed_brokers(trial, cluster):
    """Each broker in turn. A retried append may reorder events, so only a replay can be compared."""
    alone = len(cluster.brokers) == 1
    outages_s = iter(trial.dice.sample([1, 25], 2))  # shorter and longer than the clients' patience
    with under_load(trial, seconds=30 + 30 * len(cluster.brokers)):
        for broker in cluster.brokers * 2 if alone else trial.dice.sample(cluster.brokers, 3):
            time.sleep(trial.dice.uniform(1, 4))
            broker.kill()
            trial.faults["the broker restarts" if alone else "one of three brokers is killed"] += 1
            if alone:
                time.sleep(next(outages_s))
            else:
                _wait_for_progress(trial)
            broker.start()
            wait_until(lambda: _answers(_copies_are_in_sync, trial), "the broker has caught up", 300)
    trial.finish(like_a_clean_run=[], stages=["audit", "snapshot"])


def _wait_for_progress(trial):
    before = len(trial.acknowledged)
    goal = min(before + 10, trial.actions)
    wait_until(lambda: len(trial.acknowledged) >= goal, "two brokers take appends", 300)


def _copies_are_in_sync(trial):
    with trial.home() as home, home.kafka.admin() as admin:
        return all(
            each.fewest_in_sync == each.replication for each in describe(admin, home.settings).values()
        )
