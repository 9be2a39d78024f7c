"""The `Log` protocol, and the rule by which both logs pick a partition."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol

from errata.schemas.events.base import Event, Topic
from errata.schemas.events.delivery import Checkpoint, DeadLetter, Forget, Tick
from errata.schemas.events.sessions import main_session
from errata.schemas.settings.log import LogSettings

MAX_EVENT_BYTES = 4 * 2**20
"""The largest event that either log takes. Checkpoints may be larger."""

IN_ONE_ORDER = (Topic.CONTROL, Topic.LEDGER)
"""These have one partition, so that a resume never overtakes its halt, nor a resolution its votes."""


class Record(NamedTuple):
    offset: int
    key: bytes | None
    value: bytes
    appended_ms: int


class Log(Protocol):
    """Safe to share between threads. Every method raises `Unavailable` when the log is out of reach."""

    def append(self, events: Sequence[Event]) -> None:
        """Return only once every event is durable. Appending an event again is harmless."""

    def append_raw(self, topic: Topic, key: bytes, value: bytes) -> None:
        """Append bytes as they are, as a producer in another language would."""

    def read(self, topic: Topic, partition: int, offset: int, limit: int = 500) -> list[Record]:
        """Records from `offset`, or from the first that is still kept. Empty only at the end."""

    def end_offsets(self, topic: Topic) -> list[int]:
        """For each partition, the offset that its next record will get."""

    def close(self) -> None: ...


def partition_count(topic: Topic, settings: LogSettings) -> int:
    """For a new topic."""
    return 1 if topic in IN_ONE_ORDER else settings.partitions


def route(event: Event, partitions: int, settings: LogSettings) -> tuple[bytes, int]:
    """The event's key, and its partition among `partitions`."""
    if type(event) in (Tick, Forget, Checkpoint):
        partition: int = event.__dict__["partition"]
        return str(partition).encode(), partition
    key = _key(event, settings).encode()
    return key, partition_of(key, partitions)


def _key(event: Event, settings: LogSettings) -> str:
    fields = event.__dict__
    if event.topic in (Topic.ACTIONS, Topic.FINDINGS):
        agent: str = fields["agent"]
        if agent not in settings.spread_agents:
            return agent
        return f"{agent}/{main_session(agent, fields.get('session_id') or '')}"
    if event.topic is Topic.CORRECTIONS:
        return str(fields["action_id"])
    return f"{event.source}:{event.position}" if isinstance(event, DeadLetter) else event.id


@lru_cache(maxsize=4096)
def partition_of(key: bytes, partitions: int) -> int:
    """As Kafka's Java client chooses it."""
    return (_murmur2(key) & 0x7FFFFFFF) % partitions


def _murmur2(data: bytes) -> int:
    # kafka-python has one too, but importing it would cost the embedded log 160 ms.
    multiplier, mask = 0x5BD1E995, 0xFFFFFFFF
    whole = len(data) & ~3
    state = 0x9747B28C ^ len(data)
    for start in range(0, whole, 4):
        word = int.from_bytes(data[start : start + 4], "little") * multiplier & mask
        state = (state * multiplier ^ (word ^ word >> 24) * multiplier) & mask
    if whole < len(data):
        state = (state ^ int.from_bytes(data[whole:], "little")) * multiplier & mask
    state = (state ^ state >> 13) * multiplier & mask
    return state ^ state >> 15
