"""Sealing what was appended since the last time.

It is done afterwards, by offsets: Kafka has many writers, so nobody could chain records as they come.
"""

import os
from collections.abc import Iterator
from itertools import islice
from struct import pack

from errata.schemas.events.base import Topic
from errata.streams.home import Home
from errata.streams.seals.chain import Chain, Link, Range, leaves_hash, ranges_hash
from errata.streams.seals.digests import SALT_BYTES, rows_between
from errata.streams.seals.removals import drop_salts
from errata.streams.store import in_batches

SEALED_TOPICS = tuple(topic for topic in Topic if topic is not Topic.CHECKPOINTS)
_EVENTS_A_RANGE = 500
_RANGES_A_LINK = 100


def seal_store(home: Home) -> Link:
    """Seal all that the store holds, and return the chain's head. With nothing new, it stays as it was."""
    chain = Chain(home)
    with chain.writing():
        drop_salts(home, chain)
        last_seq = 0 if home.on_kafka else home.store.last_seq()
        batches = in_batches(_new_ranges(home, chain), _RANGES_A_LINK)
        batch = next(batches, None)
        while batch:
            following = next(batches, None)
            _store(chain, batch, 0 if following else last_seq)
            batch = following
        return chain.head()


def _new_ranges(home: Home, chain: Chain) -> Iterator[Range]:
    for topic in SEALED_TOPICS:
        for partition, end in home.store.ends(topic).items():
            start = chain.sealed_end(topic.value, partition)
            while new := _range_from(home, topic.value, partition, start, end):
                yield new
                start = new.stop


def _range_from(home: Home, topic: str, partition: int, start: int, end: int) -> Range | None:
    salts, digests, steps = os.urandom(SALT_BYTES * _EVENTS_A_RANGE), [], []
    for index, row in enumerate(islice(rows_between(home, topic, partition, start, end), _EVENTS_A_RANGE)):
        digests.append(row.digest(salts[index * SALT_BYTES : (index + 1) * SALT_BYTES]))
        steps.append(int(row.position) - start)
    if not (count := len(steps)):
        return None
    leaves = b"" if steps[-1] == count - 1 else pack(f"<{count}q", *steps), b"".join(digests)
    stop = start + steps[-1] + 1
    return Range(
        0, topic, partition, start, stop, count, leaves_hash(*leaves), *leaves, salts[: count * SALT_BYTES]
    )


def _store(chain: Chain, new: list[Range], last_seq: int) -> None:
    """Every record up to `last_seq` is now sealed, so a later one that claims such a `seq` was put in."""
    with chain.database.transaction() as connection:
        [(first,)] = connection.execute("SELECT coalesce(max(id), 0) + 1 FROM seal_ranges")
        ranges = [each._replace(id=range_id) for range_id, each in enumerate(new, first)]
        connection.executemany("INSERT INTO seal_ranges VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", ranges)
        sealed = {"ranges": [first, ranges[-1].id], "hash": ranges_hash(ranges), "last_seq": last_seq}
        chain.add(connection, sealed=sealed)
