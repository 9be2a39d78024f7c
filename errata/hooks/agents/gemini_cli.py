"""Google's Gemini CLI. Its calls have no id, and it takes words for the model only after a call has run."""

from collections import OrderedDict
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from errata.hooks import answers
from errata.hooks.agents.adapter import COMMAND_TIMEOUT_S, Adapter, Json, Wiring
from errata.processors.recent import remember
from errata.schemas.jsons import digest
from errata.schemas.loose_json import record, string

MAX_REMEMBERED = 2_000

_EVENTS = {
    "SessionStart": "SessionStart",
    "BeforeAgent": "UserPromptSubmit",
    "BeforeTool": "PreToolUse",
    "AfterTool": "PostToolUse",
    "AfterAgent": "Stop",
}


@dataclass(slots=True)
class _Running:
    call_id: str
    warning: str = ""


class GeminiCli(Adapter):
    name = "gemini-cli"
    title = "Gemini CLI"
    settings_file = Path(".gemini/settings.json")

    def __init__(self) -> None:
        self._running: OrderedDict[str, _Running] = OrderedDict()
        self._chars_said: OrderedDict[str, int] = OrderedDict()

    def handlers(self, wiring: Wiring) -> tuple[dict[str, Json], list[str]]:
        command = {"type": "command", "command": wiring.command, "timeout": COMMAND_TIMEOUT_S * 1000}
        return dict.fromkeys(_EVENTS, command), ["Gemini CLI runs them only in a folder that you trust."]

    def read(self, event: Json) -> Json:
        name = _EVENTS.get(event["hook_event_name"], "")
        event = event | {"hook_event_name": name}
        if name == "PreToolUse":
            remember(self._running, _call_key(event), call := _Running(uuid4().hex), MAX_REMEMBERED)
            return event | {"tool_use_id": call.call_id}
        if name == "PostToolUse":
            call = self._running.pop(_call_key(event), _Running(uuid4().hex))
            return event | {"tool_use_id": call.call_id, "warning": call.warning} | _result(event)
        return event | {"last_assistant_message": self._newly_said(event)} if name == "Stop" else event

    def write(self, answer: answers.Answer, event: Json) -> answers.Answer:
        specific = record(answer, "hookSpecificOutput")
        if reason := specific.get("permissionDecisionReason"):
            return {"decision": "deny", "reason": reason} | answers.notice(answer.get("systemMessage", ""))
        if event["hook_event_name"] == "PreToolUse":
            if call := self._running.get(_call_key(event)):
                call.warning = specific.get("additionalContext", "")
            return answers.notice(answer.get("systemMessage", ""))
        if "warning" in event:
            return answer | answers.context("AfterTool", event["warning"])
        return answer | answers.context("BeforeAgent", specific.get("additionalContext", ""))

    def _newly_said(self, event: Json) -> str:
        """After a retry, the response still begins with the one that was sent back."""
        session_id, response = string(event.get("session_id")), string(event.get("prompt_response"))
        earlier = self._chars_said.get(session_id, 0) if event.get("stop_hook_active") else 0
        remember(self._chars_said, session_id, len(response), MAX_REMEMBERED)
        return "" if response == "[no response text]" else response[earlier:].strip()


def _call_key(event: Json) -> str:
    return digest([event.get(name) for name in ("session_id", "tool_name", "tool_input")])


def _result(event: Json) -> Json:
    from errata.ingest.importers.google_parts import result_of, words_in

    response = record(event, "tool_response")
    is_command = event.get("tool_name") == "run_shell_command"
    text, error = result_of(words_in(response.get("llmContent")), is_command=is_command)
    error = error or string(record(response, "error").get("message"))
    failed = {"hook_event_name": "PostToolUseFailure", "error": error} if error else {}
    return {"tool_response": text} | failed
