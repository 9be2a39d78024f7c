"""The log as DuckDB tables, kept up to date from where it last stopped. A cache: delete it at will."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import IO, Any

import duckdb
import orjson

from errata.analytics.engine import Connection, literal, sql_file, start
from errata.analytics.raw_tables import RawTable, raw_tables
from errata.analytics.relations import create_relations, refresh_stored, relations
from errata.schemas.errors import ErrataError
from errata.schemas.events.retention import Pruning
from errata.schemas.jsons import digest
from errata.schemas.progress import Progress, silent
from errata.streams.home import Home
from errata.streams.retention import removal_count

_PAGE_EVENTS = 250
_BATCH_BYTES = 48 * 2**20
# Small row groups, because each catch-up compresses the last one again. The old storage format is the
# one that the DuckDB 1.x inside most notebooks and BI tools can open.
_FILE_OPTIONS = "ROW_GROUP_SIZE 16384, BLOCK_SIZE 65536, STORAGE_VERSION 'v1.2.0'"


class _Void(Exception):
    """The file was built by other code, or from another log."""


def catch_up(home: Home, progress: Progress = silent) -> Path:
    """Bring the projection up to the store's end, and return its closed file. Hold the `snapshot` lock."""
    path = home.path("projection", "projection.duckdb")
    try:
        _update(home, path, progress)
    except (_Void, duckdb.Error):
        shutil.rmtree(path.parent)
        path.parent.mkdir()
        try:
            _update(home, path, progress)
        except duckdb.Error as error:
            raise ErrataError(
                f"Can't build {path}: {error}\nCheck the disk's free space and analytics.memory_limit_mb. "
                "The log and the last snapshot are unharmed."
            ) from error
    _seal_path(path).write_text(_seal(path))
    return path


def _version(home: Home) -> str:
    return digest(
        [
            [[*table.create(), table.load()] for table in raw_tables().values()],
            [[relation.name, relation.select, relation.stored] for relation in relations()],
            [*map(sql_file, ("setup", "settle", "counts")), _FILE_OPTIONS, home.settings.timezone.key],
            # Deleted rows would linger in the file's blocks, so a prune is followed by a rebuild.
            [home.store.identity, removal_count(home.store), home.store.count(Pruning)],
        ]
    )


def _update(home: Home, path: Path, progress: Progress) -> None:
    version, is_new = _version(home), not path.exists()
    touched_since = not is_new and not (
        _seal_path(path).exists() and _seal_path(path).read_text() == _seal(path)
    )
    with _attached(home, path) as connection:
        if is_new:
            _create(connection, version, home.settings.timezone.key)
        state = connection.execute("SELECT version, log_seq FROM raw.projection").fetchall()
        end = home.store.last_seq()
        if len(state) != 1 or state[0][0] != version or state[0][1] > end:
            raise _Void
        if touched_since:
            _read_every_block(connection)
        first = position = state[0][1]
        while position < end:
            position = _load_batch(home, connection, path.parent, position, end)
            progress("snapshot", position - first, end - first)
        connection.begin()
        if position > first or touched_since:
            refresh_stored(connection)
            _recount_stale_days(connection)
        connection.execute("UPDATE raw.projection SET published_at = ?", [home.clock()])
        connection.commit()
        connection.execute("CHECKPOINT projection")  # closing does it too, but hides a failure


@contextmanager
def _attached(home: Home, path: Path) -> Iterator[Connection]:
    with closing(start(home.settings)) as connection:
        connection.execute(f"SET temp_directory = {literal(path.parent / 'spill')}")
        connection.execute(f"ATTACH {literal(path)} AS projection ({_FILE_OPTIONS}); USE projection")
        yield connection


def _create(connection: Connection, version: str, timezone: str) -> None:
    connection.begin()
    connection.execute(sql_file("setup"))
    connection.execute("INSERT INTO raw.projection VALUES (?, 0, NULL, ?)", [version, timezone])
    connection.execute(";".join(sql for table in raw_tables().values() for sql in table.create()))
    create_relations(connection)
    connection.commit()


def _load_batch(home: Home, connection: Connection, folder: Path, after: int, end: int) -> int:
    """Load the next events, and the position after them, in one transaction."""
    staged, position = _stage(home, folder, after, end)
    connection.begin()
    for kind, path in staged.items():
        table = raw_tables()[kind]
        connection.execute(table.load(), [_without_wildcards(path), table.staged_types])
        path.unlink()
    _mark_stale_days(connection, [raw_tables()[kind] for kind in staged], after)
    if staged.keys() & {"Action", "Assessment"}:
        connection.execute(sql_file("settle"))
    connection.execute("UPDATE raw.projection SET log_seq = ?", [position])
    connection.commit()
    return position


def _mark_stale_days(connection: Connection, tables: list[RawTable], after: int) -> None:
    """A day's counts are worked out again only when an event is about one of its actions."""
    news = [f"SELECT action_id FROM {t.name} WHERE log_seq > $1" for t in tables if "action_id" in t.defaults]
    if news:
        days = f"SELECT local_day FROM raw.action WHERE action_id IN ({' UNION ALL '.join(news)})"
        connection.execute(f"INSERT INTO raw.stale_days {days} EXCEPT FROM raw.stale_days", [after])


def _recount_stale_days(connection: Connection) -> None:
    days = [day for (day,) in connection.execute("DELETE FROM raw.stale_days RETURNING day").fetchall()]
    if days:
        connection.execute("DELETE FROM raw.detail_counts WHERE list_contains(?, day)", [days])
        choice = {"days": days, "before": None}
        connection.execute(f"INSERT INTO raw.detail_counts {sql_file('counts')}", choice)


def _stage(home: Home, folder: Path, after: int, end: int) -> tuple[dict[str, Path], int]:
    """Write a JSON Lines file of each kind, which DuckDB reads faster than any row-by-row interface."""
    tables, decode, size_bytes = raw_tables(), home.codec.decode_datum, 0
    files: dict[str, IO[bytes]] = {}
    with ExitStack() as stack:
        while after < end and size_bytes < _BATCH_BYTES:
            entries = home.store.entries(after, _PAGE_EVENTS)
            after = entries[-1].seq if entries else end
            for seq, kind, appended_ms, value in entries:
                if kind not in files:
                    if kind not in tables:
                        continue
                    files[kind] = stack.enter_context((folder / f"{kind}.jsonl").open("wb", 2**18))
                record = decode(value)[1]
                if len(record) != len(tables[kind].defaults):
                    record = tables[kind].defaults | record
                record["log_seq"], record["log_ms"] = seq, appended_ms
                size_bytes += files[kind].write(orjson.dumps(record, _as_text, orjson.OPT_APPEND_NEWLINE))
    return {kind: folder / f"{kind}.jsonl" for kind in files}, after


def _as_text(value: Any) -> str:
    return bytes(value).decode(errors="backslashreplace")


def _without_wildcards(path: Path) -> str:
    return "".join(f"[{letter}]" if letter in "*?[" else letter for letter in str(path))


def _read_every_block(connection: Connection) -> None:
    """DuckDB checks a block's checksum only when it reads it."""
    stored = [relation.name for relation in relations() if relation.stored]
    for name in [*stored, "raw.detail_counts", *(table.name for table in raw_tables().values())]:
        connection.execute(f"SELECT bit_xor(hash(COLUMNS(*))) FROM {name}").fetchall()


def _seal(path: Path) -> str:
    """Differs after a crash, or after anything else has written to the file."""
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {path.with_suffix('.duckdb.wal').exists()}"


def _seal_path(path: Path) -> Path:
    return path.with_suffix(".seal")
