"""The embedded log: the home's store, written to directly."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from itertools import compress

from errata.schemas.clock import Clock, to_micros
from errata.schemas.events.base import Event, Topic
from errata.schemas.events.delivery import Forget
from errata.schemas.settings.log import LogSettings
from errata.streams.disk import check_room
from errata.streams.log import Record, partition_count, partition_of, route
from errata.streams.store import Store, insert

_Message = tuple[bytes, bytes, Event | None]
_DETAIL = (Topic.ACTIONS, Topic.FINDINGS, Topic.CORRECTIONS)


class SqliteLog:
    def __init__(self, store: Store, settings: LogSettings, clock: Clock) -> None:
        self._store = store
        self._settings = settings
        self._clock = clock
        if not store.ends(Topic.ACTIONS):
            self._create_topics()
        self._partitions = {topic: len(store.ends(topic)) for topic in Topic}

    def append(self, events: Sequence[Event]) -> None:
        batches: dict[tuple[Topic, int], list[_Message]] = defaultdict(list)
        for event in events:
            key, partition = route(event, self._partitions[event.topic], self._settings)
            batches[event.topic, partition].append((key, self._store.codec.encode(event), event))
        if any(event.topic in _DETAIL and type(event) is not Forget for event in events):
            size_bytes = sum(len(value) for messages in batches.values() for _, value, _ in messages)
            check_room(self._store.database.path.parent, 4 * size_bytes)  # indexed, and written twice
        if batches:
            with self._store.database.transaction() as connection:
                for (topic, partition), messages in batches.items():
                    self._write(connection, topic, partition, messages)
            self._store.note_high_water()

    def append_raw(self, topic: Topic, key: bytes, value: bytes) -> None:
        message = key, value, self._store.decode_or_none(value)
        with self._store.database.transaction() as connection:
            self._write(connection, topic, partition_of(key, self._partitions[topic]), [message])

    def read(self, topic: Topic, partition: int, offset: int, limit: int = 500) -> list[Record]:
        sql = """SELECT position, key, value, appended_ms FROM records
            WHERE topic = ? AND part = ? AND position >= ? ORDER BY position LIMIT ?"""
        rows = self._store.database.page(sql, [topic.value, partition, offset, limit], blob_column=2)
        return list(map(Record._make, rows))

    def end_offsets(self, topic: Topic) -> list[int]:
        return [end for _, end in sorted(self._store.ends(topic).items())]

    def close(self) -> None:
        self._store.database.close()

    def _write(
        self, connection: sqlite3.Connection, topic: Topic, partition: int, messages: list[_Message]
    ) -> None:
        messages = list(compress(messages, self._store.admits([message[1:] for message in messages])))
        if not messages:
            return
        where = [topic.value, partition]
        if topic is Topic.CHECKPOINTS:  # compaction: only the last one is ever read
            connection.execute("DELETE FROM records WHERE topic = ? AND part = ?", where)
        end = self._store.ends(topic)[partition]
        now_ms = to_micros(self._clock()) // 1000
        items = [
            (Record(offset, key, value, now_ms), event)
            for offset, (key, value, event) in enumerate(messages, end)
        ]
        insert(connection, topic, partition, items)
        # Duplicates were left out. Were the end to stay past them, a reader would seem to lag for ever.
        connection.execute(
            """UPDATE ends SET next_position = max(?3, (
                SELECT coalesce(max(position) + 1, 0) FROM records WHERE topic = ?1 AND part = ?2
            )) WHERE topic = ?1 AND part = ?2""",
            [*where, end],
        )

    def _create_topics(self) -> None:
        with self._store.database.transaction() as connection:
            if not self._store.ends(Topic.ACTIONS):
                connection.executemany(
                    "INSERT INTO ends VALUES (?, ?, 0)",
                    [(t.value, p) for t in Topic for p in range(partition_count(t, self._settings))],
                )
