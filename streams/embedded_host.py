"""Runs a processor over the embedded log. Two at once do the work twice, and no harm."""

from threading import Event as Signal

from errata.schemas.events.base import Topic
from errata.schemas.progress import Progress, silent
from errata.streams.home import Home
from errata.streams.partition_runner import Observer, PartitionRunner, Processor

BATCH_RECORDS = 1000
POLL_INTERVAL_S = 0.02


def run_embedded(
    home: Home,
    processor: Processor,
    *,
    until_idle: bool,
    stop: Signal,
    progress: Progress = silent,
    observer: Observer | None = None,
) -> None:
    partitions = range(len(home.log.end_offsets(Topic.ACTIONS)))
    runners = [PartitionRunner(home, processor, partition, observer) for partition in partitions]
    done = 0
    while not stop.is_set():
        batches = {
            runner: home.log.read(Topic.ACTIONS, runner.partition, runner.next_offset, BATCH_RECORDS)
            for runner in runners
        }
        PartitionRunner.process_together(batches)
        if any(batches.values()):
            done += sum(map(len, batches.values()))
            progress("worker", done, None)
        elif until_idle:
            break
        else:
            stop.wait(POLL_INTERVAL_S)
    for runner in runners:
        runner.save()
