"""A cell's text as the value that its column calls for."""

import re
from typing import Any

import orjson

from errata.ingest.files.columns import FREE, Place
from errata.schemas.errors import BadMessage
from errata.schemas.parsing import DecimalMark, read_number, read_share

_VERBATIM = {
    "text",
    "content",
    "command",
    "old",
    "new",
    "path",
    "user_query",
    "summary",
    "task",
    "cwd",
    "user",
}
_MAY_HOLD_JSON = (*FREE, "tags", "reasoning_trace", "resource_usage", "consent_state", "usage")
_TRUTHS = {
    **dict.fromkeys(("true", "yes", "y", "1", "1.0", "wahr", "vrai", "verdadero"), True),
    **dict.fromkeys(("false", "no", "n", "0", "0.0", "falsch", "faux", "falso"), False),
}
_NOTHING = ("null", "none", "nan", "na", "n/a", "-", "\\n")
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})([.,][0-9]+)?")
_MEANT_AS_NUMBER = re.compile(r"^#|\d|^[-+]?(inf|infinity|∞)$", re.IGNORECASE)
_UNITS = {"processing_time_ms": "ms", "memory_mb": "mb", "gpu_utilization": "%", "cost_usd": "$"}
_DEFUSED_FORMULA = ("'=", "'+", "'-", "'@")


def cell_value(place: Place, text: str, mark: DecimalMark) -> Any:
    """None for an empty cell. Raises `BadMessage` for one that can't be what its column needs."""
    text = text[1:] if text.startswith(_DEFUSED_FORMULA) else text
    word = text.strip()
    if not word:
        return None
    try:
        return _typed(place, text, word, mark)
    except BadMessage as error:
        raise BadMessage(f"{'.'.join(place)}: {error}") from None


def is_numeric(place: Place) -> bool:
    return place[-1] == "confidence" or (len(place) == 2 and place[0] in ("resource_usage", "usage"))


def _typed(place: Place, text: str, word: str, mark: DecimalMark) -> Any:
    field, name = place[0], place[-1]
    if field in FREE and name in _VERBATIM:
        return text
    truth = name == "correct" or (field == "consent_state" and len(place) == 2)
    if (truth or is_numeric(place) or name == "error") and word.lower() in _NOTHING:
        return None
    if place == ("error",) and _TRUTHS.get(word.lower()) is False:  # as `"error": false` in JSON
        return None
    if truth:
        return _TRUTHS.get(word.lower(), word)
    if name == "confidence" and not _MEANT_AS_NUMBER.search(word):
        return word  # such as "high": an output is free
    if name == "confidence":
        return read_share(word, mark)
    if is_numeric(place):
        return read_number(word.lower().removeprefix("$").removesuffix(_UNITS.get(name, "")) or word, mark)
    if word[0] in "{[" and field in _MAY_HOLD_JSON:
        try:
            return orjson.loads(word)
        except orjson.JSONDecodeError:
            return text
    return _free(word, mark) if field in FREE else word


def _free(word: str, mark: DecimalMark) -> Any:
    """Only what can't be mistaken changes type: 007 and a card number stay text."""
    if word.lower() in ("true", "false"):
        return word.lower() == "true"
    found = _PLAIN_NUMBER.fullmatch(word)
    if found and not found[2]:
        return int(word)
    return float(word.replace(",", ".")) if found and found[2][0] == (mark or ".") else word
