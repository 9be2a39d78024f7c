"""What the stream makes of an action, and the corrections that follow."""

from collections.abc import Sequence
from typing import Literal

from errata.schemas.events.base import Event, Json, Severity, Topic

Author = Literal["stream", "auditor", "human"]

AUTHOR_RANK: dict[Author, int] = {"stream": 0, "auditor": 1, "human": 2}
"""Of an action's corrections the highest rank holds, and within a rank the latest on the log."""

AUTHOR_WORDS = {"auditor": "by a judge", "human": "by a reviewer", "stream": "by a user or a rule"}


class Flag(Event):
    """A rule fired on an action."""

    topic = Topic.FINDINGS

    action_id: str
    """The action that it fired on."""
    agent: str
    """The agent that acted."""
    session_id: str | None = None
    """The action's session."""
    rule: str
    """The rule's name."""
    severity: Severity
    """`low`, `medium`, `high` or `critical`."""
    message: str
    """What was wrong, for a person."""
    confidence: float = 1.0
    """How sure the rule is, from 0 to 1."""
    subject: str | None = None
    """What makes two findings of a rule the same mistake, such as one home folder or one command."""
    guidance: str | None = None
    """How to mend it."""


class Assessment(Event):
    """Errata's own confidence in a completed action, beside the one that the agent reported."""

    topic = Topic.FINDINGS

    action_id: str
    """The action assessed."""
    agent: str
    """The agent that acted."""
    action_confidence: float
    """From 0.1 to 0.99."""


class Correction(Event):
    """A better output for an action. The action itself is never changed."""

    topic = Topic.CORRECTIONS

    action_id: str
    """The action corrected."""
    agent: str
    """The agent that acted."""
    corrected_by: Author
    """`stream`, `auditor` or `human`."""
    output: Json = None
    """Laid over the action's reported output as a JSON merge patch (RFC 7386)."""
    confidence: float
    """How sure its author is, from 0 to 1."""
    reason: str
    """Why, for a person."""
    author: str | None = None
    """The rule, judge or person that decided."""
    undoes: str | None = None
    """The id of an earlier correction that this event withdraws. It then changes nothing else."""


def standing_corrections(corrections: Sequence[Correction]) -> list[Correction]:
    """Of one action's corrections in log order, those not undone, with the one that holds last."""
    undone = {correction.undoes for correction in corrections}
    live = [c for c in corrections if c.undoes is None and c.id not in undone]
    return sorted(live, key=lambda correction: AUTHOR_RANK[correction.corrected_by])


def standing_correction(corrections: Sequence[Correction]) -> Correction | None:
    return next(reversed(standing_corrections(corrections)), None)
