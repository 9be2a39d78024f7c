"""Hiding credentials and private text before they are stored."""

import json
import re
from collections.abc import Iterator
from typing import Any

import re2

from errata.schemas.credentials import WEAK, find_credentials, kind_of_field, may_hold_credential
from errata.schemas.settings.redaction import RedactionSettings

PRIVATE = "private"

SECRET_MARK = re.compile(rf"\[redacted:(?!{PRIVATE}\]|{WEAK}\])(\w+)\]")
"""Stands where a credential stood, so that the gate's rules still see that there was one."""


def mark(kind: str) -> str:
    return f"[redacted:{kind}]"


def hide_credentials(text: str) -> str:
    pieces, position = [], 0
    for kind, start, end in find_credentials(text):
        pieces += [text[position:start], mark(kind)]
        position = end
    return "".join([*pieces, text[position:]])


class Redactor:
    """Redacting twice gives the same as redacting once."""

    def __init__(self, settings: RedactionSettings) -> None:
        self._credentials = settings.credentials
        self._fields = {name.lower() for name in settings.fields}
        alternatives = "|".join(f"(?:{pattern})" for pattern in settings.patterns)
        self._private = re2.compile(rf"\[redacted:\w+\]|{alternatives}") if alternatives else None
        names = "|".join(re.escape(name.rpartition(".")[2]) for name in self._fields)
        self._field_in_text = (
            re.compile(rf'(?i)("(?:{names})"\s*:\s*)("(?:[^"\\]|\\.)*"?|[^\s,}}]+)') if names else None
        )

    def text(self, text: str) -> str:
        if self._credentials:
            text = hide_credentials(text)
        if self._field_in_text:  # a row that could not be parsed, or JSON inside a string
            text = "".join(_without_fields(self._field_in_text, text))
        if self._private:
            text = self._private.sub(_mark_private, text.encode(errors="replace").decode())
        return text

    def payload(self, data: bytes) -> bytes:
        """For bytes of unknown encoding. Those that hold nothing to hide come back unchanged."""
        try:
            return self.text(data.decode()).encode()
        except UnicodeDecodeError:
            return self.text(data.decode("latin-1")).encode("latin-1")

    def may_change(self, json_bytes: bytes) -> bool:
        """A quick test that spares nearly every action the walk through its fields."""
        return bool(self._fields or self._private or (self._credentials and may_hold_credential(json_bytes)))

    def value(self, value: Any) -> Any:
        """For any JSON value."""
        return self._walk(value, "")

    def _walk(self, value: Any, path: str) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict):
            return {self.text(str(name)): self._field(str(name), item, path) for name, item in value.items()}
        return [self._walk(item, path) for item in value] if isinstance(value, list | tuple) else value

    def _field(self, name: str, value: Any, parent: str) -> Any:
        path = f"{parent}{name.lower()}"
        if value is not None and not self._fields.isdisjoint((name.lower(), path)):
            return mark(PRIVATE)
        value = self._walk(value, f"{path}.")
        kind = kind_of_field(name, value) if self._credentials and isinstance(value, str) else None
        return mark(kind) if kind else value


def _mark_private(match: Any) -> str:
    found: str = match.group()
    return found if not found or found.startswith("[redacted:") else mark(PRIVATE)


def _without_fields(field: re.Pattern[str], text: str) -> Iterator[str]:
    """A list or an object goes whole. One that never closes takes the rest of the text with it."""
    position = 0
    while found := field.search(text, position):
        yield f'{text[position : found.start(2)]}"{mark(PRIVATE)}"'
        position = found.end()
        if found[2][0] in "[{":
            try:
                position = json.JSONDecoder().raw_decode(text, found.start(2))[1]
            except (ValueError, RecursionError):
                position = len(text)
    yield text[position:]
