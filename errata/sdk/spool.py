"""A bounded queue on disk that any number of processes share.

Each segment is a file that appears whole, by a rename, and only `forget` changes one. Its name holds
its time and size, so one listing of the folder gives both the order and the total.
"""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from zlib import crc32

from filelock import FileLock, Timeout

SUFFIX = ".v1"
_BLOCK_BYTES = 4096  # the least that a file takes on disk; counting it bounds the number of files too
_RECOUNT_S = 5
_ABANDONED_S = 3600


class SpoolFull(Exception):
    pass


class Spool:
    def __init__(self, folder: Path, limit_bytes: int) -> None:
        self.folder = folder
        self._limit_bytes = limit_bytes
        self._used_bytes = 0
        self._recount_at = 0.0
        self._last_ns = 0

    def write(self, items: Sequence[bytes], *, durable: bool = True) -> None:
        """One thread at a time. Raises `SpoolFull` or `OSError`."""
        body = _joined(items)
        if time.monotonic() >= self._recount_at:
            self._recount()
        size = len(body) + _BLOCK_BYTES
        if self._used_bytes + size > self._limit_bytes:
            raise SpoolFull
        self._last_ns = max(time.time_ns(), self._last_ns + 1)  # the clock may be set back
        name = f"{self._last_ns:020}-{os.urandom(4).hex()}-{size}"
        self.folder.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._put(name, body, durable=durable)
        self._used_bytes += size

    def replace(self, segment: str, items: Sequence[bytes]) -> None:
        """It keeps its place. If it was sent meanwhile it is sent twice, which ids make harmless."""
        if items:
            self._put(segment.removesuffix(SUFFIX), _joined(items), durable=True)
        else:
            self.remove([segment])

    @staticmethod
    def written_ns(segment: str) -> int:
        return int(segment.partition("-")[0])

    def _put(self, name: str, body: bytes, *, durable: bool) -> None:
        draft = self.folder / f"{name}.draft"
        try:
            with draft.open("wb") as file:
                file.write(crc32(body).to_bytes(4) + body)
                file.flush()
                if durable:
                    os.fsync(file.fileno())
            draft.replace(draft.with_suffix(SUFFIX))
        finally:
            draft.unlink(missing_ok=True)

    def segments(self) -> list[str]:
        """Oldest first. None are found in a folder that is missing, or is another user's."""
        try:
            return sorted(name for name in os.listdir(self.folder) if name.endswith(SUFFIX))  # noqa: PTH208
        except OSError:
            return []

    def read(self, segment: str) -> list[bytes] | None:
        """None for a damaged segment, which is set aside."""
        path = self.folder / segment
        data = path.read_bytes()
        if len(data) <= 4 or crc32(data[4:]) != int.from_bytes(data[:4]):
            path.rename(path.with_suffix(".damaged"))
            return None
        items, start = [], 4
        while start < len(data):
            end = start + 4 + int.from_bytes(data[start : start + 4])
            items.append(data[start + 4 : end])
            start = end
        return items

    def remove(self, segments: Sequence[str]) -> None:
        for segment in segments:
            (self.folder / segment).unlink(missing_ok=True)
        self._recount_at = 0

    @contextmanager
    def turn_to_send(self) -> Iterator[bool]:
        """False while another process is sending."""
        with ExitStack() as held:
            try:
                held.enter_context(FileLock(self.folder / "sending.lock", blocking=False))
                is_ours = True
            except Timeout:
                is_ours = False
            yield is_ours

    def _recount(self) -> None:
        sizes = (name.removesuffix(SUFFIX).rpartition("-")[2] for name in self.segments())
        self._used_bytes = sum(int(size) for size in sizes if size.isdecimal())
        self._recount_at = time.monotonic() + _RECOUNT_S
        for draft in self.folder.glob("*.draft"):  # left by a process that was killed as it wrote
            with suppress(OSError):
                if time.time() - draft.stat().st_mtime > _ABANDONED_S:
                    draft.unlink()


def _joined(items: Sequence[bytes]) -> bytes:
    return b"".join(len(item).to_bytes(4) + item for item in items)
