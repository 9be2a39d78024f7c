"""A session's actions, grouped into steps."""

from typing import Literal

from pydantic import AwareDatetime

from errata.schemas.events.base import Event, Topic


class Step(Event):
    """A run of work, or a mistake and the way to its repair. It is written when it opens and when it ends."""

    topic = Topic.FINDINGS

    step_id: str
    """The same in both of its events."""
    action_id: str
    """The action that opened it."""
    agent: str
    """The agent that acted."""
    session_id: str | None = None
    """The session that it belongs to."""
    kind: Literal["work", "mistake"]
    """`work` (looking, changing, and then running something) or `mistake`."""
    status: Literal["open", "done", "repaired", "unrepaired"]
    """`open`; then `done` for work, and `repaired` or `unrepaired` for a mistake."""
    started_at: AwareDatetime
    """The time of its first action."""
    actions: int = 1
    """How many actions it spans, the first and the last included."""
    last_action_id: str | None = None
    """The action that ended it: for a repaired mistake, the repair."""
    rule: str | None = None
    """For a mistake, the rule that found it."""
    subject: str | None = None
    """For a mistake, its flag's subject."""
    guided: bool = False
    """Whether the gate told the agent of the mistake."""
    blocked: bool = False
    """Whether the gate stopped it."""
