"""Running the examples that a policy carries."""

from datetime import UTC
from typing import Any

import orjson

from errata.processors.policies.language import Scope
from errata.processors.policies.policy import Compiled
from errata.processors.sessions.check import NotEvaluated
from errata.schemas.limits import plain_json
from errata.schemas.settings.policies import Example, Policy

_ACTION_TYPES = ("shell", "file_write", "file_edit", "file_read", "message", "user_message", "answer")


def outcome_of(compiled: Compiled, example: Example) -> tuple[str, str]:
    """`pass`, `fail` or `not_evaluated`, and why the last."""
    try:
        return "pass" if compiled.holds(Scope(_variables(compiled.policy, example))) else "fail", ""
    except NotEvaluated as reason:
        return "not_evaluated", "the example gives no `now`" if '"now"' in str(reason) else str(reason)


def _variables(policy: Policy, example: Example) -> dict[str, Any]:
    tool = example.action.get("tool") or (policy.tools or ["tool"])[0]
    action: dict[str, Any] = {
        "agent": (policy.agents or ["agent"])[0],
        "action_type": _type_of(tool),
        "tags": [],
    }
    if tool in _ACTION_TYPES:
        action |= {"input": example.args}
    else:
        action |= {"tool": tool, "input": {"tool": tool, "arguments": example.args}}
    calls = [
        {**vars(call), "type": _type_of(call.tool), "step": step}
        for step, call in enumerate(example.calls, 1)
    ]
    given = {"action": action | example.action, "args": example.args, "calls": calls, "said": example.said}
    variables: dict[str, Any] = orjson.loads(
        plain_json(given, 64)[1]
    )  # YAML has dates, and a result has none
    if now := example.now:
        variables["now"] = now if now.tzinfo else now.replace(tzinfo=UTC)
    return variables


def _type_of(tool: str) -> str:
    return tool if tool in _ACTION_TYPES else "tool_call"
