"""A note beside the log of how far it has got, by which a backup that was put in its place is noticed."""

import os
from contextlib import suppress
from pathlib import Path


class HighWater:
    """It may lag, or be missing. That only lets a restore go unnoticed, so no failure here is an error."""

    def __init__(self, log: Path) -> None:
        self._path = log.with_name(f"{log.name}-seq")

    def read(self) -> int:
        try:
            return int(self._path.read_bytes())
        except (OSError, ValueError):
            return 0

    def write(self, seq: int) -> None:
        """In place and at a fixed width, so that no reader finds it empty or half as long."""
        with suppress(OSError), os.fdopen(os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
            file.write(b"%020d" % seq)
