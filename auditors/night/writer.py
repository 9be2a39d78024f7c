"""Storing verdicts as they arrive, without making the judges wait for a slow log."""

from time import monotonic
from typing import Self

from errata.schemas.events.audit import SessionVerdict, Verdict
from errata.streams.home import Home

MAX_HELD = 1000
_WORK_PER_WRITE = 4  # so writing takes at most a fifth of the time


class VerdictWriter:
    """Verdicts that come faster than the log can take them singly are appended together.

    Leaving the `with` block appends the rest, so only a killed process has to ask for any again.
    """

    def __init__(self, home: Home) -> None:
        self._home = home
        self._held: list[Verdict | SessionVerdict] = []
        self._due_s = 0.0
        self.answers = 0
        """The actions' verdicts appended so far, without failures."""

    def add(self, verdict: Verdict | SessionVerdict) -> None:
        self._held.append(verdict)
        if len(self._held) >= MAX_HELD or monotonic() >= self._due_s:
            self._write()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._held:
            self._write()

    def _write(self) -> None:
        held, self._held, start_s = self._held, [], monotonic()
        added = self._home.append(held)
        self.answers += sum(isinstance(v, Verdict) and v.outcome != "not_evaluated" for v in added)
        end_s = monotonic()
        self._due_s = end_s + _WORK_PER_WRITE * (end_s - start_s)
