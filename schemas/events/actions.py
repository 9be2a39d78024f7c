"""What producers report: actions and the feedback on them."""

from datetime import datetime, timedelta, timezone
from typing import Literal

from pydantic import Field

from errata.schemas.events.base import Event, Json, Part, Topic, derived_id

Phase = Literal["proposed", "completed"]
NO_RESULT_TAG = "no-result"
"""On a proposed action whose producer will never learn how it went."""


class ResourceUsage(Part):
    """What the action took to run."""

    processing_time_ms: float | None = Field(None, ge=0)
    gpu_utilization: float | None = Field(None, ge=0)
    """In percent."""
    memory_mb: float | None = Field(None, ge=0)


class ConsentState(Part):
    """Whether a person had to agree to the action, and did."""

    required: bool = False
    user_confirmed: bool = False
    blocked: bool = False


class Usage(Part):
    """Tokens and cost. The counts never overlap."""

    input_tokens: int | None = Field(None, ge=0, lt=2**53)
    cached_tokens: int | None = Field(None, ge=0, lt=2**53)
    output_tokens: int | None = Field(None, ge=0, lt=2**53)
    cost_usd: float | None = Field(None, ge=0)
    """Null when unknown."""


class Action(Event):
    """One thing that an agent is about to do, or has done."""

    topic = Topic.ACTIONS

    action_id: str = Field(min_length=1, max_length=512)
    """The same in the action's proposed and completed events."""
    phase: Phase = "completed"
    """`proposed` or `completed`. Completed is whole in itself, and wins in any order."""
    agent: str = Field(min_length=1, max_length=256)
    """Who acted."""
    action_type: str = Field(min_length=1, max_length=256)
    """What kind of action, such as `shell`, `answer` or a name of the producer's own."""
    session_id: str | None = Field(None, max_length=512)
    """The conversation or run that it belongs to."""
    utc_offset_minutes: int = Field(0, gt=-1440, lt=1440)
    """The action's own time zone, from which words such as "yesterday" are counted."""
    input: Json = None
    """What the agent was given, or asked to run."""
    output: Json = None
    """What came of it."""
    reasoning_trace: list[str] = Field(default_factory=list)
    """The agent's stated reasons."""
    error: str | None = None
    """Why it failed, if it did."""
    resource_usage: ResourceUsage | None = None
    """Time, memory and GPU use."""
    consent_state: ConsentState | None = None
    """Whether a person had to agree, and did."""
    context: Json = None
    """The session's `task` and `cwd`. It holds until a later action replaces it."""
    user_id: str | None = None
    """Whom the agent acted for."""
    version: str | None = None
    """The version of the agent or its prompt."""
    model: str | None = None
    """The model behind the agent."""
    environment: str | None = None
    """Such as `prod` or `staging`."""
    tags: list[str] = Field(default_factory=list)
    """The producer's own labels."""
    trace_id: str | None = None
    """The trace that it belongs to."""
    parent_id: str | None = None
    """The action that led to this one."""
    usage: Usage | None = None
    """Tokens and cost."""
    tool: str | None = None
    """For a tool call, the tool's name at its source."""
    extra: Json = None
    """The fields that the producer sent and Errata doesn't know."""

    @property
    def confidence(self) -> float | None:
        """The confidence that the agent reported, if any."""
        value = self.output.get("confidence") if isinstance(self.output, dict) else None
        return float(value) if type(value) in (int, float) and 0 <= value <= 1 else None  # type: ignore[arg-type, operator]

    @property
    def duration_ms(self) -> float | None:
        return self.resource_usage.processing_time_ms if self.resource_usage else None

    @property
    def was_held(self) -> bool:
        """Whether its producer kept it from running, for want of a person's consent."""
        return bool(self.consent_state and self.consent_state.blocked) and self.output is self.error is None

    @property
    def local_time(self) -> datetime:
        return self.time.astimezone(timezone(timedelta(minutes=self.utc_offset_minutes)))

    @property
    def session_key(self) -> str:
        return session_key(self.agent, self.session_id)


class Feedback(Event):
    """A user's word on an action. It may arrive before the action does."""

    topic = Topic.ACTIONS

    action_id: str = Field(min_length=1, max_length=512)
    """The action that it is about."""
    agent: str = Field(min_length=1, max_length=256)
    """The agent that acted."""
    session_id: str | None = Field(None, max_length=512)
    """The action's session."""
    correct: bool | None = None
    """Whether the action was right; null for a bare comment."""
    expected: Json = None
    """The right values, as the fields of the output that should change."""
    comment: str | None = None
    """The user's own words."""
    user_id: str | None = None
    """Who gave it."""
    extra: Json = None
    """The fields that the producer sent and Errata doesn't know."""

    @property
    def disputes(self) -> bool:
        return self.correct is False or (self.correct is None and self.expected is not None)


def action_event_id(action_id: str, phase: Phase) -> str:
    return derived_id(action_id, phase)


def session_key(agent: str, session_id: str | None) -> str:
    """Names a session among all agents'. An agent's actions with no session count as one."""
    return f"{agent}\x1f{session_id or ''}"
