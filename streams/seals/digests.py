"""The digest of one stored record. Old seals depend on every byte of it, so it can never change."""

from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from typing import NamedTuple

from errata.schemas.events.base import Event
from errata.streams.home import Home
from errata.streams.log import Record
from errata.streams.store import index_columns

DIGEST_BYTES = SALT_BYTES = 16

_COLUMNS = ("event_id", "kind", "time_us", "action_id", "agent", "session_id")


class Row(NamedTuple):
    position: int
    seq: int
    columns: bytes
    value: bytes

    def digest(self, salt: bytes) -> bytes:
        hashed = sha256(salt + self.columns)
        hashed.update(self.value)
        return hashed.digest()[:DIGEST_BYTES]


def rows_between(home: Home, topic: str, partition: int, start: int, stop: int) -> Iterator[Row]:
    """In order, but for Kafka's tombstones, which the broker itself discards."""
    sql = f"""SELECT {_selection(home.on_kafka, topic)} FROM records INDEXED BY by_position
        WHERE topic = ? AND part = ? AND position >= ? AND position < ? ORDER BY position"""
    rows = map(Row._make, home.store.database.each(sql, [topic, partition, start, stop]))
    return (row for row in rows if not _is_tombstone(row)) if is_compacted(home.on_kafka, topic) else rows


def row_of(home: Home, topic: str, record: Record, event: Event | None) -> Row:
    """As a mirror would store it."""
    names = ", ".join(
        f"? AS {name}" for name in ("position", "seq", "appended_ms", "key", "value", *_COLUMNS)
    )
    values = [record.offset, 0, record.appended_ms, record.key, record.value, *index_columns(event)]
    [row] = home.store.database.rows(f"SELECT {_selection(True, topic)} FROM (SELECT {names})", values)
    return Row._make(row)


def is_compacted(on_kafka: bool, topic: str) -> bool:
    return on_kafka and topic in ("ledger", "control")


def _is_tombstone(row: Row) -> bool:
    return not row.value and row.columns.startswith(b"[null,null,")  # no id, and no kind


@cache
def _selection(on_kafka: bool, topic: str) -> str:
    """The index columns count too: an event that is filed under another action is as good as gone."""
    columns = list(_COLUMNS)
    if not is_compacted(on_kafka, topic):  # of an event that was sent twice, compaction keeps the later copy
        columns.append("appended_ms")
    if not on_kafka:  # each mirror has a `seq` of its own
        columns.append("seq")
    # Only blobs sort after x''. JSON can't hold one, and none of these columns ever should.
    has_blob = " OR ".join(f"{name} >= x''" for name in columns)
    array = f"json_array({', '.join(columns)}, hex(key), key >= x'', value >= x'')"
    return f"position, seq, CAST(iif({has_blob}, '[]', {array}) AS BLOB), CAST(value AS BLOB)"
