"""Where a mirror differs from what was sealed, the broker tells whether that is innocent.

A mirror that is made anew isn't quite the old one: the broker still has some removed events, and of an
event that was sent twice it may get the other copy.
"""

from collections.abc import Iterator
from functools import lru_cache

from errata.schemas.events.base import Topic
from errata.streams.home import Home
from errata.streams.log import Record
from errata.streams.seals.chain import NO_SALT, Leaf, Range
from errata.streams.seals.digests import Row, is_compacted, row_of, rows_between


class Broker:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._digests = lru_cache(maxsize=1)(self._read_digests)

    def holds(self, sealed: Range, row: Row) -> bool:
        """Nobody can put a record between two others on Kafka, so one that is there always was."""
        return (row.position, row.digest(NO_SALT)) in self._digests(sealed)

    def explains_absence(self, sealed: Range, leaf: Leaf) -> bool:
        home, where = self._home, (sealed.topic, sealed.partition)
        if event_id := self._digests(sealed).get((leaf.position, leaf.digest)):
            return home.store.get(event_id) is not None  # the mirror took a copy from another partition
        if sealed.topic == Topic.DEAD_LETTERS:  # which the broker expires by itself
            return self.first_position(*where) > leaf.position
        if is_compacted(True, sealed.topic):  # which keeps only the later copy
            later = rows_between(home, *where, leaf.position, 2**62)
            return any(row.digest(leaf.salt) == leaf.digest for row in later)
        return False

    def first_position(self, topic: str, partition: int) -> int:
        log = self._home.log
        first = log.read(Topic(topic), partition, 0, 1)
        return first[0].offset if first else log.end_offsets(Topic(topic))[partition]

    def _read_digests(self, sealed: Range) -> dict[tuple[int, bytes], str | None]:
        """The id of each of the range's events, by its offset and its digest, with its salt or with none."""
        salts = {leaf.position: leaf.salt for leaf in sealed.leaves()}
        found = {}
        for record in self._records(sealed):
            event = self._home.store.decode_or_none(record.value)
            row = row_of(self._home, sealed.topic, record, event)
            for salt in {NO_SALT, salts.get(record.offset, NO_SALT)}:
                found[record.offset, row.digest(salt)] = event.id if event else None
        return found

    def _records(self, sealed: Range) -> Iterator[Record]:
        offset, read = sealed.start, self._home.log.read
        while offset < sealed.stop and (page := read(Topic(sealed.topic), sealed.partition, offset)):
            yield from (record for record in page if record.offset < sealed.stop)
            offset = page[-1].offset + 1
