"""The log on Kafka."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, Generic, TypeVar

from kafka import KafkaAdminClient, KafkaProducer, TopicPartition

from errata.schemas.clock import Clock, to_micros
from errata.schemas.codec import Codec
from errata.schemas.errors import ErrataError, Unavailable
from errata.schemas.events.base import Event, Topic
from errata.schemas.redaction import Redactor
from errata.schemas.settings import Settings
from errata.streams.kafka import topics
from errata.streams.kafka.connection import explained, open_client
from errata.streams.kafka.erasures import Erasures
from errata.streams.kafka.foreign import REDACTED_HEADER, Screen
from errata.streams.kafka.reader import Reader
from errata.streams.log import Record, partition_of, route

C = TypeVar("C")

TOPICS_INTERVAL_S = 10

_Message = tuple[Topic, int, bytes, bytes | None]
_BATCH_BYTES = 2**18
_LINGER_MS = 20  # only while a long append is still being handed over: its flush ends the wait


class _Renewed(Generic[C]):
    """A client that is opened on first use, and again after an error or a fork."""

    def __init__(self, open_: Callable[[], C], close: Callable[[C], None]) -> None:
        self._open = open_
        self._close = close
        self._lock = threading.Lock()
        self._by_process: dict[int, C] = {}

    def get(self) -> C:
        with self._lock:
            if os.getpid() not in self._by_process:
                self._by_process[os.getpid()] = self._open()
            return self._by_process[os.getpid()]

    def close(self) -> None:
        with self._lock:
            client = self._by_process.pop(os.getpid(), None)
        if client is not None:
            with suppress(Exception):  # it is being dropped because it may be broken
                self._close(client)


class KafkaLog:
    """Connects, and creates any missing topic, on first use. From then on it follows the topics' changes."""

    def __init__(self, settings: Settings, codec: Codec, clock: Clock) -> None:
        self._settings = settings
        self._codec = codec
        self._clock = clock
        self.screen = Screen(codec, Redactor(settings.redaction))
        self._names = {topic: settings.kafka.topic_name(topic) for topic in Topic}
        self._topics: dict[Topic, topics.TopicState] = {}
        self._topics_due = 0.0
        self._producer = _Renewed(self._open_producer, lambda producer: producer.close(timeout=0))
        self._reader = _Renewed(self._open_reader, Reader.close)
        self._reading = threading.Lock()
        self._erasures: dict[str, Erasures] = {}

    def append(self, events: Sequence[Event]) -> None:
        messages: list[_Message] = []
        # By the erasures that reading has come across: a process that only writes needs no consumer.
        for event in self._of_these_topics().erased.kept(events) if events else ():
            key, partition = route(event, self._state(event.topic).partitions, self._settings.log)
            messages.append((event.topic, partition, key, self._codec.encode(event)))
        if messages:
            self._send(messages, are_redacted=True)
            self._of_these_topics().note(events)

    def append_raw(self, topic: Topic, key: bytes, value: bytes) -> None:
        self._send([(topic, partition_of(key, self._state(topic).partitions), key, value)])

    def read(self, topic: Topic, partition: int, offset: int, limit: int = 500) -> list[Record]:
        while records := self._read(topic, partition, offset, limit):
            if kept := self.screened(topic, records):
                return kept
            offset = records[-1].offset + 1
        return []

    def screened(self, topic: Topic, records: Sequence[Record]) -> list[Record]:
        """As they may be read: redacted, and without what was forgotten."""
        if topic is Topic.CHECKPOINTS or not records:
            return list(records)
        redacted = self.screen.redacted(records) if topic is Topic.ACTIONS else records
        return self._of_these_topics().obeyed(redacted)

    def _of_these_topics(self) -> Erasures:
        if (identity := self._state(Topic.CONTROL).identity) not in self._erasures:
            self._erasures = {identity: Erasures(self._codec, partial(self._read, Topic.CONTROL, 0))}
        return self._erasures[identity]

    def _read(self, topic: Topic, partition: int, offset: int, limit: int = 500) -> list[Record]:
        self._state(topic)
        with self._reading, self._using(self._reader) as reader:
            return reader.read(TopicPartition(self._names[topic], partition), offset, limit)

    def end_offsets(self, topic: Topic) -> list[int]:
        self._state(topic)
        with self._reading, self._using(self._reader) as reader:
            return reader.end_offsets(self._partitions(topic))

    def forget(self, topic: Topic, keys: Sequence[tuple[int, bytes]]) -> None:
        """Write a tombstone for each partition and key of a compacted topic."""
        if keys:
            self._send([(topic, partition, key, None) for partition, key in keys])

    def trim(self, topic: Topic, first_kept: Mapping[int, int]) -> None:
        """Delete each partition's records before the given offset."""
        if first_kept:
            with self.admin() as admin:
                name = self._names[topic]
                admin.delete_records({TopicPartition(name, each): at for each, at in first_kept.items()})

    def close(self) -> None:
        self._producer.close()
        self._reader.close()

    def identity(self) -> str:
        return " ".join(self._state(topic).identity for topic in Topic if topic is not Topic.CHECKPOINTS)

    def layout(self, topic: Topic) -> topics.Layout:
        return self._state(topic).layout

    def doubt_topics(self) -> None:
        """Ask the cluster about them again at the next use."""
        self._topics_due = 0

    @contextmanager
    def admin(self) -> Iterator[Any]:
        """A `KafkaAdminClient`, whose errors are explained."""
        client = open_client(KafkaAdminClient, self._settings.kafka)
        try:
            with explained(self._settings.kafka):
                yield client
        finally:
            client.close()

    def _send(self, messages: Sequence[_Message], *, are_redacted: bool = False) -> None:
        now_ms = to_micros(self._clock()) // 1000  # stands only on a topic that lacks LogAppendTime
        timeout_s = self._settings.kafka.timeout_s
        headers = {Topic.ACTIONS: [REDACTED_HEADER]} if are_redacted else {}
        with self._using(self._producer) as producer:
            for topic, partition in {message[:2] for message in messages}:
                if partition not in producer.partitions_for(self._names[topic]):
                    raise Unavailable(f"Not every broker knows partition {partition} of {topic} yet.")
            receipts = [
                producer.send(self._names[topic], value, key, headers.get(topic), partition, now_ms)
                for topic, partition, key, value in messages
            ]
            producer.flush(timeout_s)
            for receipt in receipts:  # a flush returns even when sends have failed
                receipt.get(timeout_s)

    @contextmanager
    def _using(self, client: _Renewed[C]) -> Iterator[C]:
        try:
            with explained(self._settings.kafka):
                yield client.get()
        except ErrataError:
            client.close()  # after one refused batch, an idempotent producer fails all that follow
            raise

    def _state(self, topic: Topic) -> topics.TopicState:
        if not self._topics:
            with self.admin() as admin:
                self._topics = topics.ensure(admin, self._settings)
            self._topics_due = time.monotonic() + TOPICS_INTERVAL_S
        elif time.monotonic() >= self._topics_due:
            self._follow_topics()
        return self._topics[topic]

    def _follow_topics(self) -> None:
        """A deleted topic is not created here, since whoever deleted it may be about to."""
        self._topics_due = time.monotonic() + TOPICS_INTERVAL_S
        try:
            with self.admin() as admin:
                found = topics.describe(admin, self._settings)
        except Unavailable:  # perhaps only one broker: the work in hand may still succeed
            return
        if gone := [name for topic, name in self._names.items() if topic not in found]:
            self.doubt_topics()
            raise Unavailable(
                f"Kafka no longer has {', '.join(gone)}. Create what `errata topics` lists, "
                "or start Errata again, which does so."
            )
        if any(found[topic].layout != self._topics[topic].layout for topic in Topic):
            with self._reading:
                self._topics = found
                self.close()  # the clients know only the old partitions

    def _partitions(self, topic: Topic) -> list[TopicPartition]:
        return [TopicPartition(self._names[topic], each) for each in range(self._topics[topic].partitions)]

    def _open_reader(self) -> Reader:
        return Reader(self._settings.kafka, [each for topic in Topic for each in self._partitions(topic)])

    def _open_producer(self) -> Any:
        timeout_ms = int(self._settings.kafka.timeout_s * 1000)
        return open_client(
            KafkaProducer,
            self._settings.kafka,
            acks="all",
            enable_idempotence=True,
            allow_auto_create_topics=False,
            batch_size=_BATCH_BYTES,
            linger_ms=_LINGER_MS,
            max_request_size=topics.MAX_CHECKPOINT_BYTES + topics.FRAMING_BYTES,
            max_block_ms=timeout_ms,
            delivery_timeout_ms=timeout_ms,
            request_timeout_ms=timeout_ms // 2,  # leaves time to try the next leader
            metrics_enabled=False,
        )
