"""The report's figures. They take seconds on a large snapshot, so a page never waits long for them."""

from concurrent.futures import Future, wait
from threading import Event as Signal
from threading import Lock, Thread

from errata.analytics.reader import open_snapshot
from errata.analytics.report import Report, build_report
from errata.analytics.snapshot import latest_bytes, latest_path
from errata.streams.home import Home

PATIENCE_S = 0.3
WARM_INTERVAL_S = 600
LARGE_SNAPSHOT_BYTES = 64 * 2**20


class LatestFigures:
    """Works them out once for each snapshot, when somebody looks."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._lock = Lock()
        self._version: int | None = None
        self._work: Future[Report] | None = None
        self._last: Report | None = None

    def get(self) -> Report | None:
        """Those of an earlier snapshot while the latest takes long, and None if there are none yet."""
        with self._lock:
            work, path = self._work, latest_path(self._home)
            version = path.stat().st_mtime_ns if path.exists() else None
            if work is not None and work.done() and (error := work.exception()):
                self._work = None  # said once, and then tried again
                raise error
            if work is None or (work.done() and version != self._version):
                self._version, self._work = version, (work := Future())
                Thread(target=self._work_out, args=(work,), name="figures", daemon=True).start()
        wait([work], PATIENCE_S)
        return self._last

    def keep_warm(self, stop: Signal) -> None:
        """So that whoever opens the console on a large snapshot finds recent figures waiting."""
        while True:
            if latest_bytes(self._home) > LARGE_SNAPSHOT_BYTES:
                self.get()
            if stop.wait(WARM_INTERVAL_S):
                return

    def _work_out(self, work: Future[Report]) -> None:
        try:
            with open_snapshot(self._home) as snapshot:
                self._last = build_report(snapshot)
            work.set_result(self._last)
        except Exception as error:
            work.set_exception(error)
