"""How mistakes become lessons."""

from errata.schemas.settings.base import Section


class LearningSettings(Section):
    """How mistakes become lessons."""
