"""How mistakes become lessons."""

from pydantic import PositiveInt

from errata.schemas.settings.base import Section, Share


class LearningSettings(Section):
    """How mistakes become lessons."""

    enabled: bool = True
    """Off, nothing new is learned, and the lessons that there are still hold."""
    use_from: Share = 0.8
    """The confidence from which a lesson is used. The second confirmed occurrence reaches it."""
    block_above: Share = 0.9
    """The confidence above which a warning becomes a block. The third occurrence passes it."""
    expire_days: PositiveInt = 90
    """How long a lesson lasts without a repeat."""
    brief_tokens: PositiveInt = 300
    """The size of a briefing."""
    lower_sensitivity: bool = True
    """Ease a rule that has too many false positives."""
    max_false_positives: Share = 0.2
    """Too many is more than this share of its last 100 findings."""
    min_overturned: PositiveInt = 3
    """Fewer overturned findings than this never ease a rule."""
