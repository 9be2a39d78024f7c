"""The home's indexed copy of the log, where audits, reviews and `explain` look things up."""

import sqlite3
import threading
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import cache
from itertools import chain, compress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast
from uuid import uuid4

from errata.schemas.clock import to_micros
from errata.schemas.codec import Codec
from errata.schemas.errors import BadMessage
from errata.schemas.events.actions import Action
from errata.schemas.events.base import Event, Topic
from errata.schemas.events.erasure import Erasure
from errata.streams.database import Database
from errata.streams.disk import is_writable
from errata.streams.erased import Erased
from errata.streams.high_water import HighWater
from errata.streams.log import Record

E = TypeVar("E", bound=Event)
T = TypeVar("T")

PAGE_EVENTS = 1000
BATCH_BYTES = 16 * 2**20
"""As encoded. An agent repeats its history in each prompt, so a count of events bounds nothing."""
_PAGE_ROWS = 500
_ROWS_A_STATEMENT = 100
_INSERT = """INSERT OR IGNORE INTO records
    (topic, part, position, appended_ms, event_id, kind, time_us, action_id, agent, session_id, key, value)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"""
_INSERT_MANY = _INSERT + ", (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)" * (_ROWS_A_STATEMENT - 1)


class Entry(NamedTuple):
    """An event that has not been decoded yet."""

    seq: int
    kind: str
    appended_ms: int
    value: bytes


