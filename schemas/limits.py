"""Making any value plain, bounded JSON."""

from collections.abc import Mapping
from typing import Any

import orjson

from errata.schemas.errors import BadMessage


def plain_json(value: Any, nesting: int) -> tuple[Any, bytes]:
    """The value with nothing in it that JSON can't hold, and its bytes."""
    try:
        data = orjson.dumps(value)
        if data.count(b"{") + data.count(b"[") <= nesting:
            return value, data
    except TypeError:
        pass
    value = _plain(value, nesting, nesting)
    return value, orjson.dumps(value)


def cut_texts(value: Any, max_chars: int) -> Any:
    """Both ends of a long text stay: a command's outcome is usually at the end."""
    if isinstance(value, dict):
        return {name: cut_texts(item, max_chars) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [cut_texts(item, max_chars) for item in value]
    if not isinstance(value, str) or len(value) <= max_chars:
        return value
    half = max(1, max_chars // 2 - 32)  # with its mark it fits, so a second pass leaves it alone
    return f"{value[:half]}\n[… {len(value) - 2 * half:,} characters cut …]\n{value[-half:]}"


def _plain(value: Any, levels_left: int, nesting: int) -> Any:
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()  # lone surrogates
    if isinstance(value, Mapping | list | tuple | set | frozenset):
        if not levels_left:
            raise BadMessage(f"nested more than {nesting} levels deep (limits.nesting)")
        if isinstance(value, Mapping):
            return {_plain(str(k), 0, nesting): _plain(v, levels_left - 1, nesting) for k, v in value.items()}
        return [_plain(item, levels_left - 1, nesting) for item in value]
    if value is None or type(value) in (bool, float):
        return value
    try:
        return orjson.loads(orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY))
    except TypeError:
        return _plain(str(value), 0, nesting)
