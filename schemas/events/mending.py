"""What becomes of a dead letter."""

from errata.schemas.events.base import Event, Topic


class DeadLetterClosed(Event):
    """A person mended the dead letter named in `cause` and sent it again, or dismissed it."""

    topic = Topic.DEAD_LETTERS

    author: str
    """The person."""
    action_id: str | None = None
    """The action that it became, or gave feedback on; null when it was dismissed."""
