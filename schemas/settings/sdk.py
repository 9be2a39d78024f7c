"""The Python SDK."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from errata.schemas.settings.base import Section


class SdkSettings(Section):
    """The Python SDK. A server's own spool has the same limits."""

    url: str | None = Field(None, pattern=r"^https?://[^@\s/]+(/\S*)?$")
    """An Errata server to send to, in place of the log itself; also `ERRATA_URL`."""
    gate_unreachable: Literal["open", "closed"] = "open"
    """Whether an action goes on (`open`) or is stopped (`closed`) when the gate can't be asked."""
    timeout_s: PositiveFloat = 5
    """The longest wait for a server's answer."""
    queue_bytes: PositiveInt = 64 * 2**20
    """What may wait in memory to be spooled. Past it, new actions are dropped, counted and logged."""
    spool_bytes: PositiveInt = 2**30
    """What may wait on disk to be sent. Past it, likewise."""
    exit_wait_s: NonNegativeFloat = 5
    """How long a program that ends waits for delivery. The rest stays in the spool for its next run."""

    @classmethod
    def with_environment(cls, values: dict[str, Any], environ: Mapping[str, str]) -> dict[str, Any]:
        return values | ({"url": environ["ERRATA_URL"]} if environ.get("ERRATA_URL") else {})
