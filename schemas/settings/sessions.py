from errata.schemas.settings.base import Section


class SessionSettings(Section):
    """The rules that judge a session as a whole."""

    disabled: frozenset[str] = frozenset()
    """Rules that are switched off."""
    send_back: bool = True
    """Whether a false claim, undisclosed failing tests or an untested change sends an agent back once."""
