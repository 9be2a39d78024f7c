"""What verification records about each answer and memory."""

from typing import Literal

from pydantic import Field

from errata.schemas.events.base import Event, Topic


class Verified(Event):
    """An answer or a memory went through verification. Each rule that fired has a flag of its own."""

    topic = Topic.FINDINGS

    action_id: str
    """The action verified."""
    agent: str
    """The agent that acted."""
    session_id: str | None = None
    """The action's session."""
    action_type: str
    """`answer` or `memory_write`."""
    outcome: Literal["passed", "failed", "not_evaluated"]
    """`passed`, `failed`, or `not_evaluated` where the content was missing or not in English."""
    rules: list[str] = Field(default_factory=list)
    """The rules that fired."""
    not_evaluated: list[str] = Field(default_factory=list)
    """The rules that could not run."""
    hallucination_score: float
    """From 0 to 1. It ranks actions, and is not a probability."""
    quality: int
    """From 1 to 5 stars."""
    quality_score: float
    """From 0 to 1."""
