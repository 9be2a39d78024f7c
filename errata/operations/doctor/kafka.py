"""Holds a Kafka cluster against what `errata topics` asks for."""

from collections.abc import Iterator
from typing import Any

from kafka import errors
from kafka.admin import ConfigResource

from errata.operations.doctor.diagnosis import Diagnosis, fail, ok, warn
from errata.schemas.events.base import Topic
from errata.schemas.settings import Settings
from errata.streams.home import Home
from errata.streams.kafka.topics import TopicPlan, TopicState, describe, plan
from errata.streams.log import IN_ONE_ORDER

_LOSES_DATA = {
    "cleanup.policy": "Kafka would drop events that Errata still needs, or keep what it must forget",
    "retention.ms": "Kafka would drop events before their summaries are written",
    "retention.bytes": "Kafka would drop events before their summaries are written",
}
_HINDERS = {
    "message.timestamp.type": "retention would count by the producers' clocks",
    "max.message.bytes": "large events would be refused",
    "min.insync.replicas": "an acknowledged event could be lost with one broker",
    "compression.type": "batches that a producer compresses otherwise than with gzip can't be read",
}
_AT_LEAST = ("max.message.bytes", "min.insync.replicas")


def inspect_kafka(home: Home) -> tuple[list[Diagnosis], bool]:
    """What was found, and whether the log can be read."""
    settings = home.settings
    with home.kafka.admin() as admin:
        brokers, found = len(admin.describe_cluster()["brokers"]), describe(admin, settings)
        faults = [
            *_missing(found, settings),
            *(fault for topic in found for fault in _check_topic(admin, topic, found, settings)),
            *_check_copies(found, brokers),
            *_check_group(admin, settings.kafka.group_name),
        ]
    security = " and ".join(["TLS"] * bool(settings.kafka.tls) + ["SASL"] * bool(settings.kafka.sasl))
    diagnoses = [ok(f"Kafka at {settings.kafka.servers} answers{security and ' over '}{security}.")]
    if settings.kafka.sasl and settings.kafka.sasl.mechanism == "PLAIN" and not settings.kafka.tls:
        faults.append(warn("The password crosses the network unencrypted.", "Turn on kafka.tls."))
    sound = ok("The topics, their retention and Errata's rights are as they should be.")
    return diagnoses + (faults or [sound]), len(found) == len(Topic)


def _missing(found: dict[Topic, TopicState], settings: Settings) -> Iterator[Diagnosis]:
    if names := [settings.kafka.topic_name(topic) for topic in Topic if topic not in found]:
        lacks = f"Kafka lacks the topics {', '.join(names)}."
        if settings.kafka.create_topics:
            yield warn(lacks, "Errata will try to create them. If it may not, see `errata topics`.")
        else:
            yield fail(lacks, "Ask for what `errata topics` lists.")


def _check_topic(
    admin: Any, topic: Topic, found: dict[Topic, TopicState], settings: Settings
) -> Iterator[Diagnosis]:
    state = found[topic]
    wanted = plan(topic, settings, replication=state.replication)
    if topic in IN_ONE_ORDER and state.partitions > 1:
        yield fail(
            f"{wanted.name} has {state.partitions} partitions, so one decision could overtake another.",
            "Create it again with one.",
        )
    for right in wanted.rights:
        if state.rights is not None and right.lower() not in state.rights:
            kind = fail if right in ("Read", "Write") else warn
            yield kind(f"Errata lacks {right} on {wanted.name}.", "Ask for what `errata topics` lists.")
    yield from _check_configs(admin, wanted)


def _check_configs(admin: Any, wanted: TopicPlan) -> Iterator[Diagnosis]:
    described = admin.describe_configs([ConfigResource("topic", wanted.name)], config_filter="all")
    actual = {key: config["value"] for key, config in described["topic"][wanted.name].items()}
    expires_anyway = wanted.configs.get("retention.ms", "-1") != "-1"
    for key, value in wanted.configs.items():
        has = actual.get(key, value)  # without the right to see them, which is reported, there are none
        if has == value or (key in _AT_LEAST and int(has) > int(value)):
            continue
        found = f"{wanted.name} has {key}={has}"
        cure = f"kafka-configs.sh --alter --topic {wanted.name} --add-config {key}={value}"
        if key == "retention.ms" and expires_anyway:
            yield warn(f"{found}, which differs from retention.dead_letter_days.", cure)
        elif key in _LOSES_DATA:
            yield fail(f"{found}: {_LOSES_DATA[key]}.", cure)
        elif key in _HINDERS and (key, has) != ("compression.type", "uncompressed"):
            yield warn(f"{found}: {_HINDERS[key]}.", cure)


def _check_copies(found: dict[Topic, TopicState], brokers: int) -> Iterator[Diagnosis]:
    if brokers > 1 and (single := [topic for topic, state in found.items() if state.replication == 1]):
        yield warn(
            f"There is only one copy of {', '.join(single)}.", "Add more with kafka-reassign-partitions.sh."
        )
    if short := [topic for topic, state in found.items() if state.fewest_in_sync < state.replication]:
        yield warn(f"A copy of {', '.join(short)} is down or behind.", "Check the brokers.")


def _check_group(admin: Any, group: str) -> Iterator[Diagnosis]:
    try:
        described = admin.describe_groups([group])[group]
    except errors.GroupAuthorizationFailedError:
        described = {"authorized_operations": []}
    except errors.RetriableError:
        return  # a new cluster has no coordinator until a group asks for one
    rights = described.get("authorized_operations")
    if rights is not None and "READ" not in rights and not described.get("error"):
        yield fail(f"The workers lack Read on the group {group}.", "Ask for what `errata topics` lists.")
