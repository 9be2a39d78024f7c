"""What the data folder's disk will take."""

import os
from pathlib import Path


def is_writable(file: Path) -> bool:
    """Its folder must be too, since SQLite keeps other files beside it."""
    return os.access(file.parent, os.W_OK) and (os.access(file, os.W_OK) or not os.path.lexists(file))
