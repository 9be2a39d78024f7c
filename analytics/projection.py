"""The log as DuckDB tables, kept up to date from where it last stopped. A cache: delete it at will."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import IO, Any

import duckdb
import orjson

from errata.analytics.engine import Connection, literal, sql_file, start
from errata.analytics.raw_tables import raw_tables
from errata.analytics.relations import create_relations, relations
from errata.analytics.settling import settle, store_again
from errata.processors.catalogue import catalogue
from errata.schemas.errors import ErrataError
from errata.schemas.events.retention import Pruning
from errata.schemas.jsons import digest, dump_json
from errata.schemas.progress import Progress, silent
from errata.streams.home import Home
from errata.streams.lookups import bytes_of_last_actions
from errata.streams.retention import removal_count

_LITTLE_MEMORY_MB = (128, 384)
_BATCH_BYTES = 24 * 2**20
_FEW_EVENTS = 500
_GROUP_ROWS = 8192
_GROUP_BYTES = 64 * 2**20
_MOST_UNMERGED = 500  # each such update leaves half-empty blocks, about 0.5 MB, until a rebuild
# Small row groups, because each catch-up compresses the last one again. The old storage format is the
# one that the DuckDB 1.x inside most notebooks and BI tools can open.
_FILE_OPTIONS = f"ROW_GROUP_SIZE {_GROUP_ROWS}, BLOCK_SIZE 65536, STORAGE_VERSION 'v1.2.0'"


class _Void(Exception):
    """The file was built by other code, or from another log, or has grown ragged."""


def catch_up(home: Home, path: Path, version: str, progress: Progress = silent) -> None:
    """Bring the file up to the store's end, or build it. Its folder is emptied if it has to start again."""
    try:
        try:
            _update_frugally(home, path, version, progress)
        except (_Void, duckdb.Error):
            empty_folder(path.parent)
            _update_frugally(home, path, version, progress)
    except (duckdb.Error, OSError) as error:
        empty_folder(path.parent)  # half a file is of no use, and may be what fills the disk
        raise ErrataError(
            f"Can't build {path}: {error}\nCheck the disk's free space and analytics.memory_limit_mb. "
            "The log and the last snapshot are unharmed."
        ) from error


def copy_without(home: Home, source: Path, path: Path, seqs: Sequence[int]) -> None:
    """A new file with all of `source` but these events, sooner than from the log. Raises `duckdb.Error`."""
    memory_mb = min(_LITTLE_MEMORY_MB[-1], home.settings.analytics.memory_limit_mb)
    with _attached(home, path, memory_mb) as connection:
        connection.execute(f"ATTACH {literal(source)} AS source (READ_ONLY)")
        if connection.execute("FROM source.raw.projection WHERE unmerged NOT NULL").fetchall():
            raise duckdb.InvalidInputException("Its actions are too large to be copied in whole row groups.")
        _create(connection, version_of(home), home)
        connection.execute(
            "CREATE TEMP TABLE gone AS SELECT unnest(?::JSON::BIGINT[]) AS seq", [dump_json([*seqs])]
        )
        connection.begin()
        for table in raw_tables().values():
            rows = f"FROM source.{table.name} WHERE log_seq IN (FROM gone)"
            if "action_id" in table.defaults:
                connection.execute(f"INSERT INTO touched SELECT action_id {rows}")
            connection.execute(f"INSERT INTO {table.name} {rows.replace(' IN ', ' NOT IN ')}")
        for name in ("raw.detail_counts", *(each.name for each in relations() if each.stored)):
            other = "" if name.startswith("raw.") else "ANTI JOIN touched USING (action_id)"
            connection.execute(f"INSERT INTO {name} FROM source.{name} {other}")
        days = "SELECT list(DISTINCT local_day) FROM source.raw.action SEMI JOIN touched USING (action_id)"
        connection.execute("SET VARIABLE since_seq = 0")
        store_again(connection, connection.execute(days).fetchall()[0][0])
        connection.execute(
            """UPDATE raw.projection AS own SET log_seq = was.log_seq, settled_seq = was.settled_seq
            FROM source.raw.projection AS was"""
        )
        connection.commit()
        connection.execute("CHECKPOINT projection")


