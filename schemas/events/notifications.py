"""What became of notices. Only failures are kept: the log already holds what the others said."""

from errata.schemas.events.base import Event, Topic


class Undelivered(Event):
    """A notice that its receiver refused, or that failed for too long. It is not tried again."""

    topic = Topic.LEDGER

    webhook: str
    """The webhook's name in the settings."""
    notice_id: str
    """The id that the receiver would have deduplicated on."""
    notice_type: str
    """`correction.created`, `correction.undone` or `reviews.waiting`."""
    # `log.sealed` too, but a released schema keeps its words.
    reason: str
    """The last failure."""
