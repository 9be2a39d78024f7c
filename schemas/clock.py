"""Time is always handed in, so that tests can live through a year in seconds."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta

Clock = Callable[[], datetime]

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def system_clock() -> datetime:
    return datetime.now(UTC)


def to_micros(time: datetime) -> int:
    return (time - EPOCH) // _MICROSECOND


def from_micros(micros: int) -> datetime:
    return EPOCH + _MICROSECOND * micros
