"""What the data folder's disk will take."""

import os
import shutil
from pathlib import Path

from errata.schemas.errors import Unavailable

RESERVE_BYTES = 4 * 2**20
"""The log leaves this much free, because deleting from it takes room too."""
_TIGHT_BYTES = 128 * 2**20


def is_writable(file: Path) -> bool:
    """Its folder must be too, since SQLite keeps other files beside it."""
    return os.access(file.parent, os.W_OK) and (os.access(file, os.W_OK) or not os.path.lexists(file))


def free_bytes(folder: Path) -> int:
    return shutil.disk_usage(folder).free


def is_tight(folder: Path) -> bool:
    """SQLite's write-ahead log, at its usual size, might no longer fit."""
    return free_bytes(folder) < _TIGHT_BYTES


def check_room(folder: Path, size_bytes: int = 0) -> None:
    if free_bytes(folder) < RESERVE_BYTES + size_bytes:
        raise Unavailable(
            f"The disk of {folder} is full. Run `errata prune` or make room, then try again; "
            "nothing that was acknowledged is lost."
        )
