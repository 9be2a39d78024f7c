"""Publishing the projection as a file that analysts can hold open while the next one is written."""

import os
import shutil
from contextlib import suppress
from datetime import date
from pathlib import Path

from errata.analytics.projection import catch_up
from errata.schemas.errors import ErrataError
from errata.schemas.progress import Progress, silent
from errata.streams.home import Home


def latest_path(home: Home) -> Path:
    return home.folder / "snapshots" / "latest.duckdb"


def publish(home: Home, progress: Progress = silent, *, dated: bool = True) -> Path:
    """Catch up with the log and replace `snapshots/latest.duckdb` in one step.

    With `dated` it also becomes today's dated snapshot, and those past their time are deleted.
    """
    home.sync(progress)
    latest, draft = latest_path(home), home.path("snapshots", ".draft")
    with home.lock("snapshot"):
        try:
            projection = catch_up(home, progress)
            draft.unlink(missing_ok=True)  # a crash may have left it linked to a published file
            shutil.copyfile(projection, draft)
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            # Left by an analyst who opened the old file for writing; DuckDB would apply it to the new.
            latest.with_suffix(".duckdb.wal").unlink(missing_ok=True)
            draft.replace(latest)
        except OSError as error:
            draft.unlink(missing_ok=True)
            raise ErrataError(
                f"Can't publish {latest}: {error.strerror}. The log and the last snapshot are unharmed; "
                "mend that and run `errata snapshot` again."
            ) from error
        if dated:
            _keep_dated(home, latest, draft)
    return latest


def expired_snapshots(home: Home) -> list[Path]:
    """The dated snapshots that are past `retention.snapshot_days`."""
    expired = []
    for path in sorted(latest_path(home).parent.glob("????-??-??.duckdb")):
        with suppress(ValueError):
            if (_today(home) - date.fromisoformat(path.stem)).days >= home.settings.retention.snapshot_days:
                expired.append(path)
    return expired


def _keep_dated(home: Home, latest: Path, draft: Path) -> None:
    """The day's last snapshot stays under the day's name."""
    if home.settings.retention.snapshot_days:
        try:
            draft.hardlink_to(latest)
        except OSError:  # a file system without links
            shutil.copyfile(latest, draft)
        draft.replace(latest.with_name(f"{_today(home)}.duckdb"))
    for path in expired_snapshots(home):
        path.unlink()


def _today(home: Home) -> date:
    return home.clock().astimezone(home.settings.timezone).date()
