"""Searching a data folder for a word, also where it is compressed."""

import sqlite3
import subprocess
import zlib
from contextlib import closing

import duckdb

from errata.schemas.events.base import Topic
from errata.streams.partition_runner import last_checkpoint


def traces(home, word):
    """Where the word is, in any letter case: `file` for its bytes, `file: table or kind` for its content."""
    found, needle = set(), word.lower().encode()
    for path in filter(lambda path: path.is_file(), sorted(home.folder.rglob("*"))):
        name = str(path.relative_to(home.folder))
        parts = list(_tables(path) if path.suffix == ".duckdb" else _records(home, path))
        found |= {f"{name}: {part}" for part, content in parts if needle in content.lower()}
        if needle in bytes_of(path).lower():
            found.add(name)
    return found


def checkpoint_traces(home, word):
    """The partitions whose last checkpoint has the word. On Kafka these are not in the data folder."""
    partitions = range(len(home.log.end_offsets(Topic.CHECKPOINTS)))
    saved = filter(None, (last_checkpoint(home, partition) for partition in partitions))
    return [each.partition for each in saved if word.lower().encode() in zlib.decompress(each.state).lower()]


def bytes_of(path):
    """By another process: closing a file would release the locks that SQLite holds on it in this one."""
    if ".sqlite" in path.name:
        return subprocess.run(["cat", path], capture_output=True, check=True).stdout
    return path.read_bytes()


def _tables(path):
    with closing(duckdb.connect(path, read_only=True)) as database:
        for schema, table in database.sql("SELECT schema_name, table_name FROM duckdb_tables()").fetchall():
            rows = database.sql(f'SELECT COLUMNS(*)::VARCHAR FROM "{schema}"."{table}"').fetchall()
            yield f"{schema}.{table}", str(rows).encode()


def _records(home, path):
    if path.match("log.sqlite") or path.match("mirror-*.sqlite"):
        with closing(sqlite3.connect(path)) as database:
            for kind, value in database.execute("SELECT kind, value FROM records"):
                yield kind, zlib.decompress(home.codec.decode(value).state) if kind == "Checkpoint" else value
