"""The topics over which the night's work is shared. They are no part of the log, nor of its identity.

Each kind of work has a topic and, under the same name, the consumer group of those who do it. A group to
each kind, because a broker tells what a member subscribes to only between rebalances.
"""

import time
from contextlib import suppress
from enum import StrEnum
from typing import Any

from kafka import KafkaProducer, errors

from errata.schemas.settings import Settings
from errata.schemas.settings.kafka import KafkaSettings
from errata.streams.kafka import topics
from errata.streams.kafka.connection import open_client

PARTITIONS = 24
"""Shared evenly among 1, 2, 3, 4, 6, 8 or 12 members."""
MAX_MESSAGE_BYTES = 8 * 2**20

_RETRY_S = 0.2
_MINUTE_MS = 60_000
# Cases hold users' words. A broker deletes whole segments, so they must be closed often too.
_SHORT_LIVED = {
    "cleanup.policy": "delete",
    "retention.ms": 30 * _MINUTE_MS,
    "segment.ms": 10 * _MINUTE_MS,
    "message.timestamp.type": "LogAppendTime",
    "max.message.bytes": MAX_MESSAGE_BYTES + topics.FRAMING_BYTES,
}


class Work(StrEnum):
    EMBEDDING = "embedding"
    TIER1 = "tier1"
    TIER2 = "tier2"

    @classmethod
    def of_tier(cls, tier: int) -> "Work":
        return cls(f"tier{tier}")


def requests_name(settings: KafkaSettings, work: Work) -> str:
    return f"{settings.prefix}cases.{work}"


def replies_name(settings: KafkaSettings) -> str:
    return f"{settings.prefix}opinions"


def plans(settings: Settings, replication: int | None = None) -> list[topics.TopicPlan]:
    kafka = settings.kafka
    partitions = {requests_name(kafka, work): PARTITIONS for work in Work} | {replies_name(kafka): 1}
    return [
        topics.plan_named(name, count, _SHORT_LIVED, kafka, replication) for name, count in partitions.items()
    ]


def partition_counts(admin: Any, settings: Settings) -> dict[str, int]:
    """Of those that exist, and that this user may see."""
    replies = admin.describe_topics([plan.name for plan in plans(settings)])
    return {reply["name"]: len(reply["partitions"]) for reply in replies if reply["partitions"]}


def ensure(admin: Any, settings: Settings) -> None:
    found = partition_counts(admin, settings)
    if len(found) < len(plans(settings)):
        wanted = plans(settings, topics.replication_for(admin, settings.kafka))
        missing = [plan for plan in wanted if plan.name not in found]
        topics.create(missing, admin, settings.kafka, listed_by="errata topics --auditors")


def describe_group(admin: Any, settings: KafkaSettings, work: Work) -> dict[str, Any]:
    """It waits out a change of the group's coordinator, during which the group would seem empty."""
    name, deadline = requests_name(settings, work), time.monotonic() + settings.timeout_s
    while time.monotonic() < deadline:
        with suppress(errors.CoordinatorNotAvailableError):
            group: dict[str, Any] = admin.describe_groups([name])[name]
            if "Coordinator" not in (group["error"] or ""):
                return group
        time.sleep(_RETRY_S)
    raise errors.CoordinatorNotAvailableError(name)


def open_producer(settings: KafkaSettings) -> Any:
    timeout_ms = int(settings.timeout_s * 1000)
    return open_client(
        KafkaProducer,
        settings,
        allow_auto_create_topics=False,
        max_request_size=MAX_MESSAGE_BYTES + topics.FRAMING_BYTES,
        max_block_ms=timeout_ms,
        delivery_timeout_ms=timeout_ms,
        request_timeout_ms=timeout_ms // 2,
        metrics_enabled=False,
    )
