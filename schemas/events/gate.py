"""The gate's decisions, and what people and gates tell every gate."""

from typing import Literal

from pydantic import AwareDatetime, Field

from errata.schemas.events.base import Event, Part, Severity, Topic

Outcome = Literal["allow", "warn", "block", "not_evaluated"]
Intervention = Literal["allow", "guide", "block", "educate", "auto_fix", "halt", "emergency_stop"]


class GateFinding(Part):
    """One rule's reason for a decision."""

    rule: str
    severity: Severity
    confidence: float
    risk: float
    message: str
    subject: str | None = None


class GateDecision(Event):
    """What the gate told an agent before its action ran. It is never recomputed."""

    topic = Topic.ACTIONS

    action_id: str
    """The action reviewed."""
    agent: str
    """The agent that asked."""
    session_id: str | None = None
    """The action's session."""
    decision: Outcome
    """`allow`, `warn`, `block` or `not_evaluated`; when only observing, what it would have been."""
    enforced: bool = True
    """False under `mode: observe`."""
    allowed: bool
    """Whether the agent was let go on."""
    intervention: Intervention
    """`allow`, `guide`, `block`, `educate`, `auto_fix`, `halt` or `emergency_stop`."""
    findings: list[GateFinding] = Field(default_factory=list)
    """The rules that fired."""
    guidance: str | None = None
    """What the agent was told."""
    risk: float = 0
    """The highest risk found, from 0 to 1."""
    rationality: float = 1
    """How well the action fits the task and what just happened, from 0 to 1."""
    reads: list[str] = Field(default_factory=list)
    """What it would read."""
    writes: list[str] = Field(default_factory=list)
    """What it would write."""
    deletes: list[str] = Field(default_factory=list)
    """What it would delete."""
    contacts: list[str] = Field(default_factory=list)
    """The hosts that it would contact."""
    fingerprint: str = ""
    """A hash of the action's type and input, by which a waiver knows the same action again."""
    halt_id: str | None = None
    """The halt that it caused, or that held it."""
    duration_ms: float = 0
    """How long the review took."""


class Halt(Event):
    """No action of an agent, or of one of its sessions, may run."""

    topic = Topic.CONTROL

    agent: str
    """The agent halted."""
    session_id: str | None = None
    """The session that it covers, with "" for actions that name none; null covers the whole agent."""
    until: AwareDatetime | None = None
    """When it ends by itself. Null is an emergency stop, which only a person ends."""
    reason: str
    """Why, for the agent and for people."""
    author: str
    """`gate`, or the person."""
    action_id: str | None = None
    """The action that caused it."""


class Resume(Event):
    """A person ends one halt."""

    topic = Topic.CONTROL

    halt_id: str
    """The halt that it ends."""
    agent: str
    """The agent that was halted."""
    author: str
    """The person."""


class Waiver(Event):
    """A person lets through what a rule stopped."""

    topic = Topic.CONTROL

    action_id: str
    """The action that was wrongly stopped."""
    agent: str
    """The agent that it holds for."""
    fingerprint: str
    """The action that it lets through, whatever the rules find."""
    always: bool = False
    """If not, it ends with its first use."""
    findings: list[GateFinding] = Field(default_factory=list)
    """With `always`, these mistakes are waived in other actions too, by rule and subject."""
    author: str
    """The person."""


class WaiverEnded(Event):
    """A waiver was used up, or a person withdrew it."""

    topic = Topic.CONTROL

    waiver_id: str
    """The waiver that ended."""
    author: str
    """`gate`, or the person."""


class Rating(Event):
    """A person's word on a finding or on its guidance. For each, the latest holds."""

    topic = Topic.LEDGER

    action_id: str
    """The action that the rule fired on."""
    agent: str
    """The agent that acted."""
    rule: str
    """The rule that fired."""
    subject: str | None = None
    """The finding's subject."""
    right: bool | None = None
    """Whether the finding was right. False is a false positive."""
    helpful: bool | None = None
    """Whether its guidance helped."""
    author: str
    """The person."""
