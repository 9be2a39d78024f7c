"""Who is signed in. The cookie holds a random key, never the token: every port of a host gets its cookies."""

import secrets
from datetime import datetime, timedelta
from threading import Lock

from errata.schemas.clock import Clock
from errata.server.access import Caller

LIFETIME = timedelta(hours=12)
MOST_SIGN_INS = 1000


class SignIns:
    """Kept in memory, so a restart, which is also how tokens change, signs everybody out."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._open: dict[str, tuple[Caller, datetime]] = {}
        self._lock = Lock()

    def begin(self, caller: Caller) -> str:
        key = secrets.token_urlsafe(32)
        with self._lock:
            self._open[key] = caller, self._clock() + LIFETIME
            if len(self._open) > MOST_SIGN_INS:
                del self._open[next(iter(self._open))]
        return key

    def caller(self, key: str) -> Caller | None:
        found = self._open.get(key)
        return found[0] if found and self._clock() < found[1] else None

    def end(self, key: str) -> None:
        with self._lock:
            self._open.pop(key, None)
