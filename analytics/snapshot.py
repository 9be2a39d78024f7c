"""Publishing the projection as a file that analysts can hold open while the next one is written.

Two files take turns, so that nothing is copied. The spare catches up with the log and becomes `latest`,
and the file that it replaces is the next spare.
"""

import os
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path

import duckdb

from errata.analytics.file_reuse import Stamp, clone, is_ours_alone
from errata.analytics.projection import catch_up, copy_without, empty_folder, version_of
from errata.schemas.errors import ErrataError
from errata.schemas.progress import Progress, silent
from errata.streams.home import Home


def latest_path(home: Home) -> Path:
    return home.folder / "snapshots" / "latest.duckdb"


def publish(home: Home, progress: Progress = silent, *, dated: bool = True) -> Path:
    """Catch up with the log and replace `snapshots/latest.duckdb` in one step.

    With `dated` it also becomes today's dated snapshot, and those past their time are deleted.
    A read-only data folder gets a snapshot elsewhere, which lasts until the home is closed.
    """
    home.sync(progress)
    if home.is_read_only:
        return build_aside(home, Path(home.scratch.name), progress)
    draft = home.path("snapshots", ".draft")
    with home.lock("snapshot"):
        version = version_of(home)
        latest, spare = _latest(home, version), _spare(home, version)
        try:
            if not (spare.holds() and is_ours_alone(spare.file)):
                _start_from(latest, spare.file)
            try:
                catch_up(home, spare.file, version, progress)
            except KeyboardInterrupt:  # the file was closed in order, so the next run can go on from here
                spare.renew()
                raise
            _swap(spare, latest, draft)
            if dated:
                _keep_dated(home, latest.file, draft)
        except OSError as error:
            draft.unlink(missing_ok=True)
            spare.file.unlink(missing_ok=True)
            raise ErrataError(
                f"Can't publish {latest.file}: {error.strerror}. The log and the last snapshot are unharmed; "
                "mend that and run `errata snapshot` again."
            ) from error
        _keep_a_spare(spare, latest)
    return latest.file


def build_aside(home: Home, folder: Path, progress: Progress = silent, *, take_latest: bool = False) -> Path:
    """A snapshot of the store in a folder of the caller's, once. `take_latest` uses the latest one up."""
    path = folder / "projection" / "projection.duckdb"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        version = version_of(home)
        if take_latest:
            _take(home, _latest(home, version), path)
        else:
            _start_from(_latest(home, version), path)
        catch_up(home, path, version, progress)
    return path


@contextmanager
def losing_only(home: Home, seqs: Sequence[int]) -> Iterator[None]:
    """Around a removal of these records, to spare the next snapshot a rebuild. Hold the `snapshot` lock."""
    latest = _latest(home, version_of(home))
    yield
    spare = _spare(home, version_of(home))
    if latest.holds():
        empty_folder(spare.file.parent)
        with suppress(duckdb.Error, OSError):  # without its stamp, the file is not built on
            copy_without(home, latest.file, spare.file, seqs)
            spare.renew()


def mark_current(home: Home) -> None:
    """Nothing has happened since the latest snapshot, so it must not look stale."""
    with home.lock("snapshot"):
        latest = _latest(home, version_of(home))
        was_intact = latest.holds()
        os.utime(latest.file)
        if was_intact:
            latest.renew()


def latest_bytes(home: Home) -> int:
    return latest_path(home).stat().st_size if latest_path(home).exists() else 0


def delete_spare(home: Home) -> None:
    """With any draft. It writes nothing, so that it works on a full disk."""
    with home.lock("snapshot"):
        for path in (home.path("snapshots", ".draft"), _spare(home, "").file):
            path.unlink(missing_ok=True)


def delete_latest(home: Home) -> None:
    """Also under today's date, which the next one takes over anyway."""
    with home.lock("snapshot"):
        for path in (latest_path(home), _dated_path(home)):
            path.unlink(missing_ok=True)


def expired_snapshots(home: Home) -> list[Path]:
    """The dated snapshots that are past `retention.snapshot_days`."""
    expired = []
    for path in sorted(latest_path(home).parent.glob("????-??-??.duckdb")):
        with suppress(ValueError):
            if (_today(home) - date.fromisoformat(path.stem)).days >= home.settings.retention.snapshot_days:
                expired.append(path)
    return expired


def _latest(home: Home, version: str) -> Stamp:
    return Stamp(latest_path(home), home.path("projection", "latest.stamp"), version)


def _spare(home: Home, version: str) -> Stamp:
    file = home.path("projection", "projection.duckdb")
    return Stamp(file, file.with_suffix(".stamp"), version)


def _start_from(latest: Stamp, path: Path) -> None:
    """Leave a copy of the latest snapshot at `path` if that can be built on, and otherwise nothing."""
    path.with_suffix(".duckdb.wal").unlink(missing_ok=True)
    if latest.holds():
        clone(latest.file, path)
    if not latest.holds():
        empty_folder(path.parent)


def _take(home: Home, latest: Stamp, path: Path) -> None:
    with home.lock("snapshot"):
        _dated_path(home).unlink(missing_ok=True)
        if latest.holds() and is_ours_alone(latest.file):
            shutil.move(latest.file, path)
        latest.file.unlink(missing_ok=True)


def _swap(spare: Stamp, latest: Stamp, draft: Path) -> None:
    previous = spare.file.with_name("previous")
    for path in (previous, draft):  # a crash may have left them linked to a published file
        path.unlink(missing_ok=True)
    if latest.holds():  # one from before a removal still has what was removed, and must not be kept
        with suppress(OSError):  # a file system without links
            previous.hardlink_to(latest.file)
    shutil.move(spare.file, draft)
    if (folder := draft.parent.stat()).st_mode & stat.S_ISGID:  # as if it had been created there
        os.chown(draft, -1, folder.st_gid)
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    # Left by an analyst who opened the old file for writing; DuckDB would apply it to the new.
    latest.file.with_suffix(".duckdb.wal").unlink(missing_ok=True)
    draft.replace(latest.file)
    with suppress(OSError):  # it is published, and the rest only saves time
        latest.renew()
        previous.replace(spare.file)
        spare.renew()


def _keep_a_spare(spare: Stamp, latest: Stamp) -> None:
    """After a rebuild, or when the last one stays under its date. It is also room that `prune` can free."""
    if not (spare.holds() and spare.file.stat().st_nlink == 1):
        try:
            clone(latest.file, spare.file)
            spare.renew()
        except OSError:
            spare.file.unlink(missing_ok=True)


def _keep_dated(home: Home, latest: Path, draft: Path) -> None:
    """The day's last snapshot stays under the day's name."""
    if home.settings.retention.snapshot_days:
        try:
            draft.hardlink_to(latest)
        except OSError:  # a file system without links
            clone(latest, draft)
        draft.replace(_dated_path(home))
    for path in expired_snapshots(home):
        path.unlink()


def _dated_path(home: Home) -> Path:
    return latest_path(home).with_name(f"{_today(home)}.duckdb")


def _today(home: Home) -> date:
    return home.clock().astimezone(home.settings.timezone).date()
