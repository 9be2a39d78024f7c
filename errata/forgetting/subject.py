"""Who is to be forgotten, and how their id is recognised in free text."""

import json
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import BaseModel

from errata.schemas.errors import BadMessage
from errata.schemas.events.erasure import Target
from errata.streams.erased import Name, plain_id

SHORTEST_TELLING_ID = 4
"""A shorter one, such as `17`, stands in all sorts of text by chance."""

_QUOTED = r"""\\?["']?\s*[:=]\s*(?:\\?"((?:[^"\\]|\\[^"])*)\\?"|'([^']*)'|([^\s,;}"']+))"""


@dataclass(frozen=True)
class Subject:
    target: Target
    id: str
    agent: str | None = None
    """For a session, only this agent's."""

    @classmethod
    def of(
        cls, *, user: str | None = None, session: str | None = None, agent: str | None = None
    ) -> "Subject":
        if (user is None) == (session is None) or not (name := plain_id(user or session or "")):
            raise BadMessage("Name either a user or a session to forget.")
        if user and agent:
            raise BadMessage("A user is forgotten for every agent. Name an agent only with a session.")
        return cls("user" if user else "session", name, agent or None)

    def __str__(self) -> str:
        return f"{self.target} {self.id}" + (f" of {self.agent}" if self.agent else "")

    @property
    def name(self) -> Name:
        return self.target, self.id

    @cached_property
    def needle(self) -> bytes:
        """What a record with the id holds once it is in lower case, however its JSON was escaped."""
        parts = re.findall(r"[\w.@-]+", self.id, re.ASCII)
        return max(parts, key=len, default="").lower().encode()

    def is_in(self, value: Any) -> bool:
        """Whether any text in it holds the id, and not as part of a longer word."""
        return len(self.id) >= SHORTEST_TELLING_ID and any(map(self._loosely.search, texts_in(value)))

    def stands_in(self, text: str) -> bool:
        """As a value by itself: `kim` is not in `kim.lee` or `kim@example.com`."""
        avro = chr(2 * len(self.id.encode())) + self.id  # its length comes first, and may be a letter
        return bool(self._strictly.search(text)) or avro in text

    @cached_property
    def _spellings(self) -> str:
        spellings = {self.id, json.dumps(self.id)[1:-1], unicodedata.normalize("NFD", self.id)}
        return "|".join(map(re.escape, sorted(spellings)))

    @cached_property
    def _loosely(self) -> re.Pattern[str]:
        return re.compile(rf"(?<![^\W_])(?:{self._spellings})(?![^\W_])")

    @cached_property
    def _strictly(self) -> re.Pattern[str]:
        return re.compile(rf"(?<![\w.@+-])(?:{self._spellings})(?!\w|[.@+-]\w)")


def texts_in(value: Any) -> Iterator[str]:
    match value:
        case str():
            yield value
        case bytes():
            yield value.decode(errors="replace")
        case BaseModel():
            yield from texts_in(list(value.__dict__.values()))
        case dict():
            yield from texts_in([*value, *value.values()])
        case list() | tuple():
            for item in value:
                yield from texts_in(item)


def values_under(keys: str, text: str) -> set[str]:
    """In what was meant to be JSON, and may be cut short. `keys` is an expression."""
    found = ("".join(groups) for groups in re.findall(rf"\b(?:{keys}){_QUOTED}", text))
    return {plain_id(_unescaped(each)) for each in found} - {"", "null", "None"}


def _unescaped(text: str) -> str:
    try:
        return str(json.loads(f'"{text}"'))
    except ValueError:
        return text
