"""Following a topic, from any machine."""

from contextlib import suppress

from errata.schemas.codec import Codec
from errata.schemas.errors import BadMessage
from errata.schemas.events.base import Event, Topic
from errata.streams.log import Log


class Cursor:
    """Reads each partition in order. On Kafka an event may come twice, with the same id."""

    def __init__(self, log: Log, codec: Codec, topic: Topic, offsets: list[int] | None = None) -> None:
        self._log = log
        self._codec = codec
        self._topic = topic
        self.offsets = list(offsets or [])
        """Where each partition goes on. Keep them to resume with a new cursor."""

    def poll(self, limit: int = 500) -> list[Event]:
        """Up to `limit` events of each partition. Empty only at the end of the topic."""
        ends = self._log.end_offsets(self._topic)
        offsets = self.offsets + [0] * (len(ends) - len(self.offsets))
        events: list[Event] = []
        for partition, end in enumerate(ends):
            before = len(events)
            while offsets[partition] < end and len(events) == before:
                records = self._log.read(self._topic, partition, offsets[partition], limit)
                offsets[partition] = records[-1].offset + 1 if records else end
                for record in records:
                    with suppress(BadMessage):
                        events.append(self._codec.decode(record.value))
        self.offsets = offsets  # only now, so that a failed poll skips nothing
        return events
