"""The gate's decisions, and what people and gates tell every gate."""

from typing import Literal

from pydantic import AwareDatetime, Field

from errata.schemas.clock import to_micros
from errata.schemas.events.base import Event, Part, Severity, Topic, derived_id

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


class Scope(Part):
    """One rule on one target, which is as much as a standing waiver covers."""

    rule: str
    subject: str | None = None
    target: str | None = None
    """A file, a home folder, or a command with its host and folder. Null is only the very same action."""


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
    scopes: list[Scope] = Field(default_factory=list)
    """What each finding is aimed at."""
    waived: list[Scope] = Field(default_factory=list)
    """The findings that a person's word set aside."""
    waived_by: str | None = None
    """That person, if they are known."""

    @property
    def is_by_rule(self) -> bool:
        """Whether the rules objected. Under a halt they are not asked."""
        return self.decision == "not_evaluated" or (self.decision != "allow" and bool(self.findings))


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

    @property
    def end_id(self) -> str:
        return derived_id(self.id, "resume")

    def is_on(self, session_id: str) -> bool:
        """Whether it names this session, also where that has been forgotten."""
        return self.session_id in (session_id, self._hidden(session_id))

    def with_session_hidden(self) -> "Halt":
        return self.model_copy(update={"session_id": self._hidden(self.session_id or "")})

    def _hidden(self, session_id: str) -> str:
        return f"forgotten-{derived_id(self.agent, to_micros(self.time), session_id)[:16]}"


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
    """The action that was stopped."""
    agent: str
    """The agent that it holds for."""
    fingerprint: str
    """The action that it was given for. A single use lets that through, whatever the rules find."""
    always: bool = False
    """If not, it ends with its first use."""
    findings: list[GateFinding] = Field(default_factory=list)
    """What stopped the action."""
    author: str
    """The person."""
    scopes: list[Scope] = Field(default_factory=list)
    """With `always`, what it covers. With none it is broad: its findings, on any host or target."""

    @property
    def end_id(self) -> str:
        return derived_id(self.id, "ended")

    @property
    def is_broad(self) -> bool:
        return self.always and not self.scopes

    def covers(self, scope: Scope, fingerprint: str) -> bool:
        """Whether it waives this finding from now on, in an action of its agent."""
        mistake, is_same = (scope.rule, scope.subject), fingerprint == self.fingerprint
        if self.is_broad:
            return is_same or any(f.subject and (f.rule, f.subject) == mistake for f in self.findings)
        return self.always and any(
            (own.rule, own.subject) == mistake and (is_same if own.target is None else own == scope)
            for own in self.scopes
        )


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
