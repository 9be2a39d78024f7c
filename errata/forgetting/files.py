"""The files of the data folder that are not made anew from the log: old snapshots and mirrors, and spools."""

import mmap
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import datetime
from functools import partial
from pathlib import Path

import duckdb
import orjson

from errata.analytics.engine import literal, start
from errata.analytics.snapshot import latest_path
from errata.forgetting.search import Search
from errata.ingest.reception import live_id
from errata.schemas.clock import from_micros
from errata.schemas.codec import SINGLE_OBJECT_MAGIC, Codec
from errata.schemas.errors import BadMessage, ErrataError
from errata.schemas.events.base import Event
from errata.schemas.intake import Intake
from errata.sdk.spool import Spool
from errata.streams.erased import Erased
from errata.streams.home import Home
from errata.streams.store import Store

# A dated snapshot may hold what the log has since pruned.
_IN_SNAPSHOT = {
    "user": """FROM (
        SELECT user_id FROM raw.action UNION ALL SELECT user_id FROM raw.feedback
        UNION ALL SELECT input ->> 'user' FROM raw.action WHERE action_type = 'memory_write')
        WHERE nfc_normalize(trim(user_id)) = $id LIMIT 1""",
    "session": "SELECT 1 FROM raw.action WHERE starts_with(session_id || '/', $id || '/') LIMIT 1",
}
_LETTERS = "SELECT payload, source FROM raw.dead_letter"
_OURS = ("log.sqlite", "log.sqlite-*", "mirror-*.sqlite*", "seals-*", "learning.*", "metrics-*")


def to_delete(home: Home, search: Search) -> list[Path]:
    """Those that hold any of it, and can't be mended."""
    snapshots = sorted(latest_path(home).parent.glob("????-??-??.duckdb"))
    unsent = [path for pattern in ("*.damaged", "*.draft") for path in home.folder.glob(f"spool/*/{pattern}")]
    return [
        *(path for path in snapshots if _is_in_snapshot(home, search, path)),
        *(path for path in old_mirrors(home) if _is_in_mirror(home, search, path)),
        *(path for path in sorted(unsent) if _is_in_broken_segment(search, path)),
    ]


def delete(paths: list[Path]) -> None:
    for path in paths:
        for suffix in ("-wal", "-shm", "-seq", "-damaged", ".wal", ""):  # itself last, by which it is found
            path.with_name(path.name + suffix).unlink(missing_ok=True)


def old_mirrors(home: Home) -> list[Path]:
    return sorted(set(home.folder.glob("mirror-*.sqlite")) - {home.store.database.path})


def unmanaged(home: Home, search: Search) -> list[Path]:
    """Files that somebody put into the data folder, such as an export, and that hold the id."""
    others = (path for path in sorted(home.folder.iterdir()) if not any(map(path.match, _OURS)))
    return [path for path in others if path.is_file() and _holds(path, search.subject.id.encode())]


def _holds(path: Path, needle: bytes) -> bool:
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return data.find(needle) >= 0
    except (OSError, ValueError):  # an empty file can't be mapped
        return False


def clear_spools(home: Home, erased: Erased, search: Search | None = None, *, dry_run: bool = False) -> int:
    """How many of the items that wait to be sent were theirs. Only a `search` knows one that is no event."""
    count, reader = 0, _Items(home)
    for folder in sorted(home.folder.glob("spool/*/")):
        spool = Spool(folder, home.settings.sdk.spool_bytes)
        for segment in spool.segments():
            with suppress(FileNotFoundError):  # sent meanwhile
                items = spool.read(segment) or []
                events = list(reader.events(items, from_micros(spool.written_ns(segment) // 1000)))
                is_gone = iter(erased.covering(list(filter(None, events))))
                kept = [
                    item
                    for item, event in zip(items, events, strict=True)
                    if not (next(is_gone) if event else search and search.has_bytes(item))
                ]
                count += len(items) - len(kept)
                if len(kept) < len(items) and not dry_run:
                    spool.replace(segment, kept)
    return count


class _Items:
    def __init__(self, home: Home) -> None:
        self._intake, self._codec = Intake(home.settings), Codec()

    def events(self, items: list[bytes], spooled_at: datetime) -> Iterator[Event | None]:
        for item in items:
            try:
                if item.startswith(SINGLE_OBJECT_MAGIC):
                    yield self._codec.decode(item)
                else:
                    row = orjson.loads(item)
                    yield self._intake.event(row, origin="live", now=spooled_at, new_id=partial(live_id, row))
            except (BadMessage, orjson.JSONDecodeError):
                yield None


def _is_in_snapshot(home: Home, search: Search, path: Path) -> bool:
    subject, since = search.subject, search.first_appended()
    with closing(start(home.settings)) as connection:
        try:
            connection.execute(f"ATTACH {literal(path)} AS dated (READ_ONLY); USE dated")
            return bool(
                connection.execute("FROM raw.projection WHERE published_at >= ?", [since]).fetchall()
                or connection.execute(_IN_SNAPSHOT[subject.target], {"id": subject.id}).fetchall()
                or any(
                    search.has_bytes(text.encode(), source)
                    for text, source in connection.execute(_LETTERS).fetchall()
                )
            )
        except duckdb.Error:  # then nobody can say that it is clean
            return since is not None


def _is_in_mirror(home: Home, search: Search, path: Path) -> bool:
    try:
        store = Store(path, home.codec, durable=True)  # or a damaged one would be emptied on opening
        with closing(store.database):
            return bool(Search(store, search.subject).going)
    except ErrataError:
        return bool(search.going)


def _is_in_broken_segment(search: Search, path: Path) -> bool:
    with suppress(FileNotFoundError):
        text = path.read_bytes().decode(errors="replace")
        ids = (session_id for _, session_id in search.sessions)
        return search.subject.stands_in(text) or any(each in text for each in (*ids, *search.actions))
    return False
