"""Free JSON: writing, hashing and patching it."""

import json
from hashlib import blake2b
from typing import Any

import orjson


def dump_json(value: Any, *, sort_keys: bool = False) -> str:
    try:
        return orjson.dumps(value, option=orjson.OPT_SORT_KEYS if sort_keys else 0).decode()
    except TypeError:
        # orjson refuses integers past 64 bits, keys that aren't strings, and objects it doesn't know.
        return json.dumps(value, sort_keys=sort_keys, separators=(",", ":"), default=str)


def digest(value: Any, size_bytes: int = 8) -> str:
    """A short hash of a JSON value, whatever the order of its keys."""
    return blake2b(dump_json(value, sort_keys=True).encode(), digest_size=size_bytes).hexdigest()


def merge_patch(original: Any, patch: Any) -> Any:
    """Lay `patch` over `original` by RFC 7386, as DuckDB's `json_merge_patch` does."""
    if not isinstance(patch, dict):
        return patch
    merged = dict(original) if isinstance(original, dict) else {}
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = merge_patch(merged.get(key), value)
    return merged
