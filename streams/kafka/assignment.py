"""The partitions that one worker holds, and what it does with the records that Faust brings."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from threading import Event as Signal

from errata.schemas.errors import Unavailable
from errata.schemas.events.base import Topic
from errata.schemas.progress import Progress
from errata.streams.home import Home
from errata.streams.log import Record
from errata.streams.partition_runner import Observer, PartitionRunner, Processor, last_checkpoint

logger = logging.getLogger(__name__)

BATCH_RECORDS = 1000


class LayoutChanged(Unavailable):
    """`actions` has more partitions, or was made again. Faust would go by the old ones for five minutes."""


class Assignment:
    """Trusts Faust with neither position nor completeness: a rebalance can drop what it has queued.

    A partition's position is its runner's, and a runner starts from the last checkpoint, whichever
    worker wrote it. Records that come twice are skipped, and those that never come are read from the log.
    """

    def __init__(
        self, home: Home, processor: Processor, stop: Signal, progress: Progress, observer: Observer | None
    ) -> None:
        self._home = home
        self._processor = processor
        self._stop = stop
        self._progress = progress
        self._observer = observer
        self._partitions: set[int] = set()
        self._runners: dict[int, PartitionRunner] = {}
        self._behind_at: dict[int, int] = {}
        self._done = 0
        self._layout = home.kafka.layout(Topic.ACTIONS)

    def assign(self, partitions: Iterable[int]) -> None:
        self._partitions = set(partitions)
        self._runners = {each: self._runners[each] for each in self._partitions & self._runners.keys()}
        logger.info("This worker has partitions %s.", sorted(self._partitions))

    def release(self) -> None:
        """A rebalance has begun. The runners stay until it ends, since most partitions come back."""
        self._partitions = set()

    def positions(self) -> dict[int, int]:
        return {partition: self._runner(partition).next_offset for partition in self._partitions}

    def take(self, fetched: Mapping[int, Sequence[Record]]) -> None:
        screened = self._home.kafka.screened
        # A partition with no records takes part too, since it may be time for its checkpoint.
        batches = {each: screened(Topic.ACTIONS, fetched.get(each, ())) for each in sorted(self._partitions)}
        if all(self._fill(partition, records[0].offset) for partition, records in batches.items() if records):
            self._process(batches)

    def sweep(self) -> None:
        """Move on any partition that was behind at the last sweep, and has not moved since."""
        ends = self._home.log.end_offsets(Topic.ACTIONS)
        self._check_layout()
        for partition, position in self.positions().items():
            if self._behind_at.get(partition) == position:
                self._fill(partition, min(ends[partition], position + BATCH_RECORDS))
        self._behind_at = {each: at for each, at in self.positions().items() if at < ends[each]}

    def backlog(self, ends: Sequence[int]) -> int:
        """The offsets before `ends` that no worker has done. The others' work shows in their checkpoints."""
        backlog = 0
        for partition, end in enumerate(ends):
            position = self._known_position(partition)
            first = self._home.log.read(Topic.ACTIONS, partition, position, 1) if position < end else []
            backlog += max(0, end - first[0].offset) if first else 0
        return backlog

    def save(self) -> None:
        for runner in self._runners.values():
            runner.save()

    def _check_layout(self) -> None:
        before, self._layout = self._layout, self._home.kafka.layout(Topic.ACTIONS)
        name = self._home.settings.kafka.topic_name(Topic.ACTIONS)
        if self._layout.identity != before.identity:
            self._runners.clear()
            raise LayoutChanged(f"The topic {name} was made anew, and is read from its beginning.")
        if self._layout != before:
            self.save()
            raise LayoutChanged(f"The topic {name} now has {self._layout.partitions} partitions.")

    def _known_position(self, partition: int) -> int:
        if partition in self._runners:
            return self._runners[partition].next_offset
        checkpoint = last_checkpoint(self._home, partition)
        return checkpoint.next_offset if checkpoint and checkpoint.made_by == self._processor.version else 0

    def _fill(self, partition: int, end: int) -> bool:
        """Apply everything before `end`. False if told to stop first."""
        while (offset := self._runner(partition).next_offset) < end:
            if self._stop.is_set():
                return False
            records = self._home.log.read(Topic.ACTIONS, partition, offset, min(BATCH_RECORDS, end - offset))
            if not records:
                break
            logger.debug("Read %d records of partition %d that Faust didn't bring.", len(records), partition)
            self._process({partition: records})
        return True

    def _process(self, batches: Mapping[int, Sequence[Record]]) -> None:
        work = {self._runner(partition): records for partition, records in batches.items()}
        fresh = sum(record.offset >= runner.next_offset for runner in work for record in work[runner])
        try:
            PartitionRunner.process_together(work)
        except BaseException:
            self._runners.clear()  # their state is ahead of the log, and must not be saved
            raise
        if fresh:
            self._done += fresh
            self._progress("worker", self._done, None)

    def _runner(self, partition: int) -> PartitionRunner:
        if partition >= self._layout.partitions:  # the group's leader saw it first
            self._home.kafka.doubt_topics()
            self._check_layout()
            raise Unavailable(f"Not every broker knows partition {partition} yet.")
        if partition not in self._runners:
            self._runners[partition] = PartitionRunner(self._home, self._processor, partition, self._observer)
        return self._runners[partition]
