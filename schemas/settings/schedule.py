"""When `serve` runs the audit."""

from datetime import time
from typing import Any

from pydantic import Field, field_validator

from errata.schemas.settings.base import Section


def _ends(window: str) -> tuple[time, time]:
    opens, closes = (time.fromisoformat(end.strip().zfill(5)) for end in window.split("-"))
    return opens, closes


class ScheduleSettings(Section):
    """When `serve` runs the audit. `errata audit` runs at once, whatever is set here."""

    enabled: bool = True
    """Turn it off where cron runs the audit, or nothing should."""
    # One string, because YAML reads a bare 22:00 as the number 1320.
    window: str = "02:00-06:00"
    """In the configured time zone. It may span midnight, and equal ends mean all day."""
    catch_up: bool | None = None
    """Make up for a missed night by day. By default yes, unless a tier starts its own server."""
    max_lag: int = Field(default=1000, ge=0)
    """The audit waits while the worker is more records behind than this."""
    max_other_requests: int = Field(default=2, ge=0)
    """The audit waits while a vLLM server has more requests from others than this."""

    @field_validator("window", mode="before")
    @classmethod
    def _has_two_ends(cls, window: Any) -> Any:
        try:
            if not any(end.tzinfo for end in _ends(window)):
                return window
        except (ValueError, AttributeError):
            pass
        raise ValueError("must be two times of day, such as 22:00-05:30")

    @property
    def window_ends(self) -> tuple[time, time]:
        return _ends(self.window)
