"""Snapshots and reports."""

from pydantic import Field, NonNegativeFloat, PositiveFloat

from errata.schemas.settings.base import Section


class Price(Section):
    """US dollars for a million tokens."""

    input: NonNegativeFloat
    cached: NonNegativeFloat | None = None
    """By default, as `input`."""
    output: NonNegativeFloat


class AnalyticsSettings(Section):
    """Snapshots and reports."""

    memory_limit_mb: int = Field(2048, ge=256)
    """The most that DuckDB may use to build a snapshot or to answer a query. It usually needs far less."""
    query_timeout_s: PositiveFloat = 300
    """After this long a query is stopped."""
    prices: dict[str, Price] = Field(default_factory=dict)
    """Dollars for a million tokens, by a model's name or glob. They come before the built-in table."""
