"""JSON arrays and pretty-printed objects. An array is read an element at a time, so it can be any size."""

import json
import re
from collections.abc import Iterable, Iterator

from errata.ingest.files.json_lines import LENIENT, TOO_DEEP, explain
from errata.ingest.files.row import CUT_OFF, NOT_UTF8, Row, has_stray_bytes, too_large

_BETWEEN = re.compile(r"(?:[\s,\ufeff]++|(?://|#|```)[^\r\n]*+)*+")
_READ_AHEAD_CHARS = 2**16
_LONGEST_TOKEN_CHARS = 16
_INDENT = re.compile(r"[\r\n]([ \t]*)\Z")


def read_json_documents(source: str, pieces: Iterable[str], max_chars: int) -> Iterator[Row]:
    text, in_array = _Text(pieces), False
    while next_char := text.skip_to_value():
        if next_char == ("]" if in_array else "["):
            in_array = not in_array
            text.take(text.position + 1)
            continue
        row = _value(source, text, max_chars)
        if row.problem and not row.text:
            skipped, found = text.skip_to_sibling(max_chars)
            ending = "" if found or row.problem == CUT_OFF else ". Nothing after it was read"
            yield row._replace(text=skipped, problem=row.problem + ending)
            if not found:
                return
        else:
            yield row
    if in_array:
        yield Row(source, text.line, None, problem=CUT_OFF)


class _Text:
    """A window on the file."""

    def __init__(self, pieces: Iterable[str]) -> None:
        self._pieces = iter(pieces)
        self.window, self.position, self.line = "", 0, 1

    @property
    def ahead(self) -> int:
        return len(self.window) - self.position

    def widen(self) -> bool:
        """At least double what lies ahead, so that parsing it again and again stays linear."""
        wanted, more = max(self.ahead, _READ_AHEAD_CHARS), []
        while wanted > 0 and (piece := next(self._pieces, "")):
            more.append(piece)
            wanted -= len(piece)
        if more:
            behind = min(self.position, 200)  # enough to see how the next value is indented
            self.window, self.position = self.window[self.position - behind :] + "".join(more), behind
        return bool(more)

    def take(self, end: int) -> str:
        taken, self.position = self.window[self.position : end], end
        self.line += taken.count("\n") or taken.count("\r")
        return taken

    def skip_to_value(self) -> str:
        while True:
            self.take(_BETWEEN.match(self.window, self.position).end())  # type: ignore[union-attr]
            if self.ahead or not self.widen():
                return self.window[self.position : self.position + 1]

    def skip_to_sibling(self, max_chars: int) -> tuple[str, bool]:
        """Past a broken value: the next object that opens a line at the same depth is taken to follow it."""
        indent = _INDENT.search(self.window[max(0, self.position - 200) : self.position])
        opening, skipped = f"\n{indent[1] if indent else ''}{{", ""
        while (found := self.window.find(opening, self.position)) < 0:
            passed = self.take(max(self.position, len(self.window) - len(opening)))
            skipped += passed[: max(0, min(max_chars, 2**21) - len(skipped))]
            if not self.widen():
                return skipped + self.take(len(self.window)), False
        return skipped + self.take(found), True


def _value(source: str, text: _Text, max_chars: int) -> Row:
    """A row with a problem and no text has not been consumed."""
    row = Row(source, text.line, None)
    while True:
        try:
            value, end = LENIENT.raw_decode(text.window, text.position)
        except json.JSONDecodeError as error:
            if error.pos < len(text.window) - _LONGEST_TOKEN_CHARS and not error.msg.startswith(
                "Unterminated"
            ):
                return row._replace(problem=_mistake(error, text))
            if text.ahead > max_chars:
                return row._replace(problem=too_large(max_chars))
            if not text.widen():
                closed = text.window.rstrip().endswith(("}", "]")) and text.window[error.pos :].strip()
                return row._replace(problem=_mistake(error, text) if closed else CUT_OFF)
        except (RecursionError, ValueError) as error:
            return row._replace(
                problem=TOO_DEEP if isinstance(error, RecursionError) else "a number is too long"
            )
        else:
            row = row._replace(text=text.take(end))
            if len(row.text) > max_chars:
                return row._replace(problem=too_large(max_chars))
            return row._replace(problem=NOT_UTF8) if has_stray_bytes(row.text) else row._replace(value=value)


def _mistake(error: json.JSONDecodeError, text: _Text) -> str:
    line = text.line + text.window.count("\n", text.position, error.pos)
    return f"{explain(error)}, on line {line}"
