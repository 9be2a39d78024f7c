"""The topics that Errata needs: what each must be like, and creating those that are missing."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from kafka import errors

from errata.schemas.errors import ErrataError
from errata.schemas.events.base import Topic
from errata.schemas.settings import Settings
from errata.schemas.settings.kafka import KafkaSettings
from errata.streams.log import MAX_EVENT_BYTES, partition_count

MAX_CHECKPOINT_BYTES = 32 * 2**20
FRAMING_BYTES = 2**16
"""Room for a record's key and its batch's header."""
DEFAULT_REPLICATION = 3

_HOUR_MS = 3_600_000
_DAY_MS = 24 * _HOUR_MS
_EVERY_TOPIC = {
    # Retention counts from the append, so that last year's logs don't expire on import.
    "message.timestamp.type": "LogAppendTime",
    "max.message.bytes": MAX_EVENT_BYTES + FRAMING_BYTES,
    # The broker recodes whatever a producer chose, and Python reads gzip with no further library.
    "compression.type": "gzip",
}
# Only `prune` may delete detail, because it first writes the summaries that outlive it.
_UNTIL_PRUNED = {"cleanup.policy": "delete", "retention.ms": -1, "retention.bytes": -1}
_COMPACTED = {"cleanup.policy": "compact"}
_CONFIGS: dict[Topic, dict[str, Any]] = {
    Topic.ACTIONS: _UNTIL_PRUNED,
    Topic.FINDINGS: _UNTIL_PRUNED,
    Topic.CORRECTIONS: _UNTIL_PRUNED,
    Topic.LEDGER: _COMPACTED,
    Topic.CONTROL: _COMPACTED,
    Topic.CHECKPOINTS: _COMPACTED
    | {
        "max.message.bytes": MAX_CHECKPOINT_BYTES + FRAMING_BYTES,
        "compression.type": "producer",
        # The newest segment is never compacted, so it must be closed often.
        "segment.bytes": 4 * MAX_CHECKPOINT_BYTES,
        "segment.ms": _HOUR_MS,
    },
    Topic.DEAD_LETTERS: {"cleanup.policy": "delete", "segment.ms": _DAY_MS},
}


@dataclass(frozen=True)
class TopicPlan:
    name: str
    partitions: int
    replication: int
    rights: tuple[str, ...]
    configs: dict[str, str]


class Layout(NamedTuple):
    identity: str
    """Differs when a topic was deleted and made again."""
    partitions: int


@dataclass(frozen=True)
class TopicState:
    """A topic as the cluster has it."""

    identity: str
    partitions: int
    replication: int
    fewest_in_sync: int
    rights: frozenset[str] | None
    """In lower case; `None` where the cluster doesn't say."""

    @property
    def layout(self) -> Layout:
        return Layout(self.identity, self.partitions)


def plan(topic: Topic, settings: Settings, replication: int | None = None) -> TopicPlan:
    configs = _EVERY_TOPIC | _CONFIGS[topic]
    if topic is Topic.DEAD_LETTERS:
        configs["retention.ms"] = int(settings.retention.dead_letter_days * _DAY_MS)
    name, partitions = settings.kafka.topic_name(topic), partition_count(topic, settings.log)
    return plan_named(name, partitions, configs, settings.kafka, replication)


def plan_named(
    name: str, partitions: int, configs: Mapping[str, Any], kafka: KafkaSettings, replication: int | None
) -> TopicPlan:
    replication = replication or kafka.replication or DEFAULT_REPLICATION
    pruned = configs["cleanup.policy"] == "delete"
    configs = {**configs, "min.insync.replicas": 2 if replication > 2 else 1, **kafka.topic_configs}
    return TopicPlan(
        name=name,
        partitions=partitions,
        replication=replication,
        configs={key: str(value) for key, value in configs.items() if value is not None},
        rights=("Read", "Write", "DescribeConfigs", *["Delete"] * pruned),
    )


def describe(admin: Any, settings: Settings) -> dict[Topic, TopicState]:
    """Those of Errata's topics that exist."""
    topics = {settings.kafka.topic_name(topic): topic for topic in Topic}
    found = {}
    for reply in admin.describe_topics(list(topics)):
        if reply["error_code"] == errors.TopicAuthorizationFailedError.errno:
            raise errors.TopicAuthorizationFailedError(reply["name"])
        if reply["partitions"]:
            found[topics[reply["name"]]] = _state(reply)
    return found


def ensure(admin: Any, settings: Settings) -> dict[Topic, TopicState]:
    """All of Errata's topics. Where they exist already, this needs no right but to see them."""
    found = describe(admin, settings)
    if len(found) < len(Topic):
        _create([topic for topic in Topic if topic not in found], found, admin, settings)
        found = describe(admin, settings)
    needed = found[Topic.ACTIONS].partitions
    if found[Topic.CHECKPOINTS].partitions < needed:
        raise ErrataError(
            f"The topic {settings.kafka.topic_name(Topic.CHECKPOINTS)} needs {needed} partitions, one for "
            f"each of {settings.kafka.topic_name(Topic.ACTIONS)}. Add them with kafka-topics --alter."
        )
    return found


def _state(reply: dict[str, Any]) -> TopicState:
    partitions, operations = reply["partitions"], reply.get("authorized_operations")
    return TopicState(
        identity=f"{reply['name']}:{reply.get('topic_id')}",
        partitions=len(partitions),
        replication=len(partitions[0]["replica_nodes"]),
        fewest_in_sync=min(len(partition["isr_nodes"]) for partition in partitions),
        rights=frozenset(name.replace("_", "").lower() for name in operations) if operations else None,
    )


def _create(missing: list[Topic], found: dict[Topic, TopicState], admin: Any, settings: Settings) -> None:
    replication = replication_for(admin, settings.kafka)
    plans = {topic: plan(topic, settings, replication) for topic in missing}
    if Topic.CHECKPOINTS in plans and Topic.ACTIONS in found:
        plans[Topic.CHECKPOINTS] = replace(
            plans[Topic.CHECKPOINTS], partitions=found[Topic.ACTIONS].partitions
        )
    create(list(plans.values()), admin, settings.kafka, listed_by="errata topics")


def replication_for(admin: Any, kafka: KafkaSettings) -> int:
    return kafka.replication or min(len(admin.describe_cluster()["brokers"]), DEFAULT_REPLICATION)


def create(plans: list[TopicPlan], admin: Any, kafka: KafkaSettings, *, listed_by: str) -> None:
    requests = {
        each.name: {
            "num_partitions": each.partitions,
            "replication_factor": each.replication,
            "configs": each.configs,
        }
        for each in plans
    }
    lacks = f"Kafka lacks the topics {', '.join(requests)}"
    if not kafka.create_topics:
        raise ErrataError(f"{lacks}, and kafka.create_topics is off. `{listed_by}` lists what to ask for.")
    for reply in admin.create_topics(requests, raise_errors=False)["topics"]:
        refusal = errors.for_code(reply["error_code"])
        if refusal not in (errors.NoError, errors.TopicAlreadyExistsError):  # another process may be first
            raise ErrataError(
                f"{lacks}, and would not create {reply['name']}: {reply['error_message'] or refusal.message} "
                f"`{listed_by}` lists what to ask for, and kafka.topic_configs changes or drops a config."
            )
    admin.wait_for_topics(list(requests), timeout_ms=kafka.timeout_s * 1000)
