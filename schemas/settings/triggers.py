"""Settings of the real-time triggers."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from errata.schemas.settings.base import Section, Share

TriggerName = Literal[
    "low_confidence",
    "user_disagreement",
    "inconsistency",
    "resource_anomaly",
    "timeout",
    "error_recovery",
    "consent_missing",
]


class InconsistencySettings(Section):
    """When one input gets different outputs."""

    max_differing: Share = 0.2
    """The share of recent outputs that may differ from the commonest."""
    window: PositiveInt = 10
    """How many outputs of one input are recent."""
    ignore_action_types: frozenset[str] = frozenset(
        {"shell", "file_read", "file_write", "file_edit", "tool_call"}
    )
    """Action types whose output is the world's reply and not the agent's answer."""


class ResourceSettings(Section):
    """When an action takes far more than its kind usually does."""

    factor: float = Field(1.5, gt=1)
    """How many times the median is too much."""
    window: PositiveInt = 50
    """How many earlier actions the median is taken over."""
    warm_up: PositiveInt = 10
    """How many it takes before the rule fires at all."""
    floor_ms: NonNegativeFloat = 50
    """A smaller excess of time is jitter."""
    floor_memory_mb: NonNegativeFloat = 16
    """A smaller excess of memory is jitter."""
    floor_gpu_points: NonNegativeFloat = 10
    """A smaller excess of GPU use is jitter."""


class TimeoutSettings(Section):
    """When an action takes too long."""

    seconds: PositiveFloat = 5
    """The longest that processing may take."""
    by_action_type: dict[str, PositiveFloat] = Field(default_factory=dict)
    """The same for single action types."""
    never_completed_s: PositiveFloat = 900
    """How long after it was proposed an allowed action counts as never completed."""


class TriggerSettings(Section):
    """The rules that flag an action in real time."""

    disabled: frozenset[TriggerName] = frozenset()
    """Triggers that are switched off."""
    low_confidence_below: Share = 0.75
    """A reported confidence below this is flagged."""
    inconsistency: InconsistencySettings = InconsistencySettings()
    resource_anomaly: ResourceSettings = ResourceSettings()
    timeout: TimeoutSettings = TimeoutSettings()
