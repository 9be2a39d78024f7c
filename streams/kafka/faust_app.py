"""A Faust app that carries raw records in batches. All use of Faust's internals is in this file.

Faust joins the group, fetches and rebalances. Its Tables, `take()` and producer are left out, because
each can lose events; and its two asyncio tasks for every message would cost more than all the rules.
"""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import faust
from aiokafka import TopicPartition
from aiokafka.errors import KafkaError
from faust.app.base import BootStrategy
from faust.transport.drivers import aiokafka as driver

from errata.schemas.events.base import Topic
from errata.schemas.settings.kafka import KafkaSettings
from errata.streams.kafka.assignment import BATCH_RECORDS
from errata.streams.kafka.connection import GROUP_METADATA_AGE_MS, quieten, tls_context
from errata.streams.kafka.reader import to_record

FETCH_TIMEOUT_S = 0.5
# A partition whose last batch is still in hand is left out of a fetch, and must wait until that one ends.
BROKER_WAIT_MS = 50


class _WithoutProducer(BootStrategy):
    enable_kafka_producer = False


class BatchApp(faust.App):
    """Puts each fetch from `actions`, even an empty one, on `batches` as records by partition."""

    BootStrategy = _WithoutProducer

    def __init__(
        self, settings: KafkaSettings, folder: Path, positions: Callable[[], dict[int, int]]
    ) -> None:
        quieten("aiokafka", "faust", "mode", __name__)  # Faust logs under its subclasses' module too
        super().__init__(
            settings.group_name,
            broker=[f"kafka://{server}" for server in str(settings.servers).split(",")],
            broker_client_id="errata-worker",
            broker_credentials=_credentials(settings),
            broker_session_timeout=settings.session_timeout_s,
            broker_heartbeat_interval=min(1.0, settings.session_timeout_s / 3),
            broker_request_timeout=settings.session_timeout_s + 2 * settings.timeout_s,
            broker_rebalance_timeout=settings.session_timeout_s + settings.timeout_s,
            broker_max_poll_records=BATCH_RECORDS,
            consumer_metadata_max_age_ms=GROUP_METADATA_AGE_MS,
            datadir=folder,
            stream_recovery_delay=0,
            table_standby_replicas=0,  # with none, partitions are dealt out evenly
            topic_allow_declare=False,
            topic_disable_leader=True,  # its topic would need rights of its own
            web_enabled=False,  # it would listen on every interface
            loop=asyncio.get_running_loop(),
        )
        self.positions = positions
        self.actions = settings.topic_name(Topic.ACTIONS)
        self.batches: Any = self.channel(maxsize=1)
        self.transport.Consumer = _BatchConsumer  # type: ignore[misc]
        self.topics.add(self.topic(self.actions))

    def failure(self) -> BaseException | None:
        """Why the app can't go on, if it can't."""
        thread = cast(_BatchConsumer, self.consumer)._thread
        if thread._consumer is not None:
            # aiokafka stops work on the group until its error is collected, which Faust never does.
            error = getattr(thread._consumer._coordinator, "_pending_exception", None)
            if isinstance(error, BaseException):
                return error
        return self.crash_reason

    async def publish(self, positions: Mapping[int, int]) -> None:
        """Commit the group's offsets. They are only for tools that watch lag, so a failure is no matter."""
        thread = cast(_BatchConsumer, self.consumer)._thread
        offsets = {TopicPartition(self.actions, each): offset for each, offset in positions.items()}
        with suppress(KafkaError):
            await thread.call_thread(thread._ensure_consumer().commit, offsets)


class _Thread(driver.AIOKafkaConsumerThread):
    def _create_worker_consumer(self, transport: Any) -> Any:
        consumer = super()._create_worker_consumer(transport)
        # Faust has no setting for either.
        consumer._fetch_max_wait_ms = BROKER_WAIT_MS
        consumer._isolation_level = "read_committed"
        return consumer

    async def on_thread_stop(self) -> None:
        try:
            await super().on_thread_stop()
        except asyncio.CancelledError:  # aiokafka lets it out when it is stopped between two tries of a fetch
            if self._consumer is not None:
                await self._consumer._client.close()


class _BatchConsumer(driver.Consumer):
    app: BatchApp

    def _new_consumer_thread(self) -> _Thread:
        return _Thread(self, loop=self.loop, beacon=self.beacon)

    async def perform_seek(self) -> None:
        """Start each partition where its state stands, whatever the group has committed."""
        positions = self.app.positions().items()
        with suppress(KafkaError):  # the next rebalance has begun, and will seek again
            await self.seek_wait({TopicPartition(self.app.actions, each): at for each, at in positions})

    async def _drain_messages(self, fetcher: Any) -> None:
        with suppress(*self.consumer_stopped_errors):
            while not (self.should_stop or fetcher.should_stop):
                fetched, _ = await self._wait_next_records(FETCH_TIMEOUT_S)
                batch = {tp.partition: list(map(to_record, some)) for tp, some in (fetched or {}).items()}
                await self.app.batches.put(batch)

    def verify_event_path(self, now: float, tp: Any) -> None:
        """Faust's watchdog counts single messages, so it would take batches for a stall."""


def _credentials(settings: KafkaSettings) -> Any:
    tls = tls_context(settings.tls)
    if sasl := settings.sasl:
        return faust.SASLCredentials(
            username=sasl.username, password=sasl.password(), mechanism=sasl.mechanism, ssl_context=tls
        )
    return faust.SSLCredentials(tls) if tls else None
