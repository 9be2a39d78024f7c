"""How many requests a server is sent at once, and when: a rate limit slows every thread."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

FIRST_PAUSE_S = 0.25
MAX_PAUSE_S = 30.0
PATIENCE_S = 90.0
"""The longest wait with no request let through. Limits by the minute end within it; daily ones don't."""


class Pace:
    """A refusal pauses all requests and halves those in flight. Each round of answers adds one back."""

    def __init__(self, most_in_flight: int) -> None:
        self._most = most_in_flight
        self._allowed = float(most_in_flight)
        self._in_flight = 0
        self._paused_until = 0.0
        self._pause_s = FIRST_PAUSE_S
        self._refused_since: float | None = None
        self._is_closed = False
        self._changed = threading.Condition()

    @property
    def pause_left_s(self) -> float:
        return self._paused_until - time.monotonic()

    @contextmanager
    def turn(self) -> Iterator[None]:
        with self._changed:
            while not self._is_closed:
                wait_s = self.pause_left_s
                if wait_s <= 0 and self._in_flight < int(self._allowed):
                    break
                self._changed.wait(wait_s if wait_s > 0 else None)
            self._in_flight += 1
        try:
            yield
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify_all()

    def answered(self) -> None:
        with self._changed:
            self._allowed = min(self._allowed + 1 / self._allowed, self._most)
            self._pause_s, self._refused_since = FIRST_PAUSE_S, None

    def slow_down(self, asked_s: float) -> bool:
        """Pause for as long as the server asked, or ever longer. False if that outlasts `PATIENCE_S`."""
        with self._changed:
            now = time.monotonic()
            if self._refused_since is None:
                self._refused_since = now
            is_news = now >= self._paused_until  # Otherwise it was sent before the pause began.
            until = now + (asked_s or (self._pause_s if is_news else 0))
            if until - self._refused_since > PATIENCE_S:
                return False
            if is_news:
                self._allowed = max(self._allowed / 2, 1)
                self._pause_s = min(2 * self._pause_s, MAX_PAUSE_S)
            self._paused_until = max(self._paused_until, until)
            return True

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