class Store:
    """Holds the first event of each id. `seq` only grows, and keeps the order within each partition."""

    def __init__(self, path: Path, codec: Codec, *, durable: bool) -> None:
        self.codec = codec
        self.database = Database(path, durable=durable)
        self._erased, self._erased_seq, self._erasing = Erased(), 0, threading.Lock()
        self._high_water = HighWater(path)
        is_restored = self._high_water.read() > self.last_seq()  # its next seqs have been given out before
        if is_restored and is_writable(path):
            with self.database.transaction() as connection:
                connection.execute("UPDATE meta SET value = ? WHERE name = 'identity'", [uuid4().hex])
            self.note_high_water()
        self.identity: str = self.database.rows("SELECT value FROM meta WHERE name = 'identity'")[0][0]
        """Differs when the file was made anew or restored, so a cache can tell that its `seq` is void."""
        if is_restored and not is_writable(path):
            self.identity = uuid4().hex

    def last_seq(self) -> int:
        rows = self.database.rows("SELECT seq FROM sqlite_sequence WHERE name = 'records'")
        return int(rows[0][0]) if rows else 0

    def note_high_water(self) -> None:
        self._high_water.write(self.last_seq())

    def pages(self, after_seq: int) -> Iterator[list[Entry]]:
        """The events after a `seq`, but for checkpoints, in bounded memory whatever their size."""
        sql = """SELECT seq, kind, appended_ms, value FROM records NOT INDEXED
            WHERE seq > ? AND kind != 'Checkpoint' ORDER BY seq LIMIT ?"""
        while rows := self.database.page(sql, [after_seq, PAGE_EVENTS], blob_column=3):
            yield list(map(Entry._make, rows))
            after_seq = rows[-1][0]

    def records(self, after_seq: int = 0) -> Iterator[list[tuple[int, str | None, bytes]]]:
        """As `pages`, with what could not be decoded too: each `seq`, kind and value."""
        sql = """SELECT seq, kind, value FROM records NOT INDEXED
            WHERE seq > ? AND topic != 'checkpoints' ORDER BY seq LIMIT ?"""
        while rows := self.database.page(sql, [after_seq, PAGE_EVENTS], blob_column=2):
            yield rows
            after_seq = rows[-1][0]

    def scan(
        self,
        *kinds: type[E],
        after_seq: int = 0,
        action_id: str | None = None,
        session_id: str | None = None,
        agent: str | None = None,
        since: datetime | None = None,
        before: datetime | None = None,
    ) -> Iterator[tuple[int, E]]:
        """Matching events of these kinds (or all) with their `seq`, in log order. Times are their own."""
        conditions = {
            "seq > ?": after_seq,
            "action_id = ?": action_id,
            "session_id = ?": session_id,
            "agent = ?": agent,
            "time_us >= ?": since and to_micros(since),
            "time_us < ?": before and to_micros(before),
        }
        given = {condition: value for condition, value in conditions.items() if value is not None}
        index = _best_index(kinds, action_id, session_id, since)
        sql = f"SELECT seq FROM records {index} WHERE {' AND '.join([_of_kind(kinds), *given])} ORDER BY seq"
        for seq, value in self._load([seq for (seq,) in self.database.rows(sql, list(given.values()))]):
            yield seq, cast(E, self.codec.decode(value))

    def batches(self, *kinds: type[E], after_seq: int, most: int) -> Iterator[list[tuple[int, E]]]:
        """What `scan` finds, up to `most` events or `BATCH_BYTES` at a time."""
        sql = f"""SELECT seq FROM records NOT INDEXED
            WHERE seq > ? AND seq <= ? AND {_of_kind(kinds)} ORDER BY seq LIMIT ?"""
        end = self.last_seq()
        while seqs := [seq for (seq,) in self.database.rows(sql, [after_seq, end, most])]:
            for batch in in_batches(self._load(seqs), most, lambda row: len(row[1])):
                yield [(seq, cast(E, self.codec.decode(value))) for seq, value in batch]
            after_seq = seqs[-1]

    def acted(self, since: datetime, before: datetime) -> list[tuple[int, str]]:
        """One `seq` of each action of this time, with its agent, in log order. Nothing is decoded."""
        sql = """SELECT max(seq), agent FROM records INDEXED BY by_time
            WHERE kind = 'Action' AND time_us >= ? AND time_us < ? GROUP BY action_id ORDER BY 1"""
        return self.database.rows(sql, [to_micros(since), to_micros(before)])

    def story(self, action: str | int, *kinds: type[Event]) -> tuple[list[Event], int]:
        """The events about an action, given by its id or a `seq`, in log order, and their size in bytes."""
        action_id = "?" if isinstance(action, str) else "(SELECT action_id FROM records WHERE seq = ?)"
        sql = f"""SELECT value FROM records INDEXED BY by_action
            WHERE action_id = {action_id} AND {_of_kind(kinds)} ORDER BY seq"""
        values = [value for (value,) in self.database.rows(sql, [action])]
        return list(map(self.codec.decode, values)), sum(map(len, values))

    def session_size(self, session_id: str) -> tuple[int, int]:
        """How many actions a session has, and their bytes."""
        sql = """SELECT count(DISTINCT action_id), total(length(value)) FROM records INDEXED BY by_session
            WHERE session_id = ? AND kind = 'Action'"""
        [(actions, size_bytes)] = self.database.rows(sql, [session_id])
        return actions, int(size_bytes)

    def events(self, *kinds: type[E], **where: Any) -> list[E]:
        """What `scan` finds, without the `seq`."""
        return [event for _, event in self.scan(*kinds, **where)]

    def session(
        self, agent: str, session_id: str, *kinds: type[E], limit: int, among: range = range(2**63 - 1)
    ) -> Iterator[E] | None:
        """In log order, with those of sessions named `session_id/…`. None if there are over `limit`."""
        sql = f"""SELECT seq FROM records INDEXED BY by_session
            WHERE session_id >= ?1 AND session_id < ?1 || '0' AND (session_id = ?1 OR session_id > ?1 || '/')
            AND seq >= ?4 AND seq < ?5 AND agent = ?2 AND {_of_kind(kinds)} LIMIT ?3"""
        seqs = sorted(
            seq for (seq,) in self.database.rows(sql, [session_id, agent, limit + 1, among.start, among.stop])
        )
        if len(seqs) > limit:
            return None
        return (cast(E, self.codec.decode(value)) for _, value in self._load(seqs))

    def latest(self, kind: type[E], limit: int = 1) -> list[E]:
        """The last events of a kind, newest first."""
        sql = "SELECT value FROM records WHERE kind = ? ORDER BY seq DESC LIMIT ?"
        return [
            cast(E, self.codec.decode(value)) for (value,) in self.database.rows(sql, [kind.__name__, limit])
        ]

    def get(self, event_id: str) -> Event | None:
        rows = self.database.rows("SELECT value FROM records WHERE event_id = ?", [event_id])
        return self.codec.decode(rows[0][0]) if rows else None

    def action(self, action_id: str) -> Action | None:
        """The completed event if there is one, else the proposed."""
        events = self.events(Action, action_id=action_id)
        return max(events, key=lambda action: action.phase == "completed", default=None)

    def count(self, kind: type[Event]) -> int:
        return int(self.database.rows("SELECT count(*) FROM records WHERE kind = ?", [kind.__name__])[0][0])

    def unseen(self, events: Iterable[E]) -> list[E]:
        """The first event of each id, unless the store already has that id, or has erased it."""
        fresh: dict[str, E] = {}
        for event in self.erased().kept(events):
            fresh.setdefault(event.id, event)
        ids = list(fresh)
        for start in range(0, len(ids), _PAGE_ROWS):
            page = ids[start : start + _PAGE_ROWS]
            sql = f"SELECT event_id FROM records WHERE event_id IN ({_marks(page)})"
            for (known,) in self.database.rows(sql, page):
                del fresh[known]
        return list(fresh.values())

    def erased(self) -> Erased:
        """Ask within a transaction, and nothing that it covers can slip in behind an erasure."""
        sql = "SELECT seq, value FROM records INDEXED BY by_kind WHERE kind = 'Erasure' AND seq > ?"
        for seq, value in self.database.rows(sql, [self._erased_seq]):
            with self._erasing:
                self._erased.add(cast(Erasure, self.codec.decode(value)))
                self._erased_seq = max(self._erased_seq, seq)
        return self._erased

    def admits(self, items: Sequence[tuple[bytes, Event | None]]) -> list[bool]:
        """For each record's value and event, whether it may be stored."""
        return [not is_gone for is_gone in self.erased().covering_records(items)]

    def ends(self, topic: Topic) -> dict[int, int]:
        """For each partition, the offset after the last record stored."""
        return dict(self.database.rows("SELECT part, next_position FROM ends WHERE topic = ?", [topic.value]))

    def mirror(self, topic: Topic, partition: int, records: Sequence[Record]) -> None:
        """Copy records of another log. They and the position after them commit together."""
        items = [(record, self.decode_or_none(record.value)) for record in records]
        with self.database.transaction() as connection:
            admitted = self.admits([(record.value, event) for record, event in items])
            if items := list(compress(items, admitted)):
                insert(connection, topic, partition, items)

    def decode_or_none(self, value: bytes) -> Event | None:
        try:
            return self.codec.decode(value)
        except BadMessage:
            return None  # kept unindexed; the worker makes the dead letter

    def _load(self, seqs: list[int]) -> Iterator[tuple[int, bytes]]:
        start = 0
        while page := seqs[start : start + _PAGE_ROWS]:
            sql = f"SELECT seq, value FROM records WHERE seq IN ({_marks(page)}) ORDER BY seq"
            rows = self.database.page(sql, page, blob_column=1)
            yield from rows
            start = bisect_right(seqs, rows[-1][0] if rows else page[-1])


