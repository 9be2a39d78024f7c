"""Agent text on its way into a prompt: made harmless as markup, and cut to fit."""

import json
import re
from collections.abc import Sequence
from typing import Any

# The opening of anything that a prompt or a chat template could take for structure: our own tags,
# <|im_start|>, </s>, <start_of_turn>, <<SYS>>, [INST]. Servers turn those into control tokens.
_TAG_OPENING = re.compile(r"<(?=\s?/|[A-Za-z|\uff5c])")
_BRACKET_OPENING = re.compile(r"\[(?=/?[A-Z_]{4,}\])")
_LOOK_ALIKES = {"<": "\u2039", "[": "\u27e6"}

OMISSION = " [...] "


def neutralise(text: str) -> str:
    """Text of the same length and sense that can't close a tag or start a turn."""
    return _BRACKET_OPENING.sub(_LOOK_ALIKES["["], _TAG_OPENING.sub(_LOOK_ALIKES["<"], text))


def restore(rewritten: str, original: str) -> str:
    """Undo `neutralise` in text that a model copied from its prompt."""
    for character, look_alike in _LOOK_ALIKES.items():
        if look_alike not in original:
            rewritten = rewritten.replace(look_alike, character)
    return rewritten


def fence(tag: str, text: str) -> str:
    """`text` as data between tags, or nothing when it is empty."""
    return f"<{tag}>\n{neutralise(text)}\n</{tag}>\n" if text else ""


def one_line(text: str) -> str:
    """For an entry of a list, so that it can't pose as the next entry."""
    return " ".join(text.split())


def storable(text: str) -> str:
    """Without lone surrogates, which JSON can carry and UTF-8 can't."""
    return text.encode(errors="replace").decode()


def plain(value: Any) -> str:
    """Free JSON as the shortest text that keeps its meaning."""
    if isinstance(value, dict) and value.keys() == {"text"}:
        value = value["text"]
    if value is None or value == {}:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def clip(text: str, limit: int) -> str:
    """At most `limit` characters: the start, which says what it is, and the end, how it went."""
    if len(text) <= limit:
        return text
    kept = limit - len(OMISSION)
    if kept < 3:
        return text[: max(limit, 0)]
    return text[: kept - kept // 3] + OMISSION + text[len(text) - kept // 3 :]


def fit(texts: Sequence[str], limit: int) -> list[str]:
    """Share `limit` characters fairly: short texts stay whole, and long ones split the rest."""
    fitted = list(texts)
    for done, index in enumerate(sorted(range(len(texts)), key=lambda i: len(texts[i]))):
        fitted[index] = clip(texts[index], limit // (len(texts) - done))
        limit -= len(fitted[index])
    return fitted
