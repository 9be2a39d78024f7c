"""Where agents keep their logs."""

import os
from pathlib import Path

_EDITORS = (".config", "Library/Application Support", "AppData/Roaming")
_CLINE = "Code/User/globalStorage/saoudrizwan.claude-dev"
# The agent, the variable that moves its home, its usual home, the folder there, and the logs in that.
_PLACES = (
    ("Claude Code", "CLAUDE_CONFIG_DIR", ".claude", "projects", "*/*.jsonl"),
    ("Codex", "CODEX_HOME", ".codex", "sessions", "**/rollout-*.jsonl"),
    ("Gemini CLI", "", ".gemini", "tmp", "*/chats/session-*.json*"),
    ("Copilot CLI", "COPILOT_HOME", ".copilot", "session-state", "**/*.jsonl"),
    ("Qwen Code", "QWEN_HOME", ".qwen", "projects", "*/chats/*.jsonl"),
    ("Cursor", "", ".cursor", "projects", "*/agent-transcripts/**/*.jsonl"),
    ("OpenHands", "", ".openhands", "conversations", "*/events/event-*.json"),
    ("Cline", "CLINE_DATA_DIR", ".cline/data", "sessions", "*/*.messages.json"),
    *(("Cline", "", f"{editor}/{_CLINE}", "tasks", "*/api_conversation_history.json") for editor in _EDITORS),
)


def logs_on_this_machine() -> dict[Path, str]:
    """Each place that holds a log, with its agent's name. No file is opened."""
    found = {}
    for agent, variable, usual, name, logs in _PLACES:
        folder = Path(os.environ.get(variable) or Path.home() / usual, name)
        if any(folder.glob(logs)):
            found[folder] = agent
    if (history := Path(".aider.chat.history.md")).is_file():
        found[history] = "Aider"
    return found
