"""OpenAI's Codex, whose hooks are Claude Code's in nearly every word."""

from pathlib import Path

from errata.hooks.agents.adapter import COMMAND_TIMEOUT_S, Adapter, Json, Wiring

_EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "SubagentStop", "Stop")
_INTERRUPT_TIMEOUT_S = 3  # the most that Codex grants


class Codex(Adapter):
    name = "codex"
    title = "Codex"
    settings_file = Path(".codex/hooks.json")

    def handlers(self, wiring: Wiring) -> tuple[dict[str, Json], list[str]]:
        command = {"type": "command", "command": wiring.command, "timeout": COMMAND_TIMEOUT_S}
        handlers = dict.fromkeys(_EVENTS, command) | {
            "Interrupt": command | {"timeout": _INTERRUPT_TIMEOUT_S}
        }
        return handlers, ["Codex runs no hook until you trust it: start Codex here, and type /hooks."]
