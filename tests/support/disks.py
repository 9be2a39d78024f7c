"""Disks that are really full or read-only, even to root."""

import errno
import os
import subprocess
from contextlib import contextmanager
from itertools import repeat

import pytest


@contextmanager
def small_disk(folder, size_mb):
    folder.mkdir()
    try:
        _mount("-t", "tmpfs", "-o", f"size={size_mb}m", "tmpfs", folder)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("mounting a tmpfs needs root on Linux")
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def read_only(folder):
    """Root ignores file modes, so for root it is mounted over itself."""
    if os.geteuid():
        subprocess.run(["chmod", "-R", "a-w", folder], check=True)
        undo = ["chmod", "-R", "u+w", folder]
    else:
        try:
            _mount("--bind", "-o", "ro", folder, folder)
        except (OSError, subprocess.CalledProcessError):
            pytest.skip("root may not mount here, and ignores file modes")
        undo = ["umount", "--lazy", folder]
    try:
        yield folder
    finally:
        subprocess.run(undo, check=True)


def fill(disk):
    """To the last byte. Returns the file that does it."""
    filler = disk / "filler"
    with filler.open("wb", buffering=0) as file, pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
        file.writelines(repeat(bytes(2**16)))
    return filler


def _mount(*arguments):
    subprocess.run(["mount", *arguments], check=True, capture_output=True)
