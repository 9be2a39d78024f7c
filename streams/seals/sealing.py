"""Sealing what was appended since the last time.

It is done afterwards, by offsets: Kafka has many writers, so nobody could chain records as they come.
"""

import os
from collections.abc import Iterator
from itertools import chain as concatenate
from itertools import islice, pairwise
from struct import pack

from errata.schemas.events.base import Topic
from errata.schemas.progress import Progress, silent
from errata.streams.home import Home
from errata.streams.seals.chain import Chain, Range, leaves_hash, ranges_hash
from errata.streams.seals.digests import SALT_BYTES, rows_between
from errata.streams.seals.removals import drop_salts
from errata.streams.seals.seal import Seal, last_seal, note_last_seal
from errata.streams.store import in_batches

SEALED_TOPICS = tuple(topic for topic in Topic if topic is not Topic.CHECKPOINTS)
_EVENTS_A_RANGE = 500
_RANGES_A_LINK = 100


def seal(home: Home, progress: Progress = silent) -> Seal:
    """Seal the log up to now. With nothing new, the seal is the same as before."""
    home.sync(progress)
    chain = Chain(home)
    with chain.writing():
        drop_salts(home, chain)
        last_seq, done = 0 if home.on_kafka else home.store.last_seq(), 0
        batches = in_batches(_new_ranges(home, chain), _RANGES_A_LINK)
        for batch, following in pairwise(concatenate(batches, [[]])):
            _store(chain, batch, 0 if following else last_seq)
            progress("seal", done := done + sum(each.events for each in batch), None)
        head, noted = Seal.of(chain.head()), last_seal(home)
        if head != noted and (noted is None or noted.is_on(chain)):  # else it is the evidence of a break
            note_last_seal(home, head)
        return head


def begin_anew(home: Home, who: str) -> None:
    """Give up on all that was sealed. The links stay, as the record of this and of earlier removals."""
    chain = Chain(home)
    with chain.writing():
        with chain.database.transaction() as connection:
            connection.execute("DELETE FROM seal_ranges")
            link = chain.add(connection, anew=who)
        note_last_seal(home, Seal.of(link))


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
