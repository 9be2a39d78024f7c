"""Snapshots and reports."""

from pydantic import Field, PositiveFloat

from errata.schemas.settings.base import Section


class AnalyticsSettings(Section):
    """Snapshots and reports."""

    memory_limit_mb: int = Field(512, ge=256)
    """What DuckDB may use to build a snapshot or to answer a query."""
    query_timeout_s: PositiveFloat = 300
    """After this long a query is stopped."""
