"""JSON Lines."""

import json
from collections.abc import Iterable, Iterator
from math import isfinite

import orjson

from errata.ingest.files.row import CUT_OFF, NOT_UTF8, Row, has_stray_bytes, too_large
from errata.ingest.files.text import is_decoration, lines_of

TOO_DEEP = "it is nested too deeply to read (limits.nesting)"

LENIENT = json.JSONDecoder(
    parse_constant=lambda name: None,
    parse_float=lambda text: number if isfinite(number := float(text)) else None,
)
"""Python writes NaN, and JavaScript half an emoji, though JSON has neither. NaN reads as null."""


def read_json_lines(source: str, pieces: Iterable[str], max_chars: int) -> Iterator[Row]:
    for number, line in enumerate(lines_of(pieces, max_chars), 1):
        if line is None:
            yield Row(source, number, None, problem=too_large(max_chars))
            continue
        try:
            yield Row(source, number, orjson.loads(line), line)
        except orjson.JSONDecodeError:
            if not is_decoration(line):
                yield _second_try(Row(source, number, None, line))


def explain(error: json.JSONDecodeError) -> str:
    before, at = error.doc[max(0, error.pos - 200) : error.pos].rstrip(), error.doc[error.pos : error.pos + 1]
    if (before.endswith(",") and at in ("}", "]")) or "trailing comma" in error.msg:
        return "not JSON: remove the comma after the last item"
    if at in ("'", "“", "”", "‘"):
        return "not JSON: it needs straight double quotes"
    return f"not JSON: {error.msg.removesuffix(' at').lower()}"


def _second_try(row: Row) -> Row:
    if has_stray_bytes(row.text):
        return row._replace(problem=NOT_UTF8)
    try:
        return row._replace(value=LENIENT.decode(row.text.lstrip("\ufeff\x1e\0").rstrip().removesuffix(",")))
    except json.JSONDecodeError as error:
        ran_out = error.pos >= len(error.doc) - 6 or error.msg.startswith("Unterminated")
        if ran_out and row.text[-1] not in "\r\n}":
            return row._replace(problem=CUT_OFF)
        return row._replace(problem=f"{explain(error)}, at column {error.colno}")
    except RecursionError:
        return row._replace(problem=TOO_DEEP)
    except ValueError:
        return row._replace(problem="it has a number with thousands of digits")
