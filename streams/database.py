"""The SQLite file behind the store: its tables, connections and transactions."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any
from uuid import uuid4

from errata.schemas.errors import ErrataError, Unavailable
from errata.streams.disk import is_tight, is_writable

BUSY_TIMEOUT_S = 60
PAGE_BYTES = 4 * 2**20
_CACHE_KB, _SMALL_CACHE_KB = 65536, 8192

_TABLES = (
    # Without AUTOINCREMENT, a seq would be used again after a prune.
    """CREATE TABLE records (
        seq INTEGER PRIMARY KEY AUTOINCREMENT,
        topic TEXT NOT NULL, part INTEGER NOT NULL, position INTEGER NOT NULL, appended_ms INTEGER NOT NULL,
        event_id TEXT, kind TEXT, time_us INTEGER, action_id TEXT, agent TEXT, session_id TEXT,
        key BLOB, value BLOB NOT NULL)""",
    "CREATE UNIQUE INDEX by_position ON records (topic, part, position)",
    "CREATE UNIQUE INDEX by_event ON records (event_id)",
    "CREATE INDEX by_kind ON records (kind)",
    "CREATE INDEX by_time ON records (time_us) WHERE kind = 'Action'",
    "CREATE INDEX by_action ON records (action_id) WHERE action_id IS NOT NULL",
    "CREATE INDEX by_session ON records (session_id) WHERE session_id IS NOT NULL",
    """CREATE TABLE ends (
        topic TEXT, part INTEGER, next_position INTEGER NOT NULL, PRIMARY KEY (topic, part)) WITHOUT ROWID""",
    "CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
)
_SEALS = (
    "CREATE TABLE seal_links (number INTEGER PRIMARY KEY, body TEXT NOT NULL, hash BLOB NOT NULL)",
    """CREATE TABLE seal_ranges (
        id INTEGER PRIMARY KEY, topic TEXT NOT NULL, part INTEGER NOT NULL,
        start INTEGER NOT NULL, stop INTEGER NOT NULL, events INTEGER NOT NULL, hash BLOB NOT NULL,
        gaps BLOB NOT NULL, digests BLOB NOT NULL, salts BLOB NOT NULL)""",
    "CREATE INDEX by_start ON seal_ranges (topic, part, start)",
)
_MIGRATIONS = (_SEALS,)
"""Each takes the file to the next format. Readers must do without them, since reading leaves a file old."""
FORMAT_VERSION = 1 + len(_MIGRATIONS)


class Damaged(ErrataError):
    """SQLite can't make sense of the file."""


def share_one_cache() -> None:
    """For a process of our own with many threads, each of whose connections would fill a cache of its own."""
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(f"PRAGMA soft_heap_limit = {_CACHE_KB * 1024}")


