"""When the audit runs."""

from errata.schemas.settings.base import Section


class ScheduleSettings(Section):
    """When the audit runs."""
