"""The log as DuckDB tables, kept up to date from where it last stopped. A cache: delete it at will."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib import metadata
from pathlib import Path
from typing import IO, Any

import duckdb
import orjson

from errata.analytics.engine import Connection, literal, sql_file, start
from errata.analytics.raw_tables import raw_tables
from errata.analytics.relations import create_relations, relations
from errata.analytics.settling import settle
from errata.processors.catalogue import catalogue
from errata.schemas.errors import ErrataError
from errata.schemas.events.retention import Pruning
from errata.schemas.jsons import digest
from errata.schemas.progress import Progress, silent
from errata.streams.home import Home
from errata.streams.retention import removal_count

_LITTLE_MEMORY_MB = 128
_BATCH_BYTES = 24 * 2**20
_FEW_EVENTS = 500
# Small row groups, because each catch-up compresses the last one again. The old storage format is the
# one that the DuckDB 1.x inside most notebooks and BI tools can open.
_FILE_OPTIONS = "ROW_GROUP_SIZE 8192, BLOCK_SIZE 65536, STORAGE_VERSION 'v1.2.0'"


class _Void(Exception):
    """The file was built by other code, or from another log."""


def catch_up(home: Home, progress: Progress = silent) -> Path:
    """Bring the projection up to the store's end, and return its closed file. Hold the `snapshot` lock."""
    path = home.path("projection", "projection.duckdb")
    try:
        try:
            _update_frugally(home, path, progress)
        except (_Void, duckdb.Error):
            shutil.rmtree(path.parent)
            path.parent.mkdir()
            _update_frugally(home, path, progress)
    except duckdb.Error as error:
        raise ErrataError(
            f"Can't build {path}: {error}\nCheck the disk's free space and analytics.memory_limit_mb. "
            "The log and the last snapshot are unharmed."
        ) from error
    _seal_path(path).write_text(_seal(path))
    return path


def _update_frugally(home: Home, path: Path, progress: Progress) -> None:
    """DuckDB fills whatever memory it is allowed, so it gets more only when it can't do with little."""
    try:
        _update(home, path, _LITTLE_MEMORY_MB, progress)
    except duckdb.Error:  # running out in a commit or a checkpoint comes as other kinds of error
        _update(home, path, home.settings.analytics.memory_limit_mb, progress)


def _rule_rows(home: Home) -> list[list[object]]:
    return [[r.name, r.group, r.default, r.mistake, r.meaning] for r in catalogue(home.settings)]


def _version(home: Home) -> str:
    return digest(
        [
            [[*table.create(), table.load()] for table in raw_tables().values()],
            [[relation.name, relation.select, relation.stored] for relation in relations()],
            _rule_rows(home),
            [metadata.version("genai-prices"), repr(home.settings.analytics.prices)],
            [
                *map(sql_file, ("setup", "settle", "price", "counts")),
                _FILE_OPTIONS,
                home.settings.timezone.key,
            ],
            # Deleted rows would linger in the file's blocks, so a prune is followed by a rebuild.
            [home.store.identity, removal_count(home.store), home.store.count(Pruning)],
        ]
    )


def _update(home: Home, path: Path, memory_mb: int, progress: Progress) -> None:
    version, is_new, is_sealed = _version(home), not path.exists(), _is_sealed(path)
    with _attached(home, path, memory_mb) as connection:
        if is_new:
            _create(connection, version, home)
        state = "SELECT log_seq, settled_seq FROM raw.projection WHERE version = ? AND log_seq <= ?"
        if not (rows := connection.execute(state, [version, home.store.last_seq()]).fetchall()):
            raise _Void
        if not (is_new or is_sealed):
            _read_every_block(connection)
        loaded_seq, settled_seq = rows[0]
        loaded_seq = _load(home, connection, path.parent, loaded_seq, progress)
        connection.begin()
        if loaded_seq > settled_seq:
            settle(connection, home, after_seq=settled_seq)
        connection.execute(
            "UPDATE raw.projection SET settled_seq = log_seq, published_at = ?", [home.clock()]
        )
        connection.commit()
        connection.execute("CHECKPOINT projection")  # closing does it too, but hides a failure


@contextmanager
def _attached(home: Home, path: Path, memory_mb: int) -> Iterator[Connection]:
    with closing(start(home.settings)) as connection:
        connection.execute(f"SET memory_limit = '{memory_mb}MiB'; SET threads = 1")
        connection.execute("SET checkpoint_threshold = '1TB'")  # `_update` makes one, at its end
        connection.execute(f"SET temp_directory = {literal(path.parent / 'spill')}")
        connection.execute(f"ATTACH {literal(path)} AS projection ({_FILE_OPTIONS}); USE projection")
        yield connection


def _create(connection: Connection, version: str, home: Home) -> None:
    connection.begin()
    connection.execute(sql_file("setup"))
    connection.execute(
        "INSERT INTO raw.projection VALUES (?, 0, 0, NULL, ?)", [version, home.settings.timezone.key]
    )
    connection.executemany("INSERT INTO raw.rules VALUES (?, ?, ?, ?, ?)", _rule_rows(home))
    connection.execute(";".join(sql for table in raw_tables().values() for sql in table.create()))
    create_relations(connection)
    connection.commit()


def _load(home: Home, connection: Connection, folder: Path, after: int, progress: Progress) -> int:
    """In one transaction, where DuckDB writes each full row group once, with no detour through its WAL.

    Huge events are committed a batch at a time, since a commit holds several copies of what fills no group.
    """
    position, end = after, home.store.last_seq()
    connection.begin()
    while position < end:
        first = position
        staged, position = _stage(home, folder, first, end)
        for kind, path in staged.items():
            table = raw_tables()[kind]
            connection.execute(table.load(), [_without_wildcards(path), table.staged_types])
            path.unlink()
        connection.execute("UPDATE raw.projection SET log_seq = ?", [position])
        if position < end and position - first < _FEW_EVENTS:
            connection.commit()
            connection.begin()
        progress("snapshot", min(position, end) - after, end - after)
    connection.commit()
    return position


def _stage(home: Home, folder: Path, after: int, end: int) -> tuple[dict[str, Path], int]:
    """Write a JSON Lines file of each kind, which DuckDB reads faster than any row-by-row interface."""
    tables, decode, size_bytes = raw_tables(), home.codec.decode_datum, 0
    files: dict[str, IO[bytes]] = {}
    with ExitStack() as stack:
        for entries in home.store.pages(after):
            after = entries[-1].seq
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
            if after >= end or size_bytes >= _BATCH_BYTES:
                break
        else:
            after = end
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


def _is_sealed(path: Path) -> bool:
    return path.exists() and _seal_path(path).exists() and _seal_path(path).read_text() == _seal(path)


def _seal(path: Path) -> str:
    """Differs after a crash, or after anything else has written to the file."""
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {path.with_suffix('.duckdb.wal').exists()}"


def _seal_path(path: Path) -> Path:
    return path.with_suffix(".seal")
