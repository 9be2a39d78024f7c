"""How the chain is stored: links that each hash the one before, and the ranges that they seal."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from hashlib import sha256
from struct import iter_unpack
from typing import Any, NamedTuple

import orjson

from errata.schemas.clock import EPOCH
from errata.streams.database import Database
from errata.streams.home import Home
from errata.streams.seals.digests import DIGEST_BYTES, SALT_BYTES

NO_SALT = bytes(SALT_BYTES)
_PAGE_LINKS = 200
_RANGE = """SELECT id, topic, part, start, stop, events, CAST(hash AS BLOB), CAST(gaps AS BLOB),
    CAST(digests AS BLOB), CAST(salts AS BLOB) FROM seal_ranges"""


class Link(NamedTuple):
    number: int
    body: bytes
    """JSON. It has a `time`, and says what it `sealed`, what was `removed`, or who began the chain `anew`."""
    hash: bytes

    def followed_by(self, body: bytes) -> "Link":
        number = self.number + 1
        return Link(number, body, sha256(b"%b%d:%b" % (self.hash, number, body)).digest())

    @property
    def facts(self) -> dict[str, Any]:
        facts: dict[str, Any] = orjson.loads(self.body)
        return facts

    @property
    def time(self) -> datetime:
        """To the second. A body that makes no sense has the earliest, and the check reports it."""
        try:
            return datetime.fromisoformat(self.facts["time"]).astimezone(UTC).replace(microsecond=0)
        except (ValueError, LookupError, TypeError):
            return EPOCH


ORIGIN = Link(0, b"{}", bytes(32))


class Leaf(NamedTuple):
    bit: int
    """Its place in the range, as a removal's record names it."""
    position: int
    digest: bytes
    salt: bytes


class Range(NamedTuple):
    """The records of one partition from offset `start` to before `stop`."""

    id: int
    topic: str
    partition: int
    start: int
    stop: int
    events: int
    hash: bytes
    """Of `gaps` and `digests`. It stands for the digests once every event of the range is removed."""
    gaps: bytes
    """Each record's offset less `start`, in eight bytes. Empty if no offset was skipped."""
    digests: bytes
    salts: bytes
    """Zeros for a removed event: without its salt, a digest is no help in guessing the text."""

    def leaves(self) -> Iterator[Leaf]:
        steps = [step for (step,) in iter_unpack("<q", self.gaps)] or range(self.events)
        for index, step in enumerate(steps):
            digest = self.digests[index * DIGEST_BYTES : (index + 1) * DIGEST_BYTES]
            salt = self.salts[index * SALT_BYTES : (index + 1) * SALT_BYTES] or NO_SALT
            yield Leaf(1 << index, self.start + step, digest, salt)


def leaves_hash(gaps: bytes, digests: bytes) -> bytes:
    return sha256(b"%d:%b%b" % (len(gaps), gaps, digests)).digest()


def ranges_hash(ranges: Iterable[Range]) -> str:
    return sha256(b"".join(b"%a%b" % (each[:6], each.hash) for each in ranges)).hexdigest()


class Chain:
    """Lives in the embedded log's own file. A mirror may be thrown away, so there it has a file beside it."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self.database = home.store.database
        if home.on_kafka:
            path = home.folder / self.database.path.name.replace("mirror", "seals")
            with suppress(OSError):
                path.touch(mode=0o600, exist_ok=False)
            if path.exists() or os.access(home.folder, os.W_OK):  # else a read-only copy, never sealed
                self.database = Database(path, durable=True)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Held from reading records until the link about them is stored, and while removing them."""
        with self._home.lock("seal"):
            self.database.migrate()
            yield

    def head(self) -> Link:
        return next(self._links("ORDER BY number DESC LIMIT 1"), ORIGIN)

    def link(self, number: int) -> Link | None:
        return next(self._links("WHERE number = ?", number), None) if number else ORIGIN

    def links(self, after: int = 0) -> Iterator[Link]:
        while page := list(self._links("WHERE number > ? ORDER BY number LIMIT ?", after, _PAGE_LINKS)):
            yield from page
            after = page[-1].number

    def ranges_of(self, link: Link) -> list[Range]:
        first, last = link.facts["sealed"]["ranges"]
        return self._ranges("WHERE id BETWEEN ? AND ? ORDER BY id", first, last)

    def range(self, range_id: int) -> Range | None:
        return next(iter(self._ranges("WHERE id = ?", range_id)), None)

    def range_at(self, topic: str, partition: int, position: int) -> Range | None:
        """The last that starts at or before the position."""
        where = "WHERE topic = ? AND part = ? AND start <= ? ORDER BY start DESC LIMIT 1"
        return next(iter(self._ranges(where, topic, partition, position)), None)

    def sealed_end(self, topic: str, partition: int) -> int:
        if not self.database.is_current():
            return 0
        sql = "SELECT stop FROM seal_ranges WHERE topic = ? AND part = ? ORDER BY start DESC LIMIT 1"
        return next((int(stop) for (stop,) in self.database.rows(sql, [topic, partition])), 0)

    def add(self, connection: sqlite3.Connection, **facts: Any) -> Link:
        link = self.head().followed_by(orjson.dumps({"time": self._home.clock(), **facts}))
        connection.execute("INSERT INTO seal_links VALUES (?, CAST(? AS TEXT), ?)", link)
        return link

    def _links(self, where: str, *parameters: Any) -> Iterator[Link]:
        sql = f"SELECT number, CAST(body AS BLOB), CAST(hash AS BLOB) FROM seal_links {where}"
        return map(Link._make, self.database.rows(sql, parameters) if self.database.is_current() else ())

    def _ranges(self, where: str, *parameters: Any) -> list[Range]:
        return list(map(Range._make, self.database.rows(f"{_RANGE} {where}", parameters)))
