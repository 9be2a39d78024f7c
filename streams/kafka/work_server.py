"""An auditor's end of shared work: one member of a consumer group, which replies to requests."""

import logging
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from threading import Event as Signal
from typing import Any

from kafka import KafkaConsumer, OffsetAndMetadata, TopicPartition
from kafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor

from errata.schemas.errors import Unavailable
from errata.schemas.settings.kafka import KafkaSettings
from errata.streams.kafka import work_topics
from errata.streams.kafka.connection import GROUP_METADATA_AGE_MS, explained, open_client
from errata.streams.kafka.work_topics import MAX_MESSAGE_BYTES, Work

logger = logging.getLogger(__name__)

_POLL_MS = 500
_RETRY_S = 5
_SPARE_REQUESTS = 128  # fetched ahead of the threads

_InHand = dict[TopicPartition, deque[tuple[int, Future[None]]]]


def serve(
    settings: KafkaSettings, work: Work, reply: Callable[[bytes], bytes], threads: int, stop: Signal
) -> None:
    """Reply to each request at least once, until `stop`. It outlasts an outage of Kafka."""
    while not stop.is_set():
        try:
            with explained(settings):
                _serve(settings, work, reply, threads, stop)
        except Unavailable as error:
            logger.warning("%s Trying again in %d s.", error, _RETRY_S)
            stop.wait(_RETRY_S)


def _serve(
    settings: KafkaSettings, work: Work, reply: Callable[[bytes], bytes], threads: int, stop: Signal
) -> None:
    def answer(message: Any) -> None:
        receipt = producer.send(
            work_topics.replies_name(settings), reply(message.value or b""), message.key, partition=0
        )
        receipt.get(settings.timeout_s)

    in_hand: _InHand = {}
    with ExitStack() as stack:
        producer = work_topics.open_producer(settings)
        stack.callback(producer.close, timeout=0)
        pool = ThreadPoolExecutor(threads, f"errata-{work}")
        stack.callback(pool.shutdown, cancel_futures=True)
        consumer = _join(settings, work)
        stack.callback(consumer.close, autocommit=False, timeout_ms=2000)
        while not stop.is_set():
            is_full = sum(map(len, in_hand.values())) >= threads + _SPARE_REQUESTS
            (consumer.pause if is_full else consumer.resume)(*consumer.assignment())
            for partition, messages in consumer.poll(_POLL_MS, _SPARE_REQUESTS).items():
                begun = in_hand.setdefault(partition, deque())
                begun.extend((message.offset, pool.submit(answer, message)) for message in messages)
            _commit(consumer, in_hand)


def _commit(consumer: Any, in_hand: _InHand) -> None:
    """Only up to the first request whose reply the broker lacks: from there another member would go on."""
    offsets, owned = {}, consumer.assignment()
    for partition, begun in in_hand.items():
        while begun and begun[0][1].done():
            offset, outcome = begun.popleft()
            outcome.result()
            if partition in owned:
                offsets[partition] = OffsetAndMetadata(offset + 1)
    if offsets:
        consumer.commit_async(offsets)  # one that fails only has some work done twice


def _join(settings: KafkaSettings, work: Work) -> Any:
    name, session_ms = work_topics.requests_name(settings, work), int(settings.session_timeout_s * 1000)
    consumer = open_client(
        KafkaConsumer,
        settings,
        group_id=name,
        enable_auto_commit=False,
        allow_auto_create_topics=False,
        auto_offset_reset="earliest",
        # Requests go to the partitions in turn, and so to the members in turn.
        partition_assignment_strategy=(RoundRobinPartitionAssignor,),
        session_timeout_ms=session_ms,
        heartbeat_interval_ms=session_ms // 5,
        request_timeout_ms=session_ms + int(settings.timeout_s * 1000),
        fetch_max_bytes=2 * MAX_MESSAGE_BYTES,
        metadata_max_age_ms=GROUP_METADATA_AGE_MS,
        metrics_enabled=False,
    )
    consumer.subscribe([name])
    return consumer
