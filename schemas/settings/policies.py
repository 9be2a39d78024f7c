"""A team's own rules."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from errata.schemas.settings.base import Section


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Names = Annotated[list[str], Field(min_length=1), BeforeValidator(_listed)]


class ExampleCall(Section):
    """An earlier call."""

    tool: str
    """Its name."""
    args: Any = Field(default_factory=dict)
    """Its arguments."""
    result: Any = None
    """What it returned."""
    failed: bool = False
    """Whether it ended in an error."""


class Example(Section):
    """A case for `errata policies test`."""

    expect: Literal["pass", "fail", "not_evaluated"]
    """What `require` must make of it."""
    name: str = ""
    """What it shows."""
    args: Any = Field(default_factory=dict)
    """The action's arguments."""
    action: dict[str, Any] = Field(default_factory=dict)
    """Its other fields, such as `tool` or `user_id`."""
    calls: list[ExampleCall] = Field(default_factory=list)
    """The calls before it."""
    said: Annotated[list[str], BeforeValidator(_listed)] = Field(default_factory=list)
    """The user's messages before it."""
    now: datetime | None = None
    """Its time, in UTC unless it has an offset. Needed if the policy reads `now`."""


class Policy(Section):
    """A list of your own rules, in CEL. See [Policies](policies.md)."""

    name: str = Field(pattern=r"^[A-Za-z][A-Za-z0-9_.-]*$", max_length=64)
    """The `rule` in flags, metrics and waivers."""
    require: str = Field(min_length=1, max_length=8_000)
    """The expression that must be true."""
    message: str = Field(min_length=1, max_length=800)
    """What the agent is told when it isn't."""
    agents: Names | None = None
    """The agents that it binds. Left out, every agent."""
    tools: Names | None = None
    """Tool names or action types. Left out, every action."""
    decision: Literal["warn", "block"] = "warn"
    """What a breach gets."""
    on_error: Literal["not_evaluated", "warn", "block"] = "not_evaluated"
    """What an action gets when `require` can't be evaluated."""
    at: Literal["action", "end"] = "action"
    """`end` asks it of the stopped session instead."""
    examples: list[Example] = Field(default_factory=list)
    """Cases for `errata policies test`."""


def _distinct(policies: list[Policy]) -> list[Policy]:
    names = [policy.name for policy in policies]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise ValueError(f"two policies are named {twice}")
    return policies


Policies = Annotated[list[Policy], BeforeValidator(lambda given: given or []), AfterValidator(_distinct)]