def empty_folder(folder: Path) -> None:
    shutil.rmtree(folder)
    folder.mkdir(mode=0o700)


def _update_frugally(home: Home, path: Path, version: str, progress: Progress) -> None:
    """DuckDB fills whatever memory it is allowed, so it gets more only when it can't do with little."""
    most_mb = home.settings.analytics.memory_limit_mb
    for memory_mb in (each for each in _LITTLE_MEMORY_MB if each < most_mb):
        with suppress(duckdb.Error):  # running out in a commit or a checkpoint comes as other kinds of error
            return _update(home, path, version, memory_mb, progress)
    return _update(home, path, version, most_mb, progress)


def _rule_rows(home: Home) -> list[list[object]]:
    return [[r.name, r.group, r.default, r.mistake, r.meaning] for r in catalogue(home.settings)]


def version_of(home: Home) -> str:
    """A file of another version can't be built on."""
    return digest(
        [
            [[*table.create(), table.load()] for table in raw_tables().values()],
            [[relation.name, relation.select, relation.stored] for relation in relations()],
            _rule_rows(home),
            [metadata.version("genai-prices"), repr(home.settings.analytics.prices)],
            [
                *map(sql_file, ("setup", "settle", "price", "counts", "words")),
                _FILE_OPTIONS,
                home.settings.timezone.key,
            ],
            # Deleted rows would linger in the file's blocks, so a prune is followed by a rebuild.
            [home.store.identity, removal_count(home.store), home.store.count(Pruning)],
        ]
    )


def _update(home: Home, path: Path, version: str, memory_mb: int, progress: Progress) -> None:
    is_new = not path.exists()
    with _attached(home, path, memory_mb) as connection:
        if is_new:
            _create(connection, version, home)
        state = f"""SELECT log_seq, settled_seq FROM raw.projection
            WHERE version = ? AND log_seq <= ? AND coalesce(unmerged, 0) < {_MOST_UNMERGED}"""
        if not (rows := connection.execute(state, [version, home.store.last_seq()]).fetchall()):
            raise _Void
        loaded_seq, settled_seq = rows[0]
        loaded_seq = _load(home, connection, path.parent, loaded_seq, progress)
        connection.begin()
        if loaded_seq > settled_seq:
            settle(connection, home, after_seq=settled_seq)
        done = "UPDATE raw.projection SET settled_seq = log_seq, published_at = ?, unmerged = unmerged + 1"
        connection.execute(done, [home.clock()])
        connection.commit()
        if connection.execute("FROM raw.projection WHERE unmerged IS NULL").fetchall():
            connection.execute("RESET max_vacuum_tasks")
        connection.execute("CHECKPOINT projection")  # closing does it too, but hides a failure


@contextmanager
def _attached(home: Home, path: Path, memory_mb: int) -> Iterator[Connection]:
    with closing(start(home.settings)) as connection:
        connection.execute(f"SET memory_limit = '{memory_mb}MiB'; SET threads = 1")
        connection.execute("SET checkpoint_threshold = '1TB'")  # `_update` makes one, at its end
        connection.execute("SET max_vacuum_tasks = 0")  # see `_end_row_group`
        connection.execute(f"SET temp_directory = {literal(path.parent / 'spill')}")
        connection.execute(f"ATTACH {literal(path)} AS projection ({_FILE_OPTIONS}); USE projection")
        yield connection


def _create(connection: Connection, version: str, home: Home) -> None:
    connection.begin()
    connection.execute(sql_file("setup"))
    connection.execute(
        "INSERT INTO raw.projection VALUES (?, 0, 0, NULL, ?, NULL)", [version, home.settings.timezone.key]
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
        if "Action" in staged and bytes_of_last_actions(home.store, _GROUP_ROWS, position) > _GROUP_BYTES:
            _end_row_group(connection)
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


def _end_row_group(connection: Connection) -> None:
    """DuckDB writes a whole row group at once, and reads 2,048 of its rows at once, whatever their size.

    It has no limit in bytes. But a checkpoint ends a group, and it stays small until a vacuum merges it.
    """
    connection.execute("UPDATE raw.projection SET unmerged = coalesce(unmerged, 0)")
    connection.commit()
    connection.execute("CHECKPOINT projection")
    connection.begin()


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
