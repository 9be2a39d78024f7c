"""Feedback on a tool call. The agent's answer there is the call's arguments, not the tool's reply."""

from typing import Any

from errata.schemas.events.actions import Action


def tool_of(action: Action) -> str | None:
    if action.action_type != "tool_call":
        return None
    given = action.input if isinstance(action.input, dict) else {}
    name = action.tool or given.get("tool") or given.get("name")
    return name if isinstance(name, str) else None


def answer_of(action: Action, expected: Any) -> Any:
    """What `expected` is to be compared with."""
    output = action.output if isinstance(action.output, dict) else {}
    is_of_call = isinstance(expected, dict) and "arguments" in expected and "arguments" not in output
    if is_of_call and tool_of(action) and isinstance(action.input, dict):
        return output | {"arguments": action.input.get("arguments")}
    return action.output


def corrected_arguments(action: Action, expected: Any) -> list[str]:
    """The names of those that a person gave another value."""
    sides = (answer_of(action, expected), expected)
    given, wanted = (side.get("arguments") if isinstance(side, dict) else None for side in sides)
    if not (isinstance(given, dict) and isinstance(wanted, dict)):
        return []
    return [name for name in wanted if name in given and wanted[name] != given[name]]
