"""The delivery rules, the same under Faust and under the embedded host."""

import logging
import time
import zlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol
from uuid import uuid4

from errata.schemas.clock import from_micros
from errata.schemas.errors import BadMessage
from errata.schemas.events.base import Event, Topic
from errata.schemas.events.delivery import Checkpoint, Forget
from errata.schemas.jsons import dump_json
from errata.schemas.redaction import Redactor
from errata.streams.dead_letters import dead_letter
from errata.streams.home import Home
from errata.streams.log import Record

logger = logging.getLogger(__name__)

_GOLDEN_RATIO = 1.618  # its multiples fall evenly between 0 and 1, however many there are
_SMALL_STATE_BYTES = 2 * 2**20

Observer = Callable[[Sequence[Event], Sequence[Event]], None]
"""Told of each batch's inputs and outputs, once the outputs are on the log."""


class Processor(Protocol):
    """Pure: the same events in the same order give the same outputs, with the same ids."""

    version: str

    def start(self) -> Any: ...

    def step(self, state: Any, event: Event) -> tuple[Any, list[Event]]: ...

    def dump(self, state: Any) -> bytes: ...

    def load(self, data: bytes) -> Any:
        """Raises `ValueError` for anything but what `dump` wrote."""


class _Applied(NamedTuple):
    inputs: list[Event]
    outputs: list[Event]
    next_offset: int


