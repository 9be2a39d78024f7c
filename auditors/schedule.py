"""When the audit runs: once a night, while the stream is caught up and the model servers have room."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from errata.auditors.llm.load import requests_at
from errata.schemas.settings import Settings
from errata.streams.follower import JsonFile, Position
from errata.streams.home import Busy, Home
from errata.streams.partition_runner import lag

logger = logging.getLogger(__name__)

POLL_S = 30.0
CHECK_EVERY = timedelta(seconds=15)
RETRY_AFTER = timedelta(minutes=30)

Audit = Callable[[Home, Callable[[], bool]], bool]
"""Audits what is pending, asking the callable whether to go on. False if a judge was out of reach."""


class Window(NamedTuple):
    opens: datetime
    closes: datetime


def run_schedule(home: Home, stop: threading.Event) -> None:
    """Audit each night until `stop`. A failure is logged, and tried again."""
    if not home.settings.schedule.enabled:
        return
    schedule = Schedule(home, stop, _audit_whole_days)
    while not stop.is_set():
        schedule.tick()
        stop.wait(POLL_S)


def _audit_whole_days(home: Home, keep_going: Callable[[], bool]) -> bool:
    from errata.auditors.audit import run_audit  # Late, as it brings numpy and the embedder.

    summary = run_audit(home, whole_days_only=True, keep_going=keep_going)
    for judge in summary.silent_judges:
        logger.error("NO VERDICT from %s. %s", judge, " ".join(summary.problems))
    return not summary.not_evaluated


def latest_window(settings: Settings, now: datetime) -> Window:
    """The window that is open now, or else the last one that was."""
    today = now.astimezone(settings.timezone).date()
    window = _window_of(settings, today)
    return window if window.opens <= now else _window_of(settings, today - timedelta(days=1))


def _window_of(settings: Settings, day: date) -> Window:
    start, end = settings.schedule.window_ends
    opens = datetime.combine(day, start, settings.timezone)
    closes = datetime.combine(day + timedelta(days=end <= start), end, settings.timezone)
    window = Window(opens.astimezone(UTC), closes.astimezone(UTC))
    # Clocks that go forward can skip a whole short window, which then keeps its length instead.
    return window if window.closes > window.opens else Window(window.opens, window.opens + (closes - opens))


@dataclass(slots=True)
class _Bookmark(Position):
    done: str = ""
    """When the last window that had its audit opened."""


class Schedule:
    def __init__(self, home: Home, stop: threading.Event, audit: Audit) -> None:
        self._home, self._stop, self._audit = home, stop, audit
        self._settings = home.settings.schedule
        tiers = filter(None, (home.settings.judges.tier1, home.settings.judges.tier2))
        self._models = [model for tier in tiers for model in tier.members()]
        self._bookmark = JsonFile(home.path("bookmarks", "schedule.json"), _Bookmark)
        self._not_before = self._checked_at = home.clock()
        self._waiting_for: str | None = None

    def tick(self) -> None:
        """Run the audit, if it is due and there is room for it."""
        try:
            if self._home.clock() >= self._not_before:
                self._run_if_due()
        except Busy:
            logger.info("Another audit is running; the night audit waits for it.")
        except Exception:  # Whatever went wrong, tomorrow's audit must still come.
            logger.exception("The night audit failed, and will be tried again.")
            self._not_before = self._home.clock() + RETRY_AFTER

    def _run_if_due(self) -> None:
        # Held around the bookmark too, so that two servers don't each spend a night's budget.
        with self._home.lock("schedule", wait_s=0):
            now = self._home.clock()
            window = latest_window(self._home.settings, now)
            deadline = self._deadline(window, now)
            if deadline is None or not self._has_room(auditing=False):
                return
            logger.info("The night audit starts, and may run until %s.", f"{deadline:%F %R} UTC")
            reached_judges = self._audit(self._home, lambda: self._keep_going(deadline))
            retry_at = self._home.clock() + RETRY_AFTER
            if not reached_judges and retry_at < window.closes:
                self._not_before = retry_at
            elif not self._stop.is_set():
                self._bookmark.write(_Bookmark(done=window.opens.isoformat()))

    def _deadline(self, window: Window, now: datetime) -> datetime | None:
        """Until when the audit may run if it starts now; None if it isn't due."""
        done = (self._bookmark.read() or _Bookmark()).done
        if not done:  # A new data folder has missed nothing yet.
            done = (window.opens - timedelta(seconds=now < window.closes)).isoformat()
            self._bookmark.write(_Bookmark(done=done))
        if done == window.opens.isoformat():
            return None
        if now < window.closes:
            return window.closes
        takes_the_gpu = any(model.start for model in self._models)
        catches_up = not takes_the_gpu if self._settings.catch_up is None else self._settings.catch_up
        return now + (window.closes - window.opens) if catches_up else None

    def _keep_going(self, deadline: datetime) -> bool:
        """Blocks while there is no room."""
        auditing = True
        while not self._stop.is_set() and (now := self._home.clock()) < deadline:
            if (auditing and now - self._checked_at < CHECK_EVERY) or self._has_room(auditing=auditing):
                return True
            auditing = False  # Paused, the audit's own requests drain away.
            self._stop.wait(POLL_S)
        return False

    def _has_room(self, *, auditing: bool) -> bool:
        obstacle = self._obstacle(auditing)
        if obstacle and obstacle != self._waiting_for:
            logger.info("The night audit waits: %s.", obstacle)
        self._waiting_for, self._checked_at = obstacle, self._home.clock()
        return obstacle is None

    def _obstacle(self, auditing: bool) -> str | None:
        if sum(lag(self._home)) > self._settings.max_lag:
            return "the worker is behind (schedule.max_lag)"
        for url in {model.url for model in self._models if model.url}:
            own = sum(model.concurrency for model in self._models if model.url == url) if auditing else 0
            if (requests_at(url) or 0) > own + self._settings.max_other_requests:
                return "a model server is busy (schedule.max_other_requests)"
        return None
