"""Putting a removal on the chain, so that it can be told from a loss."""

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from operator import itemgetter

from errata.schemas.events.base import Topic
from errata.streams.home import Home
from errata.streams.seals.chain import NO_SALT, Chain, Range
from errata.streams.seals.digests import rows_between

_POSITIONS = """SELECT position FROM records INDEXED BY by_position
    WHERE topic = ? AND part = ? AND position >= ? AND position < ?"""


@contextmanager
def on_record(home: Home, chain: Chain, among: str, by: str) -> Iterator[None]:
    """Around the deletion of the records that the SQL `among` picks.

    The record comes first and the salts go last, so the chain can be checked at any moment.
    """
    with chain.writing():
        drop_salts(home, chain)
        sql = f"SELECT topic, part, position FROM records NOT INDEXED WHERE {among} ORDER BY 1, 2, 3"
        if places := home.store.database.rows(sql):
            sealed = list(_by_range(chain, places))
            bits = {str(each.id): f"{_intact(home, each, at):x}" for each, at in sealed}
            unsealed = len(places) - sum(len(at) for _, at in sealed)
            with chain.database.transaction() as connection:
                chain.add(connection, removed={"by": by, "ranges": bits, "unsealed": unsealed})
        yield
        drop_salts(home, chain)


def drop_salts(home: Home, chain: Chain) -> None:
    """Of what the last link removed. Whoever adds a link calls it first, to finish after a crash."""
    try:
        range_ids = chain.head().facts["removed"]["ranges"]
    except (ValueError, LookupError, TypeError):  # no removal; or damage, which the check reports
        return
    with chain.database.transaction() as connection:
        for each in filter(None, map(chain.range, map(int, range_ids))):
            salts = _salts_in_use(home, each)
            if not any(salts):
                connection.execute(
                    "UPDATE seal_ranges SET digests = x'', salts = x'' WHERE id = ?", [each.id]
                )
            elif salts != each.salts:
                connection.execute("UPDATE seal_ranges SET salts = ? WHERE id = ?", [salts, each.id])


def _by_range(chain: Chain, places: list[tuple[str, int, int]]) -> Iterator[tuple[Range, set[int]]]:
    """What was never sealed is left out."""
    for (topic, partition), group in groupby(places, itemgetter(0, 1)):
        positions = [position for _, _, position in group]
        while positions and (found := chain.range_at(topic, partition, positions[-1])):
            first = bisect_left(positions, found.start)
            if inside := {each for each in positions[first:] if each < found.stop}:
                yield found, inside
            del positions[first:]


def _intact(home: Home, sealed: Range, positions: set[int]) -> int:
    """The bits of those that are as they were sealed. A changed one goes too, but stays a break."""
    leaves = {leaf.position: leaf for leaf in sealed.leaves() if leaf.position in positions}
    rows = rows_between(home, sealed.topic, sealed.partition, min(positions), max(positions) + 1)
    return sum(
        leaf.bit
        for row in rows
        if (leaf := leaves.get(row.position)) and row.digest(leaf.salt) == leaf.digest
    )


def _salts_in_use(home: Home, sealed: Range) -> bytes:
    rows = home.store.database.rows(_POSITIONS, [sealed.topic, sealed.partition, sealed.start, sealed.stop])
    held = {position for (position,) in rows}
    end = home.store.ends(Topic(sealed.topic)).get(sealed.partition, 0)  # a new mirror may still be filling
    return b"".join(
        leaf.salt if leaf.position in held or leaf.position >= end else NO_SALT for leaf in sealed.leaves()
    )
