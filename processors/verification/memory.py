"""A `memory_write` as the rules read it. Ill-formed fields read as absent: `schema` reports those."""

import re
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import Any

from errata.processors.verification.dates import DatePhrase, find_dates
from errata.processors.verification.dates.days import Period, months_from
from errata.processors.verification.result import Words
from errata.processors.verification.words import (
    PLURAL_SELF,
    SINGULAR_SELF,
    fold,
    is_english,
    spaced,
    words_of,
)
from errata.schemas.events.actions import Action
from errata.schemas.settings.verification import VerificationSettings

MAX_TEXT_CHARS = 10_000
MAX_ENTITIES = 100

_DATE_TYPES = frozenset({"date", "time", "datetime", "temporal", "day"})
_ODD_SPACE = re.compile(r"[^\S \n]")
_YEAR_OR_MONTH = re.compile(r"(\d{4})(?:-(\d\d))?")


@dataclass(frozen=True, slots=True)
class Entity:
    index: int
    type: str
    value: str
    resolved: str | None

    @property
    def is_date(self) -> bool:
        return self.type in _DATE_TYPES

    @property
    def is_speaker(self) -> bool:
        return fold(self.value) in SINGULAR_SELF and self.type != "location"

    @property
    def is_speakers_group(self) -> bool:
        return fold(self.value) in PLURAL_SELF and self.value != "US"

    @property
    def referents(self) -> set[str]:
        """The words of the resolved value, so that a group is the same in any order."""
        return set(words_of(self.resolved or "")) - {"and"}

    def words(self, key: str = "value") -> Words:
        return Words.whole(
            f"output.entities.{self.index}.{key}", self.value if key == "value" else self.resolved
        )


class Memory:
    def __init__(self, action: Action, settings: VerificationSettings) -> None:
        given = action.input if isinstance(action.input, dict) else {"text": action.input}
        self.action, self.settings = action, settings
        self.said_at = action.local_time
        self.output: dict[str, Any] = action.output if isinstance(action.output, dict) else {}
        self.text = text_in(given, "text")
        self.user = scalar_text(given.get("user")) or action.user_id
        self.session_persona = text_in(given, "persona")
        self.content = text_in(self.output, "content")[:MAX_TEXT_CHARS]
        self.summary = text_in(self.output, "summary")[:MAX_TEXT_CHARS]
        self.entities = entities_in(self.output.get("entities"))
        self.is_english = is_english(self.text[:MAX_TEXT_CHARS])
        self._dates: dict[str, list[DatePhrase]] = {}

    @cached_property
    def dates(self) -> list[DatePhrase]:
        found = self.dates_in(self.text[:MAX_TEXT_CHARS])
        return found if self.is_english else [p for p in found if not any(map(str.isalpha, p.text))]

    @cached_property
    def spaced_dates(self) -> list[tuple[DatePhrase, str]]:
        return [(phrase, spaced(phrase.text)) for phrase in self.dates]

    def dates_in(self, text: str) -> list[DatePhrase]:
        if text not in self._dates:
            self._dates[text] = find_dates(
                text, self.said_at, day_first=self.settings.date_order == "day_first"
            )
        return self._dates[text]

    def restatements(self) -> list[tuple[str, str]]:
        """The content and the summary, each with its field, where they aren't the input over again."""
        fields = {self.summary: "output.summary", self.content: "output.content"}
        return [(field, text) for text, field in fields.items() if text and text != self.text]

    def said(self, start: int, end: int) -> Words:
        return Words.within("input.text", self.text, start, end)

    def names_user(self, text: str) -> bool:
        return bool(self.user) and spaced(self.user or "") in spaced(text)


def text_in(fields: dict[str, Any], key: str) -> str:
    """Other kinds of space become plain ones, so that every pattern finds them."""
    value = fields.get(key)
    return _ODD_SPACE.sub(" ", value) if isinstance(value, str) and value.strip() else ""


def scalar_text(value: Any) -> str:
    return str(value).strip() if type(value) in (str, int, float) else ""


def entities_in(given: Any) -> list[Entity]:
    entities = []
    for index, item in enumerate(given[:MAX_ENTITIES] if isinstance(given, list) else ()):
        if isinstance(item, dict) and (value := scalar_text(item.get("value"))[:500]):
            resolved = item.get("resolved_value")
            names = map(scalar_text, resolved if isinstance(resolved, list) else [resolved])
            kind = fold(text_in(item, "type")).strip()
            entities.append(Entity(index, kind, value, ", ".join(filter(None, names))[:500] or None))
    return entities


def period_of(value: Any) -> Period | None:
    """The days that an ISO 8601 day, time, month or year covers."""
    text = scalar_text(value)
    try:
        if match := _YEAR_OR_MONTH.fullmatch(text):
            return months_from(int(match[1]), int(match[2] or 1), 1 if match[2] else 12)
        day: date = datetime.fromisoformat(text).date()
    except ValueError:
        return None
    return day, day
