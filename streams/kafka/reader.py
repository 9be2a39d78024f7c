"""Reading any partition from any offset, with no consumer group."""

import time
from typing import Any

from kafka import KafkaConsumer, TopicPartition, errors

from errata.schemas.settings.kafka import KafkaSettings
from errata.streams.kafka.connection import open_client
from errata.streams.kafka.foreign import REDACTED_HEADER, ForeignRecord
from errata.streams.log import Record

_POLL_MS = 200


def to_record(message: Any) -> Record:
    """From either client's message. A tombstone's value is empty."""
    kind = Record if REDACTED_HEADER in (message.headers or ()) else ForeignRecord
    return kind(message.offset, message.key, message.value or b"", message.timestamp)


class Reader:
    """For one thread at a time."""

    def __init__(self, settings: KafkaSettings, partitions: list[TopicPartition]) -> None:
        self._timeout_s = settings.timeout_s
        self._consumer = open_client(
            KafkaConsumer,
            settings,
            enable_auto_commit=False,
            allow_auto_create_topics=False,
            auto_offset_reset="earliest",
            isolation_level="read_committed",
            # A broker serves one fetch at a time, so one that waited for news would hold up the next.
            fetch_max_wait_ms=1,
            enable_incremental_fetch_sessions=False,
            metrics_enabled=False,
        )
        self._consumer.assign(partitions)
        for partition in partitions:
            self._consumer.seek(partition, 0)
        self._consumer.pause(*partitions)
        self._next_offsets: dict[TopicPartition, int] = {}
        self._ends: dict[TopicPartition, int] = {}

    def end_offsets(self, partitions: list[TopicPartition]) -> list[int]:
        self._ends |= self._consumer.end_offsets(partitions)
        return [self._ends[partition] for partition in partitions]

    def read(self, partition: TopicPartition, offset: int, limit: int) -> list[Record]:
        # An end only moves on, so the broker is asked only at the last one seen.
        if offset >= self._ends.get(partition, 0) and offset >= self.end_offsets([partition])[0]:
            return []
        if self._next_offsets.pop(partition, None) != offset:  # a seek throws away what was fetched ahead
            self._consumer.seek(partition, offset)
        self._consumer.resume(partition)
        try:
            records = self._poll(partition, self._ends[partition], limit)
            if not records:  # all before that end is gone, but there may be news behind it
                records = self._poll(partition, self.end_offsets([partition])[0], limit)
        finally:
            self._consumer.pause(partition)
        if records:
            self._next_offsets[partition] = records[-1].offset + 1
        return records

    def close(self) -> None:
        self._consumer.close(autocommit=False, timeout_ms=1000)

    def _poll(self, partition: TopicPartition, end: int, limit: int) -> list[Record]:
        deadline = time.monotonic() + self._timeout_s
        while time.monotonic() < deadline:
            if messages := self._consumer.poll(_POLL_MS, limit).get(partition):
                return list(map(to_record, messages))
            # What lies before the end may all be pruned, compacted away or a transaction's markers.
            if (self._consumer.position(partition, _POLL_MS) or 0) >= end:
                return []
        raise errors.KafkaTimeoutError(f"no records from {partition.topic} in {self._timeout_s:g} s")
