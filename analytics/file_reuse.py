"""Whether a DuckDB file that was written earlier can be built on, and copying one cheaply."""

import os
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path


class Stamp:
    """A note of a file as we left it. A crash, another writer or another `version` voids it."""

    def __init__(self, file: Path, note: Path, version: str) -> None:
        self.file = file
        self._note = note
        self._version = version

    def holds(self) -> bool:
        try:
            return self._note.read_text() == self._text()
        except (OSError, ValueError):
            return False

    def renew(self) -> None:
        self._note.write_text(self._text())

    def _text(self) -> str:
        status, has_wal = self.file.stat(), self.file.with_suffix(".duckdb.wal").exists()
        return f"{self._version} {status.st_size} {status.st_mtime_ns} {has_wal}"


def is_ours_alone(path: Path) -> bool:
    """It has no other name, and no process has it open. False where the system can't tell."""
    if sys.platform != "linux":
        return False
    import fcntl

    # DuckDB's own lock would miss a backup that is copying the file, and a reader in this process.
    try:
        with path.open("rb") as file:
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # SIGIO would kill us if it were opened now
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
            return os.fstat(file.fileno()).st_nlink == 1
    except OSError:
        return False


def clone(source: Path, target: Path) -> None:
    """A new file, which shares the source's blocks where the file system allows: Btrfs, XFS or ZFS."""
    target.unlink(missing_ok=True)
    if sys.platform == "linux":
        with suppress(OSError), source.open("rb") as read, target.open("wb") as written:
            while os.copy_file_range(read.fileno(), written.fileno(), 2**30):
                pass
            return
    shutil.copyfile(source, target)
