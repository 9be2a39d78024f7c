"""Whole sessions: when they stop, what Errata makes of them, and how their users say they went."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from errata.schemas.events.base import Event, Json, Part, Severity, Topic

SessionStatus = Literal["ended", "interrupted", "in_progress"]
BY_USER_TAG = "by_user"
"""On a command that the user ran. It leaves the agent's last message the closing one."""


class SessionEnd(Event):
    """A session has stopped, so that it is judged. It may go on, and stop again."""

    topic = Topic.ACTIONS

    agent: str = Field(min_length=1, max_length=256)
    """The agent that acted."""
    session_id: str = Field(min_length=1, max_length=512)
    """The session."""
    may_go_on: bool = False
    """Its file ended on an action so recent that the agent may still be at work."""


class SessionOutcome(Event):
    """How a session went, in its user's or a benchmark's word. The latest stands, in any order of arrival."""

    topic = Topic.ACTIONS

    agent: str = Field(min_length=1, max_length=256)
    """The agent that acted."""
    session_id: str = Field(min_length=1, max_length=512)
    """The session."""
    success: bool | None
    """Whether it did what was wanted. Null takes an earlier outcome back."""
    comment: str | None = None
    """Why."""
    author: str | None = None
    """Who said so."""
    extra: Json = None
    """The fields that the producer sent and Errata doesn't know."""


class SessionFinding(Part):
    """What went wrong in a session."""

    rule: str
    """The rule's name."""
    severity: Severity
    """`low`, `medium`, `high` or `critical`."""
    message: str
    """A sentence that a person can check against the evidence."""
    evidence: list[str]
    """The ids of the actions that show it."""
    subject: str | None = None
    """What makes two findings of a rule the same problem, such as one package or one tool."""


class Unjudged(Part):
    """A rule that could not be asked of a session."""

    rule: str
    """The rule's name."""
    reason: str
    """What was missing."""


class SessionJudgement(Event):
    """What the rules make of a stopped session. The latest on the log stands."""

    topic = Topic.FINDINGS

    agent: str
    """The agent that acted."""
    session_id: str
    """The session. A subagent's work counts as its parent's."""
    status: SessionStatus
    """`ended`; or `interrupted` by its user or `in_progress`, and then it has no findings."""
    last_action_id: str
    """The latest action that it covers."""
    actions: int
    """How many it covers."""
    findings: list[SessionFinding] = Field(default_factory=list)
    """Gravest first."""
    not_evaluated: list[Unjudged] = Field(default_factory=list)
    """The rules for which content was missing."""

    def action_for(self, finding: SessionFinding) -> str:
        """The action by which lessons and ratings name a finding."""
        return finding.evidence[-1] if finding.evidence else self.last_action_id


class SentBack(Event):
    """An agent wanted to end its turn, and was told first what its own log shows."""

    topic = Topic.FINDINGS

    action_id: str
    """Its last action then."""
    agent: str
    """The agent that acted."""
    session_id: str
    """The session."""
    rules: list[str]
    """Those that objected."""
    evidence: list[str]
    """The ids of the actions that it was told of. None of them sends it back again."""


def parent_of(session_id: str) -> str:
    """A subagent's session is named `parent/subagent`. A name with no slash comes back as it is."""
    return session_id.rpartition("/")[0] or session_id


def main_session(agent: str, session_id: str, tags: Sequence[str] = ()) -> str:
    """The session whose work this is. A slash alone proves nothing: `eu/17` may be a session by itself."""
    # Claude Code's subagents were stored before there was a tag.
    return parent_of(session_id) if agent == "claude-code" or "subagent" in tags else session_id
