"""The HTTP server."""

from errata.schemas.settings.base import Section


class ServerSettings(Section):
    """The HTTP server."""
