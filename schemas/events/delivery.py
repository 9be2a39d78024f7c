"""The events that keep the stream itself going."""

from errata.schemas.events.base import Event, Topic, derived_id


class Tick(Event):
    """The passing of time, written into each partition so that a pure rule can notice silence."""

    topic = Topic.ACTIONS

    partition: int
    """The partition that it is written to."""


class Forget(Event):
    """Actions are being removed. Written into their partition, so that every replay forgets at one place."""

    topic = Topic.ACTIONS

    partition: int
    """The partition that it is written to."""
    actions: list[str]
    """A hash of each action's id."""
    sessions: list[str]
    """A hash of the agent and id of each session whose state may quote them."""

    @staticmethod
    def hashed(name: str) -> str:
        return derived_id(name)[:16]


class Checkpoint(Event):
    """A processor's state before `next_offset`. A cache: a stale one is still valid."""

    topic = Topic.CHECKPOINTS

    partition: int
    """The partition of `actions` that it belongs to."""
    next_offset: int
    """The first offset that the state has not seen."""
    state: bytes
    """Compressed with zlib. Only the processor named in `made_by` can read it."""
    topic_id: str | None = None
    """On Kafka, the identity of `actions`. In a topic that was made again, `next_offset` means nothing."""
    replay_until: int = 0
    """Earlier rules got this far. What today's rules find before it is history, with the origin `import`."""


class DeadLetter(Event):
    """Something that could not be read, kept so that it can be mended and sent again."""

    topic = Topic.DEAD_LETTERS

    source: str
    """The topic and partition, or the file, that it came from."""
    position: int
    """Its offset, or its line."""
    reason: str
    """Why it could not be read."""
    payload: bytes
    """Its bytes, redacted, and cut if there are too many."""
    size_bytes: int
    """Its size as it arrived."""


class DeadLetterClosed(Event):
    """A person mended the dead letter named in `cause` and sent it again, or dismissed it."""

    topic = Topic.DEAD_LETTERS

    author: str
    """The person."""
    action_id: str | None = None
    """The action that it became, or gave feedback on; null when it was dismissed."""
