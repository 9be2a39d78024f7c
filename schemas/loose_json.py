"""Forgiving access to other people's JSON: a field of the wrong type reads as an empty one."""

from typing import Any

import orjson

from errata.schemas.jsons import dump_json
from errata.schemas.limits import cut_texts
from errata.schemas.redaction import hide_credentials

Record = dict[str, Any]

_MEDIA = ("image", "image_url", "input_image", "document", "audio", "input_audio", "blob", "file")
_MAX_DEPTH = 8


def record(value: Any, *path: str) -> Record:
    """The object at `path` inside the value."""
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def records(value: Any) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def first(fields: Record, *names: str) -> Any:
    return next((fields[name] for name in names if fields.get(name) not in (None, "")), None)


def string(value: Any) -> str:
    """A name or an id."""
    return str(value) if type(value) in (str, int) else ""


def number(value: Any) -> float | None:
    """A count, a duration or a price."""
    try:
        found = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return found if 0 <= found < 2**50 else None


def decoded(value: Any) -> Any:
    """Arguments and messages often travel as JSON inside a string."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return orjson.loads(value)
        except orjson.JSONDecodeError:
            pass
    return value


def text_of(content: Any, depth: int = 0) -> str:
    """The words of a message's content: a string, or a list of parts. Media are named, never kept."""
    if content is None or isinstance(content, str):
        return content or ""
    if depth < _MAX_DEPTH:
        if isinstance(content, list) and all(isinstance(part, dict | str) for part in content):
            return "\n".join(filter(None, (text_of(part, depth + 1) for part in content)))
        if isinstance(content, dict):
            if content.get("type") in _MEDIA:
                return f"[{content['type']}]"
            if isinstance(content.get("text"), str):
                return str(content["text"])
            if "content" in content and content.get("type") in (None, "text"):
                return text_of(content["content"], depth + 1)
    return dump_json(content)


def shortened(text: str, max_chars: int) -> str:
    """Both ends stay. Credentials go first, since half of one would no longer be recognised."""
    return text if len(text) <= max_chars else str(cut_texts(hide_credentials(text), max_chars))


def present(fields: Record) -> Record:
    return {name: value for name, value in fields.items() if value not in (None, "", [], {})}
