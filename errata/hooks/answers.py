"""What a hook can tell a coding agent, in Claude Code's words.

There is no "allow" here. It would skip the user's own permission prompt; no objection is `{}`.
"""

from typing import Any

Answer = dict[str, Any]

MAX_CHARS = 10_000
GATED_EVENTS = ("PreToolUse", "PreSkillShellCommand")


def context(event: str, text: str) -> Answer:
    """For the model."""
    return _specific(event, additionalContext=text) if text else {}


def deny(event: str, reason: str) -> Answer:
    """The model reads the reason."""
    return _specific(event, permissionDecision="deny", permissionDecisionReason=reason)


def ask(question: str, guidance: str) -> Answer:
    """The person reads the question, and the model the guidance."""
    return _specific(
        "PreToolUse", permissionDecision="ask", permissionDecisionReason=question, additionalContext=guidance
    )


def send_back(reason: str) -> Answer:
    """The model reads the reason, and its turn goes on."""
    return {"decision": "block", "reason": reason[:MAX_CHARS]}


def notice(text: str) -> Answer:
    """For the person alone."""
    return {"systemMessage": text[:MAX_CHARS]} if text else {}


def _specific(event: str, **texts: str) -> Answer:
    return {"hookSpecificOutput": {"hookEventName": event} | {k: v[:MAX_CHARS] for k, v in texts.items()}}
