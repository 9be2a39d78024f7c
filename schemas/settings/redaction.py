"""What is hidden before anything is stored."""

from errata.schemas.settings.base import Expression, Section


class RedactionSettings(Section):
    """What is hidden before anything is stored or spooled."""

    credentials: bool = True
    """Hide keys, tokens and passwords."""
    patterns: tuple[Expression, ...] = ()
    """Also hide whatever these RE2 expressions match."""
    fields: frozenset[str] = frozenset()
    """Also hide these fields whole. `ssn` matches at any depth, and `input.card.number` only there."""
