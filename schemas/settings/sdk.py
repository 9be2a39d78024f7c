"""The Python SDK."""

from errata.schemas.settings.base import Section


class SdkSettings(Section):
    """The Python SDK."""
