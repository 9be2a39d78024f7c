"""A plain extractor with no model: from raw words to the output of a `memory_write`."""

import re
from collections.abc import Iterator
from typing import Any

from errata.memory.protocol import Message
from errata.processors.verification.certainty import find_hedge, is_confirmed
from errata.processors.verification.dates import DatePhrase, find_dates
from errata.processors.verification.words import (
    FUNCTION_WORDS,
    PLURAL_SELF,
    SINGULAR_SELF,
    content_stems,
    words_of,
)

_NAME = re.compile(r"(?:\d+ )?[A-Z][\w'’-]+(?:,? (?:[A-Z][\w'’-]+|\d+\b))*")
_BEFORE_A_PLACE = re.compile(r"\b(?:in|at|from|(?:moved|went|flew|drove) to) $")
_OPENS_A_SENTENCE = re.compile(r"(?:^|[.!?] )$")
_TECHNICAL = content_stems(
    "api backend frontend bug build cache cluster code commit compiler container cpu gpu database deploy "
    "docker endpoint kubernetes latency migration query refactor repository script server software sql"
)


def extract(message: Message) -> dict[str, Any]:
    text = message.text
    dates = find_dates(text, message.time)
    day = next((phrase.reading.value for phrase in dates if phrase.names_a_day), None)
    names = list(_names(text, dates))
    return {
        "content": text,
        "summary": text[:120],
        "entities": [*_speakers(message, names), *names],
        "resolved_date": str(day) if day else None,
        "persona": "technical" if content_stems(text) & _TECHNICAL else "personal",
        "category": "plan" if day and day > message.time.date() else "fact",
        "confidence": 0.4 if find_hedge(text) else 0.9,
        "verified": is_confirmed(text),
    }


def _entity(kind: str, value: str, resolved: str) -> dict[str, str]:
    return {"type": kind, "value": value, "resolved_value": resolved}


def _names(text: str, dates: list[DatePhrase]) -> Iterator[dict[str, str]]:
    for match in _NAME.finditer(text):
        before, name = text[: match.start()], match[0]
        is_a_date = any(phrase.start < match.end() and match.start() < phrase.end for phrase in dates)
        # A capital that opens a sentence proves nothing, unless more follows: "Greta Lind", "Priya and I".
        is_plain = " " not in name and not text.startswith(" and I", match.end())
        if (
            is_a_date
            or words_of(name)[0] in FUNCTION_WORDS
            or (_OPENS_A_SENTENCE.search(before) and is_plain)
        ):
            continue
        yield _entity("location" if _BEFORE_A_PLACE.search(before) else "person", name, name)


def _speakers(message: Message, names: list[dict[str, str]]) -> Iterator[dict[str, str]]:
    words = words_of(message.text)
    if own := next((word for word in words if word in SINGULAR_SELF), None):
        yield _entity("person", own, message.user)
    if shared := next((word for word in words if word in PLURAL_SELF), None):
        others = [name["value"] for name in names if name["type"] == "person"] or ["others"]
        yield _entity("person", shared, " and ".join([message.user, *others]))
