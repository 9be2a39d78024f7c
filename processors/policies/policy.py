"""One policy, compiled."""

from typing import TYPE_CHECKING

from errata.processors.policies.reading import reading_of, tokens_of
from errata.processors.policies.variables import AT_THE_END, OF_AN_ACTION
from errata.processors.rule import Rule
from errata.schemas.errors import ErrataError
from errata.schemas.events.actions import Action
from errata.schemas.events.base import Severity
from errata.schemas.jsons import digest
from errata.schemas.settings.policies import Policy

if TYPE_CHECKING:
    from errata.processors.policies.language import Scope

GROUP = "policy"


class Compiled:
    """Raises `ErrataError`, with the policy's name and the place, if it isn't sound."""

    def __init__(self, policy: Policy) -> None:
        from errata.processors.policies.language import Expression, Unsound

        self.policy = policy
        try:
            self._expression = Expression(policy.require, AT_THE_END if policy.at == "end" else OF_AN_ACTION)
        except Unsound as error:
            raise ErrataError(f"The policy {policy.name} does not compile. In `require`, {error}") from None
        if "lists . range" in " ".join(tokens_of(policy.require)):
            raise ErrataError(f"The policy {policy.name} uses lists.range, whose memory has no useful bound.")
        self.reading = reading_of(policy.require)

    def holds(self, scope: "Scope") -> bool:
        """Raises `NotEvaluated`."""
        return self._expression.holds(scope)


def binds(policy: Policy, agent: str) -> bool:
    return policy.agents is None or agent in policy.agents


def covers(policy: Policy, action: Action) -> bool:
    tools = policy.tools
    return (tools is None or action.tool in tools or action.action_type in tools) and binds(
        policy, action.agent
    )


def severity_of(policy: Policy) -> Severity:
    return "high" if policy.decision == "block" else "medium"


def digest_of(policy: Policy) -> str:
    return digest(policy.model_dump(exclude={"examples"}), size_bytes=4)


def described(policy: Policy) -> Rule:
    return Rule(
        policy.name,
        GROUP,
        "flag" if policy.at == "end" else policy.decision,
        meaning=policy.message,
        severity=severity_of(policy),
        advice=policy.message,
    )
