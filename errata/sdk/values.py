"""Whatever an agent hands over, as JSON."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import orjson

_OPTIONS = orjson.OPT_NON_STR_KEYS | orjson.OPT_SERIALIZE_NUMPY
_DEEPEST = 200


def as_json(row: Mapping[str, Any]) -> bytes:
    """Bytes are a copy, so the agent is free to change its objects afterwards."""
    try:
        return orjson.dumps(row, _plain, _OPTIONS)
    except TypeError:
        return orjson.dumps({name: frozen(value) for name, value in row.items()})


def frozen(value: Any) -> Any:
    """A copy for `as_json`. One odd value, such as a list that holds itself, must not cost the action."""
    with suppress(TypeError):
        return orjson.Fragment(orjson.dumps(value, _plain, _OPTIONS))
    with suppress(Exception):
        from errata.schemas.limits import plain_json

        return orjson.Fragment(plain_json(value, _DEEPEST)[1])
    return f"<{type(value).__name__}, which JSON can't hold>"


def as_output(result: Any) -> Any:
    return {"text": result} if isinstance(result, str) else result


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else orjson.dumps(frozen(value)).decode()


def described(error: BaseException) -> str:
    """Never empty, though `str(TimeoutError())` is, since an empty error means success."""
    try:
        return f"{type(error).__name__}: {error}".removesuffix(": ")
    except Exception:
        return type(error).__name__


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset | tuple):
        return list(value)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, BaseException):
        return described(value)
    return value.model_dump() if hasattr(value, "model_dump") else str(value)
