"""The audit's cache: how far it has read, which days wait, and the memory's working set.

It spares each audit a walk through all of history. Deleted, damaged or outdated, it is made again
from the log.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from errata.schemas.errors import ErrataError
from errata.schemas.jsons import digest
from errata.streams.home import Home

_FORMAT_VERSION = 5
_TABLES = """
    CREATE TABLE state (fingerprint TEXT NOT NULL, seq INTEGER NOT NULL);
    CREATE TABLE days (day TEXT PRIMARY KEY, run_id TEXT, changed INTEGER NOT NULL, is_open INTEGER);
    CREATE TABLE types (day TEXT, action_type TEXT, PRIMARY KEY (day, action_type));
    CREATE TABLE decided (rowid INTEGER PRIMARY KEY AUTOINCREMENT, action_id TEXT UNIQUE);
    CREATE TABLE records (
        agent TEXT, action_type TEXT, judge TEXT, event_id TEXT NOT NULL,
        PRIMARY KEY (agent, action_type, judge));
    CREATE TABLE tasks (agent TEXT, action_type TEXT, label_field TEXT, PRIMARY KEY (agent, action_type));
    CREATE TABLE early (
        agent TEXT, action_type TEXT, action_id TEXT, PRIMARY KEY (agent, action_type, action_id));
    CREATE TABLE cases (
        agent TEXT, action_type TEXT, text TEXT, label TEXT NOT NULL, confidence REAL NOT NULL,
        by_person INTEGER NOT NULL, action_id TEXT NOT NULL, time_us INTEGER NOT NULL,
        votes TEXT NOT NULL, vector BLOB, PRIMARY KEY (agent, action_type, text));
    CREATE INDEX cases_by_action ON cases (action_id);
    CREATE INDEX cases_unembedded ON cases (agent, action_type) WHERE vector IS NULL;
"""


@contextmanager
def open_cache(home: Home) -> Iterator[sqlite3.Connection]:
    """Hold the `audit` lock while it is open."""
    audit = home.settings.audit
    declared = {name: agent.model_dump(include={"classifications"}) for name, agent in audit.agents.items()}
    memory = audit.memory.model_dump(mode="json", exclude={"revisit_days"})
    fingerprint = digest([_FORMAT_VERSION, home.store.identity, home.settings.timezone.key, declared, memory])
    path = home.path("audit", "cache.sqlite")
    try:
        with closing(_connect(path, fingerprint)) as connection:
            yield connection
    except sqlite3.OperationalError as error:
        raise ErrataError(f"Can't use the audit's cache {path}: {error}. Is the disk full?") from error
    except sqlite3.DatabaseError as error:
        path.unlink(missing_ok=True)
        raise ErrataError(
            f"The audit's cache was damaged ({error}) and is now removed. Try again."
        ) from error


def _connect(path: Path, fingerprint: str) -> sqlite3.Connection:
    try:
        with closing(sqlite3.connect(path)) as connection:
            usable = connection.execute("SELECT fingerprint FROM state").fetchall() == [(fingerprint,)]
    except sqlite3.DatabaseError:
        usable = False
    if not usable:
        for file in (path, path.with_name(f"{path.name}-journal")):
            file.unlink(missing_ok=True)
    connection = sqlite3.connect(path)
    connection.execute("PRAGMA secure_delete = ON")  # it holds users' words, which a prune must remove
    if not usable:
        connection.executescript(_TABLES)
        with connection:
            connection.execute("INSERT INTO state VALUES (?, 0)", [fingerprint])
    return connection