class PartitionRunner:
    """Runs a processor over one partition of `actions`, from its last checkpoint.

    After any exception the state is ahead of the log: drop the runner and make a new one.
    """

    def __init__(
        self, home: Home, processor: Processor, partition: int, observer: Observer | None = None
    ) -> None:
        self._home = home
        self._processor = processor
        self._observer = observer
        self._redactor = Redactor(home.settings.redaction)
        self.partition = partition
        self._topic_id = _topic_id(home)
        checkpoint = last_checkpoint(home, partition)
        self._state, self.next_offset = self._restore(checkpoint)
        self._replay_until = max(checkpoint.next_offset, checkpoint.replay_until) if checkpoint else 0
        self._saved_offset = self.next_offset
        self._save_at = self._next_turn()

    def process(self, records: Sequence[Record]) -> None:
        self.process_together({self: records})

    @staticmethod
    def process_together(batches: Mapping["PartitionRunner", Sequence[Record]]) -> None:
        """The commit order: outputs are acknowledged first, and only then may state and position be saved.

        All the partitions share one append, since waiting for it is most of a small batch's time.
        """
        applied = [runner._apply(records) for runner, records in batches.items()]
        if outputs := [output for batch in applied for output in batch.outputs]:
            next(iter(batches))._append(outputs)
        for runner, batch in zip(batches, applied, strict=True):
            runner.next_offset = batch.next_offset
            if runner._observer and (batch.inputs or batch.outputs):
                runner._observer(batch.inputs, batch.outputs)
        for runner in batches:
            if time.monotonic() >= runner._save_at:
                runner.save()

    def save(self) -> None:
        if self.next_offset != self._saved_offset and self._has_place_to_save():
            checkpoint = Checkpoint(
                id=uuid4().hex,
                time=self._home.clock(),
                made_by=self._processor.version,
                partition=self.partition,
                next_offset=self.next_offset,
                topic_id=self._topic_id,
                replay_until=self._replay_until,
                state=_packed(self._processor.dump(self._state)),
            )
            try:
                self._home.log.append([checkpoint])
            except BadMessage as error:  # the last one stays valid, and only a restart is slower
                logger.warning("Partition %d has no new checkpoint: %s.", self.partition, error)
            self._saved_offset = self.next_offset
        self._save_at = self._next_turn()

    def _has_place_to_save(self) -> bool:
        if self._home.on_kafka and self.partition >= self._home.kafka.layout(Topic.CHECKPOINTS).partitions:
            name = self._home.settings.kafka.topic_name(Topic.CHECKPOINTS)
            logger.warning("%s lacks partition %d. Add it with kafka-topics --alter.", name, self.partition)
            return False
        return True

    def _next_turn(self) -> float:
        """A save holds up the worker, so the partitions take turns over the interval."""
        interval_s = self._home.settings.log.checkpoint_interval_s
        turn_s = interval_s * (self.partition * _GOLDEN_RATIO % 1)
        now = time.monotonic()
        return now + interval_s - (now - turn_s) % interval_s

    def _apply(self, records: Sequence[Record]) -> _Applied:
        inputs: list[Event] = []
        outputs: list[Event] = []
        records = [record for record in records if record.offset >= self.next_offset]
        for record in records:
            try:
                event = self._home.codec.decode(record.value)
                self._state, derived = self._processor.step(self._state, event)
            except BadMessage as error:
                outputs.append(self._dead_letter(record, str(error)))
            else:
                if self._observer:  # otherwise each is freed while it is still in the CPU's cache
                    inputs.append(event)
                if type(event) is Forget:  # the last checkpoint still holds what went
                    self._save_at = 0
                outputs += map(_as_history, derived) if record.offset < self._replay_until else derived
        return _Applied(inputs, outputs, records[-1].offset + 1 if records else self.next_offset)

    def _append(self, outputs: Sequence[Event]) -> None:
        """An output that the log can never take must not hold up its partition for ever."""
        try:
            self._home.log.append(outputs)
        except BadMessage as error:
            if len(outputs) > 1:
                self._append(outputs[: len(outputs) // 2])
                self._append(outputs[len(outputs) // 2 :])
            else:
                self._home.log.append([self._refused(outputs[0], str(error))])

    def _refused(self, output: Event, reason: str) -> Event:
        about = {"kind": type(output).__name__, "id": output.id, "cause": output.cause}
        return dead_letter(
            dump_json(about | {"action_id": getattr(output, "action_id", None)}).encode(),
            self._redactor,
            source=str(output.topic),
            position=0,  # it never had one
            reason=reason,
            time=output.time,
        )

    def _dead_letter(self, record: Record, reason: str) -> Event:
        return dead_letter(
            record.value,
            self._redactor,
            source=f"{Topic.ACTIONS}/{self.partition}",
            position=record.offset,
            reason=reason,
            time=from_micros(record.appended_ms * 1000),
        )

    def _restore(self, checkpoint: Checkpoint | None) -> tuple[Any, int]:
        if checkpoint and checkpoint.made_by == self._processor.version:
            try:
                return self._processor.load(zlib.decompress(checkpoint.state)), checkpoint.next_offset
            except (ValueError, zlib.error):
                logger.warning("The checkpoint of partition %d is damaged; replaying.", self.partition)
        return self._processor.start(), 0


def _as_history(output: Event) -> Event:
    """A new rule must wake nobody for what it finds in last month's actions."""
    return output.model_copy(update={"origin": "import"}) if output.origin == "live" else output


def _packed(state: bytes) -> bytes:
    """A small state is mostly hashes. Compressing it would gain little, and hold up the flags."""
    return zlib.compress(state, level=1 if len(state) > _SMALL_STATE_BYTES else 0)


def _topic_id(home: Home) -> str | None:
    return home.kafka.layout(Topic.ACTIONS).identity if home.on_kafka else None


def _end(home: Home, topic: Topic, partition: int) -> int:
    """0 for a partition that the topic lacks, as `checkpoints` does while partitions are being added."""
    ends = home.log.end_offsets(topic)
    return ends[partition] if partition < len(ends) else 0


def last_checkpoint(home: Home, partition: int) -> Checkpoint | None:
    end = _end(home, Topic.CHECKPOINTS, partition)
    records = home.log.read(Topic.CHECKPOINTS, partition, end - 1, 1) if end else []
    try:
        event = home.codec.decode(records[0].value) if records else None
    except BadMessage:
        return None
    if not isinstance(event, Checkpoint) or event.topic_id not in (None, _topic_id(home)):
        return None
    # One that is past the end is damaged, or outlived its topic. Going by it would skip new actions.
    return event if 0 <= event.next_offset <= _end(home, Topic.ACTIONS, partition) else None


def awaits_replay(home: Home, version: str) -> bool:
    """Whether there are actions that only another version of the processor has seen."""
    partitions = range(len(home.log.end_offsets(Topic.ACTIONS)))
    checkpoints = filter(None, (last_checkpoint(home, partition) for partition in partitions))
    return any(each.made_by != version or each.next_offset < each.replay_until for each in checkpoints)


def lag(home: Home) -> list[int]:
    """For each partition, the records that no worker has checkpointed yet."""
    return [
        end - (checkpoint.next_offset if (checkpoint := last_checkpoint(home, partition)) else 0)
        for partition, end in enumerate(home.log.end_offsets(Topic.ACTIONS))
    ]
