"""What Claude Code sends to a hook. Other agents' events are put into its words first."""

import re
from typing import Any

from errata.ingest.importers.calls import (
    MAX_TASK_CHARS,
    SUBAGENT_TAG,
    Call,
    call_action_id,
    failure,
    user_turn,
)
from errata.ingest.importers.tools import effects_of
from errata.schemas.answers import is_sent_back
from errata.schemas.events.actions import NO_RESULT_TAG
from errata.schemas.jsons import digest
from errata.schemas.loose_json import Record, number, present, record, shortened, string, text_of

AGENT = "claude-code"
# What the program writes in the user's name.
NOT_A_PROMPT = re.compile(
    r"\s*(<(local-command|command-|bash-|system-reminder|task-notification|ide_)|\[Request interrupted)"
)


def rows_of_hook(payload: Record, agent: str = AGENT) -> list[Record]:
    """The rows for one event: none, one, or for a patch several. Hooks carry no time."""
    event, cwd = payload.get("hook_event_name"), string(payload.get("cwd"))
    session_id = session_of(string(payload.get("session_id")), string(payload.get("agent_id")))
    fields: Record = {"agent": agent, "session_id": session_id, "timestamp": payload.get("timestamp")}
    fields["context"] = present({"cwd": cwd})
    fields["tags"] = [SUBAGENT_TAG] if payload.get("agent_id") else []
    if event == "PreSkillShellCommand":
        return _call(payload, fields | {"tags": [*fields["tags"], NO_RESULT_TAG]}).rows()
    if event == "Interrupt":
        return [_turn(fields, "", interrupted=True)]
    if event in ("PreToolUse", "PostToolUse", "PostToolUseFailure"):
        stopped = payload.get("is_interrupt") and not fields["tags"]
        return _call(payload, fields).rows() + ([_turn(fields, "", interrupted=True)] if stopped else [])
    text = text_of(payload.get("prompt"))
    if event == "UserPromptSubmit" and text and not (NOT_A_PROMPT.match(text) or is_sent_back(text)):
        fields["context"] = present({"cwd": cwd, "task": shortened(text, MAX_TASK_CHARS)})
        return [_turn(fields, text)]
    if event in ("Stop", "SubagentStop") and (text := text_of(payload.get("last_assistant_message"))):
        return [present(fields | {"action_type": "message", "input": {"text": text}})]
    return []


def session_of(session_id: str, subagent_id: str) -> str:
    """A subagent has a task and a history of its own."""
    return f"{session_id}/{subagent_id}" if subagent_id else session_id


def _turn(fields: Record, text: str, *, interrupted: bool = False) -> Record:
    action_type, said = user_turn(text, interrupted=interrupted)
    return present(fields | {"action_type": action_type, "input": said})


def _call(payload: Record, fields: Record) -> Call:
    tool, arguments = string(payload.get("tool_name")) or "unknown", payload.get("tool_input")
    call_id = string(payload.get("tool_use_id")) or digest([tool, arguments])
    action_id = call_action_id(fields["session_id"], call_id)
    call = Call(effects_of(tool, arguments), fields | {"action_id": action_id, "tool": tool})
    duration_ms, response = number(payload.get("duration_ms")), payload.get("tool_response")
    if payload["hook_event_name"] == "PostToolUseFailure":
        text = text_of(payload.get("error"))
        call.finish(text, error=failure(text), duration_ms=duration_ms)
    elif payload["hook_event_name"] == "PostToolUse":
        text, state = _response_text(response), record(response)
        failed = state.get("is_error") or state.get("isError") or state.get("success") is False
        call.finish(text, error=failure(text) if failed else None, duration_ms=duration_ms)
    return call


def _response_text(response: Any) -> str:
    fields = record(response)
    if "stdout" in fields:
        return text_of([fields["stdout"] or "", fields.get("stderr") or ""])
    if "structuredPatch" in fields:  # it repeats the whole file, before and after
        return f"Changed {string(fields.get('filePath'))}"
    return text_of(record(fields, "file").get("content", response))
