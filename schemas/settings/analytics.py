"""Snapshots and reports."""

from errata.schemas.settings.base import Section


class AnalyticsSettings(Section):
    """Snapshots and reports."""
