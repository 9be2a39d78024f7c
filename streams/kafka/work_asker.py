"""The home's end of shared work: it sends requests, and takes their replies in the order of sending."""

import logging
import time
from collections import deque
from collections.abc import Generator, Iterable
from contextlib import ExitStack, suppress
from functools import cached_property
from itertools import count, islice
from typing import Any
from uuid import uuid4

from kafka import KafkaAdminClient, KafkaConsumer, TopicPartition, errors

from errata.schemas.settings import Settings
from errata.streams.kafka import work_topics
from errata.streams.kafka.connection import explained, open_client
from errata.streams.kafka.work_topics import MAX_MESSAGE_BYTES, Work

logger = logging.getLogger(__name__)

OUT_PER_MEMBER = 64
"""Requests sent and not yet taken. At most these are done in vain when the asker stops early."""

_POLL_MS = 500
_ROLL_CALL_S = 2
_TO_THE_END = -1


class Asker:
    """For one thread. Closing it deletes what was sent and answered."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._kafka = settings.kafka
        self._clients = ExitStack()
        self._admin = open_client(KafkaAdminClient, self._kafka)
        self._clients.callback(self._admin.close)
        self._run, self._numbers = uuid4().hex, count()
        self._given_up: set[Work] = set()

    def members(self, work: Work) -> int:
        """How many processes offer this work now."""
        name = work_topics.requests_name(self._kafka, work)
        with explained(self._kafka):
            if work in self._given_up or name not in self._partitions:
                return 0
            try:
                return len(work_topics.describe_group(self._admin, self._kafka, work)["members"])
            except errors.GroupAuthorizationFailedError:
                self.give_up(work, f"Kafka denied the right to see the group {name}")
                return 0

    def give_up(self, work: Work, cause: str) -> None:
        self._given_up.add(work)
        logger.warning("This audit no longer shares %s: %s.", work, cause)

    def ask(
        self, work: Work, requests: Iterable[bytes], patience_s: float
    ) -> Generator[bytes | None, None, None]:
        """The first reply to each request, in order. It ends early when nobody is left to reply.

        None stands for a request that is too large to send.
        """
        waiting = iter(requests)
        window = OUT_PER_MEMBER * self.members(work)
        sent: deque[tuple[bytes, Any]] = deque()
        replies: dict[bytes, bytes | None] = {}
        with explained(self._kafka):
            while True:
                for request in islice(waiting, window - len(sent)):
                    sent.append(self._send(work, request))
                    replies[sent[-1][0]] = None
                if not sent:
                    return
                key, receipt = sent.popleft()
                if receipt:
                    receipt.get(self._kafka.timeout_s)
                    if not self._await(work, key, replies, patience_s):
                        return
                yield replies.pop(key)

    def close(self) -> None:
        with self._clients, suppress(errors.KafkaError):  # without the right to delete, they expire
            if "_producer" in self.__dict__:
                self._producer.flush(self._kafka.timeout_s)
                partitions = (
                    TopicPartition(name, n) for name, of in self._partitions.items() for n in range(of)
                )
                self._admin.delete_records(dict.fromkeys(partitions, _TO_THE_END))

    def _send(self, work: Work, request: bytes) -> tuple[bytes, Any]:
        name, number = work_topics.requests_name(self._kafka, work), next(self._numbers)
        key = f"{self._run}-{number}".encode()
        if len(request) > MAX_MESSAGE_BYTES:
            return key, None
        _ = self._consumer  # it must stand at the end of the replies before any is asked for
        return key, self._producer.send(name, request, key, partition=number % self._partitions[name])

    def _await(self, work: Work, key: bytes, replies: dict[bytes, bytes | None], patience_s: float) -> bool:
        began = called = time.monotonic()
        while replies[key] is None:
            for messages in self._consumer.poll(_POLL_MS).values():
                for message in messages:
                    if message.key in replies and replies[message.key] is None:  # a rebalance repeats some
                        replies[message.key] = message.value
            if replies[key] is None and time.monotonic() - called > _ROLL_CALL_S:
                called = time.monotonic()
                if called - began > patience_s:
                    self.give_up(work, f"a request had no reply in {patience_s:g} s")
                if not self.members(work):
                    return False
        return True

    @cached_property
    def _partitions(self) -> dict[str, int]:
        return work_topics.partition_counts(self._admin, self._settings)

    @cached_property
    def _producer(self) -> Any:
        producer = work_topics.open_producer(self._kafka)
        self._clients.callback(producer.close, timeout=0)
        return producer

    @cached_property
    def _consumer(self) -> Any:
        consumer = open_client(
            KafkaConsumer,
            self._kafka,
            enable_auto_commit=False,
            allow_auto_create_topics=False,
            auto_offset_reset="earliest",
            metrics_enabled=False,
        )
        self._clients.callback(consumer.close, autocommit=False, timeout_ms=1000)
        name = work_topics.replies_name(self._kafka)
        partition = TopicPartition(name, 0)
        consumer.assign([partition])
        consumer.seek(partition, consumer.end_offsets([partition])[partition])
        return consumer
