"""Forgetting a person. These events name people, sessions and actions only by keyed hashes."""

from typing import Literal

from pydantic import Field

from errata.schemas.events.base import Event, Topic

Target = Literal["user", "session"]


class Erasure(Event):
    """A user or a session was forgotten. One with a `cause` only holds more `names` for that erasure."""

    topic = Topic.CONTROL

    author: str
    """Who ordered it."""
    target: Target
    """`user` or `session`."""
    key: str
    """The key of its hashes, which every reader needs in order to obey it."""
    subject: str
    """A hash of the user's or the session's id."""
    actions: int = 0
    """How many actions went."""
    events: int = 0
    """How many events went."""
    agents: list[str] = Field(default_factory=list)
    """Those whose sessions it names."""
    names: list[str] = Field(default_factory=list)
    """A hash of each thing that must not come back."""


class Attribution(Event):
    """Whose some pruned actions were, so that what outlives them can still be forgotten."""

    topic = Topic.LEDGER

    key: str
    """The key of its hashes."""
    owned: dict[str, list[str]]
    """By the hash of a user or a session, the hashes of what is theirs."""
    is_lasting: bool
    """If not, it is only about summaries of sessions, and expires with them."""