def in_batches(
    items: Iterable[T], most: int, size_bytes: Callable[[T], int] = lambda _: 0, most_bytes: int = BATCH_BYTES
) -> Iterator[list[T]]:
    """A batch ends with the item that fills it, by count or by size."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        total += size_bytes(item)
        if len(batch) >= most or total >= most_bytes:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def insert(
    connection: sqlite3.Connection, topic: Topic, partition: int, items: Sequence[tuple[Record, Event | None]]
) -> None:
    """Store one partition's records, each with its event if it has one, and move its end past them."""
    name = topic.value
    rows = [
        (name, partition, r.offset, r.appended_ms, *index_columns(event), r.key, r.value)
        for r, event in items
    ]
    # A statement opens the table and each index, which is a quarter of the time if it writes one row.
    whole = len(rows) - len(rows) % _ROWS_A_STATEMENT
    for start in range(0, whole, _ROWS_A_STATEMENT):
        connection.execute(_INSERT_MANY, list(chain.from_iterable(rows[start : start + _ROWS_A_STATEMENT])))
    connection.executemany(_INSERT, rows[whole:])
    connection.execute(
        """INSERT INTO ends VALUES (?1, ?2, ?3)
            ON CONFLICT DO UPDATE SET next_position = max(next_position, ?3)""",
        [name, partition, items[-1][0].offset + 1],
    )


def index_columns(event: Event | None) -> tuple[Any, ...]:
    if event is None:
        return (None,) * 6
    field = event.__dict__.get
    kind, time_us = type(event).__name__, to_micros(event.time)
    return event.id, kind, time_us, field("action_id"), field("agent"), field("session_id")


@cache
def _of_kind(kinds: tuple[type[Event], ...]) -> str:
    names = ", ".join(f"'{kind.__name__}'" for kind in kinds)
    return f"kind IN ({names})" if len(kinds) > 1 else f"kind = {names}" if kinds else "kind NOT NULL"


def _best_index(
    kinds: Sequence[type[Event]], action_id: str | None, session_id: str | None, since: datetime | None
) -> str:
    # Left alone, SQLite prefers `by_kind`, which spares it a sort but reads all of history.
    if action_id is not None:
        return "INDEXED BY by_action"
    if session_id is not None:
        return "INDEXED BY by_session"
    if since is not None and list(kinds) == [Action]:
        return "INDEXED BY by_time"
    return "INDEXED BY by_kind" if kinds else ""


def _marks(values: Sequence[Any]) -> str:
    return ",".join("?" * len(values))
