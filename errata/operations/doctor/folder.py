"""Checks of the data folder: its disk and its snapshot."""

import os
import shutil
import stat
from collections.abc import Iterator

from errata.analytics.reader import open_snapshot
from errata.analytics.snapshot import latest_path
from errata.operations.doctor.diagnosis import Diagnosis, fail, ok, skipped, warn
from errata.streams.home import Home

MIB = 2**20
LEAST_FREE_BYTES = 64 * MIB
COMFORTABLE_FREE_BYTES = 1024 * MIB


def check_disk(home: Home) -> Iterator[Diagnosis]:
    nearest = next(path for path in (home.folder, *home.folder.parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        yield fail(f"{nearest} is not a folder that you can write to.", "Name another with --home.")
        return
    if nearest == home.folder and os.name == "posix" and nearest.stat().st_mode & stat.S_IROTH:
        yield warn(
            "Every user of this machine can list the data folder, and read any older file in it.",
            f"Run `chmod o= {nearest}`.",
        )
    free, latest = shutil.disk_usage(nearest).free, latest_path(home)
    # A publish writes a whole new snapshot beside the old one.
    needed = LEAST_FREE_BYTES + (latest.stat().st_size if latest.exists() else 0)
    found = f"{home.folder} has {free // MIB:,} MiB free."
    cure = f"Keep {2 * needed // MIB + COMFORTABLE_FREE_BYTES // MIB:,} MiB free; `errata prune` may help."
    if free < needed:
        yield fail(found, cure)
    elif free < 2 * needed + COMFORTABLE_FREE_BYTES:
        yield warn(found, cure)
    else:
        yield ok(found)


def check_snapshot(home: Home) -> Iterator[Diagnosis]:
    if not latest_path(home).exists():
        yield skipped("None has been published yet.")
        return
    with open_snapshot(home) as snapshot:
        [row] = snapshot.rows("SELECT published_at, (SELECT count(*) FROM actions) AS n FROM raw.projection")
    yield ok(f"{row['n']:,} actions, published {row['published_at']:%Y-%m-%d %H:%M %Z}.")
