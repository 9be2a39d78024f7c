"""The data folder, with the log that it belongs to."""

import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Self, TypeVar

from filelock import FileLock, Timeout

from errata.schemas.clock import Clock, system_clock
from errata.schemas.codec import Codec
from errata.schemas.errors import ErrataError, Unavailable
from errata.schemas.events.base import Event, Topic
from errata.schemas.jsons import digest
from errata.schemas.progress import Progress, silent
from errata.schemas.settings import Settings
from errata.streams.disk import is_writable
from errata.streams.log import Log
from errata.streams.sqlite_log import SqliteLog
from errata.streams.store import Store

if TYPE_CHECKING:
    from errata.streams.kafka.log import KafkaLog

E = TypeVar("E", bound=Event)

_MIRROR_BATCH = 2000


class Busy(ErrataError):
    """Another process holds the lock."""


class Home:
    """Opens each of its parts on first use, so a worker or a gate on Kafka never builds a mirror."""

    def __init__(self, folder: Path, settings: Settings, clock: Clock = system_clock) -> None:
        self.folder = folder.absolute()
        self.settings = settings
        self.clock = clock
        self.on_kafka = bool(settings.kafka.servers)

    @cached_property
    def codec(self) -> Codec:
        if registry := self.settings.kafka.registry:
            from errata.schemas.registry import SchemaRegistry

            return Codec(SchemaRegistry(registry))
        return Codec()

    @cached_property
    def log(self) -> Log:
        return self.kafka if self.on_kafka else SqliteLog(self.store, self.settings.log, self.clock)

    @cached_property
    def kafka(self) -> "KafkaLog":
        """The log, for what only Kafka has. Ask `on_kafka` first."""
        from errata.streams.kafka.log import KafkaLog

        return KafkaLog(self.settings, self.codec, self.clock)

    @cached_property
    def store(self) -> Store:
        """The embedded log itself, or Kafka's mirror as of the last `sync`."""
        path = self.path(self._store_name())
        if self.on_kafka and self.is_read_only:
            path = Path(self.scratch.name, path.name)
        with suppress(OSError):  # It exists, or the store will say what is wrong.
            path.touch(mode=0o600, exist_ok=False)  # SQLite gives its other files the same mode.
        return Store(path, self.codec, durable=not self.on_kafka)

    @cached_property
    def scratch(self) -> TemporaryDirectory[str]:
        """For what a read-only data folder can't take."""
        return TemporaryDirectory(prefix="errata-")

    @property
    def is_read_only(self) -> bool:
        """As a backup or an auditor's copy may be. It can be read, and is left exactly as it is."""
        return self.folder.is_dir() and not is_writable(self.folder / "log.sqlite")

    def check_writable(self) -> None:
        if self.is_read_only:
            raise ErrataError(f"{self.folder} is read-only. Make it writable, or work on a copy of it.")

    def path(self, *parts: str) -> Path:
        """A place in the data folder, whose parent then exists unless the folder is read-only."""
        path = self.folder.joinpath(*parts)
        if self.is_read_only:
            return path
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if parts[1:]:
                (self.folder / parts[0]).mkdir(mode=0o700, exist_ok=True)
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise ErrataError(
                f"Can't use {self.folder} as the data folder: {error.strerror}. Name another with --home."
            ) from error
        if parts:
            _keep_from_others(self.folder / parts[0])
        return path

    def sync(self, progress: Progress = silent) -> None:
        """Bring the store up to where the log ends now. Call it before looking things up."""
        if self.on_kafka:
            for topic in Topic:
                if topic is not Topic.CHECKPOINTS:
                    self._mirror(topic, progress)
        if self.store.erased():
            from errata.streams.sweep import sweep

            sweep(self)

    def append(self, events: Iterable[E]) -> list[E]:
        """Append those that the store doesn't have, and return them. The store has them afterwards."""
        fresh = self.store.unseen(events)
        self.log.append(fresh)
        if self.on_kafka:
            for topic in {event.topic for event in fresh}:
                self._mirror(topic, silent)
        return fresh

    @contextmanager
    def lock(self, name: str, *, wait_s: float = 600) -> Iterator[None]:
        """Hold a lock against other threads and processes. It ends with the process, however that ends."""
        self.check_writable()
        lock = FileLock(self.path("locks", f"{name}.lock"))
        try:
            lock.acquire(timeout=wait_s)
        except Timeout:
            raise Busy(f"Another {name} is running in {self.folder}. Try again when it ends.") from None
        try:
            yield
        finally:
            lock.release()

    def close(self) -> None:
        for name in ("log", "kafka"):
            if log := self.__dict__.pop(name, None):
                log.close()
        if store := self.__dict__.pop("store", None):
            store.database.close()
        if scratch := self.__dict__.pop("scratch", None):
            scratch.cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _store_name(self) -> str:
        # Topics made anew under the same names get a mirror of their own, since their offsets start again.
        return f"mirror-{digest(self.kafka.identity(), 4)}.sqlite" if self.on_kafka else "log.sqlite"

    def _mirror(self, topic: Topic, progress: Progress) -> None:
        if self.store.database.path.name != self._store_name():
            raise Unavailable("Kafka's topics were made anew. Start this program again.")
        stored = self.store.ends(topic)
        for partition, end in enumerate(self.log.end_offsets(topic)):
            offset = stored.get(partition, 0)
            while offset < end and (records := self.log.read(topic, partition, offset, _MIRROR_BATCH)):
                self.store.mirror(topic, partition, records)
                offset = records[-1].offset + 1
                progress(f"mirror {topic}/{partition}", offset, end)


def _keep_from_others(path: Path) -> None:
    """A data folder that was there before may be open to all, and isn't ours to close. Our entries are."""
    with suppress(OSError):  # Not there yet, or another user's.
        if (mode := path.stat().st_mode) & stat.S_IRWXO:
            path.chmod(stat.S_IMODE(mode) & ~stat.S_IRWXO)
