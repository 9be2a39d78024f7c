"""Verification of answers and memories."""

from errata.schemas.settings.base import Section


class VerificationSettings(Section):
    """Verification of answers and memories."""
