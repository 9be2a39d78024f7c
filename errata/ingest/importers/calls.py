"""One tool call, and the rows that it becomes."""

from dataclasses import dataclass, field
from datetime import UTC
from typing import Any

from errata.ingest.importers.tools import Effect
from errata.schemas.errors import BadMessage
from errata.schemas.jsons import digest
from errata.schemas.loose_json import Record, present, shortened, string
from errata.schemas.parsing import read_time

MAX_ERROR_CHARS = 2_000
MAX_TASK_CHARS = 16_000
UNIQUE_ID_CHARS = 20
SUBAGENT_TAG = "subagent"
"""On each action of a subagent. Its `session_id` is its parent's, a slash, and its own."""

COMMAND_FAILED = "Shell command failed"
"""The error of a command whose log keeps neither its output nor its exit code, in Claude Code's words."""

_SHARED = ("agent", "session_id", "timestamp", "phase", "tags")


@dataclass
class Call:
    """`fields` are those of the action contract, other than what the effects and the result give."""

    effects: list[Effect]
    fields: Record
    result: Record = field(default_factory=dict)
    closing: str = ""
    """What the agent said to the user, if this is the call that ends its turn."""

    def finish(self, text: str | None, *, error: str | None = None, duration_ms: float | None = None) -> None:
        """No text means that the source didn't record the output."""
        self.result = {
            "phase": "completed",
            "output": None if text is None else {"text": text},
            "error": error,
            "resource_usage": None if duration_ms is None else {"processing_time_ms": duration_ms},
        }

    def rows(self) -> list[Record]:
        """The call's own row. Each further file of a patch follows as its child, so the gate sees it."""
        (action_type, input_), *others = self.effects
        result = self.result or {"phase": "proposed"}
        row = present(self.fields | {"action_type": action_type, "input": input_} | result)
        children = [{"action_type": action_type, "input": input_} for action_type, input_ in others]
        if self.closing.strip():
            children.append({"action_type": "message", "input": {"text": self.closing}, "phase": "completed"})
        shared = {name: row[name] for name in _SHARED if name in row}
        return [row] + [
            shared | {"action_id": f"{row['action_id']}/{number}", "parent_id": row["action_id"]} | child
            for number, child in enumerate(children, 2)
        ]


def user_turn(text: str, *, interrupted: bool = False) -> Effect:
    return "user_message", {"text": text} | ({"interrupted": True} if interrupted else {})


def instance_tags(run: Record) -> list[str]:
    """What joins a run to its benchmark's result."""
    return [f"instance:{name}"] if (name := string(run.get("instance_id"))) else []


def seconds_of(timestamp: Any) -> float | None:
    try:
        return read_time(timestamp, UTC).timestamp()
    except BadMessage:
        return None


def subagent_session(parent_id: str, own_id: str) -> str:
    return f"{parent_id}/{own_id.replace('/', '-')}"


def failure(text: str, cause: str = "") -> str:
    """A short `error` from a failed call's output."""
    return "\n".join(filter(None, (cause, shortened(text.strip(), MAX_ERROR_CHARS)))) or "failed"


def exit_failure(code: Any, text: str) -> str | None:
    code = int(code) if isinstance(code, float) and code.is_integer() else code
    return None if code in (None, 0, "0") else failure(text, f"Exit code {code}")


def words_id(prompt_id: str, words: Effect) -> str:
    """For a prompt or a reply of Claude Code's, whose hooks and OTLP logs both name the prompt."""
    return prompt_id and digest([prompt_id, words[0], string(words[1].get("text")).split()], size_bytes=12)


def call_action_id(session_id: str, call_id: str) -> str:
    """A provider's random id stands alone, since a resumed session repeats it. `call_1` can't."""
    return call_id if len(call_id) >= UNIQUE_ID_CHARS else f"{session_id}/{call_id}"
