"""What a producer is told, by a server or by the log itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from errata.schemas.events.findings import Correction
from errata.schemas.events.gate import GateFinding, Intervention, Outcome


@dataclass(frozen=True, slots=True, kw_only=True)
class Decision:
    action_id: str
    """Report the completed action under this id."""
    allowed: bool
    """Whether to go on. It is the only field that an agent must look at."""
    decision: Outcome
    """Under `mode: observe`, what it would have been."""
    intervention: Intervention
    findings: tuple[GateFinding, ...] = ()
    guidance: str | None = None
    """What was wrong and how to mend it, written for the agent."""
    fixed_input: Any = None
    """The action's input, mended so that it passes, where the fix is certain."""
    risk: float = 0
    enforced: bool = True
    """False under `mode: observe`, where giving the agent `guidance` would change what is observed."""

    def __bool__(self) -> bool:
        """Or `if errata.check(…)` would let a blocked action run."""
        return self.allowed


class CorrectionPage(BaseModel):
    corrections: list[Correction]
    cursor: str
    """Send it as `after` to go on from here."""


def unjudged_stop(reason: str) -> Decision:
    """An agent is never kept from stopping by a fault of Errata's."""
    guidance = f"The session was not evaluated, because {reason}."
    return Decision(
        action_id="", allowed=True, decision="not_evaluated", intervention="allow", guidance=guidance
    )


_ASKED = "Mend this before you finish, or else say plainly what is not done."


def sending_back(facts: Sequence[str]) -> str:
    """A false claim's sentence holds that of the failing tests, which then needs no line of its own."""
    facts = [fact for fact in facts if sum(fact.lower() in other.lower() for other in facts) == 1]
    return "\n".join(["This session's log shows:", *(f"- {fact}" for fact in facts), _ASKED])


def is_sent_back(prompt: str) -> bool:
    """Agents hand these words to their model as the user's, and log them so."""
    return _ASKED in prompt
