"""The night audit."""

from errata.schemas.settings.base import Section


class AuditSettings(Section):
    """The night audit."""