class Database:
    """One connection for each thread of each process. A file that is not `durable` is a mirror: a cache."""

    def __init__(self, path: Path, *, durable: bool) -> None:
        self.path = path
        self._durable = durable
        self._local = threading.local()
        self._has_migrated = False
        self._condemned = path.with_name(f"{path.name}-damaged")
        if not durable:
            self._discard_if_damaged()
        self._create()

    def is_current(self) -> bool:
        return self._version() == FORMAT_VERSION

    def migrate(self) -> None:
        if not self.is_current():
            with self._transaction() as connection:
                self._bring_up_to_date(connection)
        self._has_migrated = True

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        with self._explained():
            return self._connection().execute(sql, parameters).fetchall()

    def each(self, sql: str, parameters: Sequence[Any]) -> Iterator[Any]:
        """One row at a time. Write nothing until they are all read, or dropped."""
        with self._explained(), closing(self._connection().execute(sql, parameters)) as cursor:
            yield from cursor

    def page(self, sql: str, parameters: Sequence[Any], *, blob_column: int) -> list[Any]:
        """The first rows, up to the one with which their blobs pass `PAGE_BYTES`."""
        rows, size_bytes = [], 0
        with self._explained(), closing(self._connection().execute(sql, parameters)) as cursor:
            for row in cursor:
                rows.append(row)
                size_bytes += len(row[blob_column])
                if size_bytes > PAGE_BYTES:
                    break
        return rows

    def transaction(self) -> AbstractContextManager[sqlite3.Connection]:
        """The first one migrates the file. Until then, the release that wrote it can still open it."""
        if not self._has_migrated:
            self.migrate()
        return self._transaction()

    @contextmanager
    def small_cache(self) -> Iterator[None]:
        """For a thread that walks through the file, and would fill its cache with what is done with."""
        self.rows(f"PRAGMA cache_size = -{_SMALL_CACHE_KB}")
        try:
            yield
        finally:
            self.rows(f"PRAGMA cache_size = -{_CACHE_KB}")

    def rewrite(self) -> None:
        """Leave nothing of what was deleted: a rearranged page keeps stray copies in its unused space.

        Readers go on meanwhile, and writers wait.
        """
        self.rows("PRAGMA temp_store = FILE")
        try:
            self.rows("VACUUM")
        finally:
            self.rows("PRAGMA temp_store = MEMORY")
        deadline = time.monotonic() + BUSY_TIMEOUT_S
        # A writer that was kept waiting may start a checkpoint first, and SQLite doesn't wait for that one.
        while self.rows("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            if time.monotonic() > deadline:
                raise Unavailable(f"Another program holds a read of {self.path} open. End it, and try again.")
            time.sleep(0.1)

    def close(self) -> None:
        """Close this thread's connection. Those of other threads close when the threads end."""
        if connection := self._local.__dict__.pop(str(os.getpid()), None):
            connection.close()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        if not is_writable(self.path):
            raise Unavailable(f"{self.path} is read-only. Make it writable, or work on a copy of its folder.")
        with self._explained(), self._connection() as connection:
            if is_tight(self.path.parent):  # or the file may soon lack the room to take it over
                connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def _bring_up_to_date(self, connection: sqlite3.Connection) -> None:
        for statement in chain.from_iterable(_MIGRATIONS[self._version() - 1 :]):
            connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def _connection(self) -> sqlite3.Connection:
        # A child of fork must neither use nor close its parent's connection.
        connections: dict[str, sqlite3.Connection] = self._local.__dict__
        process = str(os.getpid())
        if process not in connections:
            connection = self._connect()
            connection.execute(f"PRAGMA synchronous = {'FULL' if self._durable else 'NORMAL'}")
            connection.execute(f"PRAGMA cache_size = -{_CACHE_KB}")
            connection.execute("PRAGMA wal_autocheckpoint = 10000")
            connection.execute("PRAGMA secure_delete = ON")  # with FAST, a reused page keeps its old tail
            connection.execute("PRAGMA temp_store = MEMORY")
            connections[process] = connection
        return connections[process]

    def _connect(self) -> sqlite3.Connection:
        if is_writable(self.path):
            return sqlite3.connect(self.path, timeout=BUSY_TIMEOUT_S, isolation_level=None)
        # SQLite can't create the files that go beside it, so it must be told how to do without them.
        has_wal, has_index = (Path(f"{self.path}-{ending}").exists() for ending in ("wal", "shm"))
        how = "immutable=1" if not has_wal else "mode=ro" if has_index else "mode=ro&vfs=unix-none"
        uri = f"{self.path.absolute().as_uri()}?{how}"
        connection = sqlite3.connect(uri, timeout=BUSY_TIMEOUT_S, isolation_level=None, uri=True)
        if has_wal and not has_index:
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")  # which keeps the index in memory
        return connection

    def _discard_if_damaged(self) -> None:
        """Only on opening, since work in hand may hold positions that a new file gives to other records."""
        with suppress(Damaged):
            self.rows("SELECT count(*) FROM sqlite_schema")
        if self._condemned.exists():
            self.close()
            for suffix in ("", "-wal", "-shm", "-damaged"):
                self.path.with_name(self.path.name + suffix).unlink(missing_ok=True)

    def _create(self) -> None:
        if not self._version():
            self._enter_wal_mode()
            with self._transaction() as connection:
                if not self._version():
                    for statement in _TABLES:
                        connection.execute(statement)
                    connection.execute("INSERT INTO meta VALUES ('identity', ?)", [uuid4().hex])
                    connection.execute("PRAGMA user_version = 1")
                    self._bring_up_to_date(connection)
        if self._version() > FORMAT_VERSION:
            raise ErrataError(f"{self.path} was written by a newer Errata. Upgrade to open it.")

    def _enter_wal_mode(self) -> None:
        # This one statement ignores the busy time-out, and two first commands may race for it.
        for attempts_left in reversed(range(50)):
            try:
                self.rows("PRAGMA auto_vacuum = INCREMENTAL")
                self.rows("PRAGMA journal_mode = WAL")
                return
            except Unavailable:
                if not attempts_left:
                    raise
                time.sleep(0.02)

    def _version(self) -> int:
        return int(self.rows("PRAGMA user_version")[0][0])

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise Unavailable(
                f"Can't use {self.path}: {error}. Check its disk's free space and its permissions, "
                "then try again; nothing that was acknowledged is lost."
            ) from error
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except sqlite3.DatabaseError as error:
            if self._durable:
                raise Damaged(f"{self.path} is damaged: {error}. Restore it from a backup.") from error
            self._condemned.touch()
            raise Damaged(
                f"{self.path} is damaged: {error}. Run the command again, which rebuilds it from Kafka."
            ) from error
