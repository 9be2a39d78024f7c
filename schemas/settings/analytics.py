"""Snapshots and reports."""

from pydantic import Field, PositiveFloat

from errata.schemas.settings.base import Section


class AnalyticsSettings(Section):
    """Snapshots and reports."""

    memory_limit_mb: int = Field(2048, ge=256)
    """The most that DuckDB may use to build a snapshot or to answer a query. It usually needs far less."""
    query_timeout_s: PositiveFloat = 300
    """After this long a query is stopped."""
