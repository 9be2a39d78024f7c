"""An action's input or result, in a line or a few."""

import re
from collections.abc import Iterator
from typing import Any

from errata.report.document import excerpt
from errata.schemas.events.actions import Action
from errata.schemas.jsons import dump_json

_MOST_READ = 20_000
_LAST_LINES = 4
_RULED_LINE = re.compile(r"([=_*#~-])\1{5,}")
_TELLING_FIELDS = ("command", "path", "text", "query", "question", "answer", "message", "content", "url")


def gist(value: Any, most_characters: int = 160) -> str:
    """One line that says what an input or an output is."""
    if isinstance(value, dict) and value.keys() == {"tool", "arguments"}:
        value = value["arguments"]
    if isinstance(value, dict):
        rest = {name: each for name, each in value.items() if name != "confidence" and each not in (None, "")}
        telling = next((rest[name] for name in _TELLING_FIELDS if name in rest), None)
        value = telling or (next(iter(rest.values())) if len(rest) == 1 else _pairs(rest))
    if value is None:
        return ""
    text = value if isinstance(value, str) else dump_json(value)
    return excerpt(_RULED_LINE.sub(r"\1\1\1", text[:_MOST_READ]), most_characters)


def last_words(action: Action) -> list[str]:
    """The end of its result, which is where a test run or a traceback says how it went; or what it edited."""
    if action.action_type in ("file_edit", "file_write") and action.error is None:
        return list(_change(action.input))
    result = action.output.get("text") if isinstance(action.output, dict) else action.output
    text = max(action.error or "", result if isinstance(result, str) else "", key=len)
    lines = [line for line in text[-_MOST_READ:].splitlines() if any(map(str.isalnum, line))]
    return [gist(line, 200) for line in lines[-_LAST_LINES:]]


def _change(given: Any) -> Iterator[str]:
    if isinstance(given, dict) and isinstance(given.get("old"), str) and isinstance(given.get("new"), str):
        old, new = (given[side][:_MOST_READ].splitlines() for side in ("old", "new"))
        for word, lines, others in (("was", old, set(new)), ("now", new, set(old))):
            if changed := [line for line in lines if line not in others]:
                yield f"{word}: {gist(' '.join(changed), 200)}"


def _pairs(value: dict[str, Any]) -> str:
    return " · ".join(f"{name}: {v if isinstance(v, str) else dump_json(v)}" for name, v in value.items())
