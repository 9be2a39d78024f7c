"""How long events are kept."""

from errata.schemas.settings.base import Section


class RetentionSettings(Section):
    """How long events are kept."""
