"""How the templates word values. All of it is plain text, which they escape."""

import json
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

from errata.schemas.printable import printable

MOST_VALUE_CHARS = 20_000
MOST_FIELDS = 60


def link(path: str, **query: object) -> str:
    """Ids go in the query, because a producer's id may hold a slash or be `..`."""
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")})
    return f"{path}?{given}" if given else path


def share(value: float) -> str:
    """Nearly sure must not read as certain."""
    return "over 99%" if 0.995 <= value < 1 else f"{value:.0%}"


def fields(value: Any) -> Iterator[tuple[str, str]]:
    """An object's fields by name, or any other value under no name. Text keeps its line breaks."""
    named = value.items() if isinstance(value, dict) and 0 < len(value) <= MOST_FIELDS else [("", value)]
    for name, each in named:
        text = each if isinstance(each, str) else _json(each)
        left = len(text) - MOST_VALUE_CHARS
        ending = f"\n… and {left:,} more characters" if left > 0 else ""
        yield name, text[:MOST_VALUE_CHARS].replace("\r\n", "\n") + ending


def editable(value: Any) -> str:
    """JSON that is still the same value after the page has spelled out its control characters."""
    text = json.dumps(value, indent=2, ensure_ascii=False)
    return text if printable(text) == text else json.dumps(value, indent=2)


def _json(value: Any) -> str:
    line = json.dumps(value, ensure_ascii=False)
    return line if len(line) <= 80 else json.dumps(value, indent=2, ensure_ascii=False)
