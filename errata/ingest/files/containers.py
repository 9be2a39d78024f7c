"""The items of one file, whichever way it holds them."""

import gzip
import zlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import IO

import orjson

from errata.ingest.files.json_documents import read_json_documents
from errata.ingest.files.json_lines import read_json_lines
from errata.ingest.files.row import Row, too_large
from errata.ingest.files.tables import find_header, read_table
from errata.ingest.files.text import PIECE_CHARS, is_decoration, lines_of, pieces_of, unpacked, why_not_text
from errata.ingest.importers.formats import aider

HEAD_LINES = 50
"""A header, or the first JSON, must come within this many lines."""

_NO_HEADER = (
    "this is neither JSON nor a table with a header that names agent and action_type (or action_id, or "
    "feedback_on)"
)


def read_items(source: str, file: IO[bytes], path: Path | None, max_chars: int) -> Iterator[Row]:
    line = 0
    try:
        data = unpacked(file)
        start = data.peek(16)
        if start.startswith(b"PAR1"):
            from errata.ingest.files.parquet import read_parquet  # DuckDB is slow to import

            rows = read_parquet(source, data, path if data is file else None)
        elif problem := why_not_text(start):
            rows = iter([Row(source, 1, None, problem=problem)])
        else:
            rows = _read_text(source, pieces_of(data), max_chars)
        for row in rows:
            line = row.line
            yield row
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        yield Row(source, line + 1, None, problem=f"the gzip data is damaged or cut off: {error}")


def _read_text(source: str, pieces: Iterator[str], max_chars: int) -> Iterator[Row]:
    head = _head(pieces)
    lines, pieces = [line for line in head if not is_decoration(line)], chain(head, pieces)
    if any(line.startswith(aider.OPENING) for line in head) and not (lines and lines[0].lstrip()[0] in "{["):
        return _read_markdown(source, pieces, max_chars)
    if not lines or _is_whole(lines[0], dict):
        return read_json_lines(source, pieces, max_chars)
    opening = lines[0].lstrip()[0]
    if opening == "[" and not (len(lines) > 1 and all(_is_whole(line, list) for line in lines[:2])):
        if lines[0].lstrip()[1:].lstrip()[:1] in ("", "{", "[", "]") or _is_whole(lines[0], list):
            return read_json_documents(source, pieces, max_chars)
    elif opening == "{" and len(lines[0]) < PIECE_CHARS and not any(map(_is_a_json_line, lines)):
        is_pretty = len(lines) > 1 and not lines[1].startswith('{"')
        return (read_json_documents if is_pretty else read_json_lines)(source, pieces, max_chars)
    if opening != "{" and (header := find_header(head)):
        return read_table(source, pieces, header, max_chars)
    if opening in "{[" or any(map(_is_a_json_line, lines)):
        return read_json_lines(source, pieces, max_chars)
    return iter([Row(source, 1, None, "".join(head), _NO_HEADER)])


def _read_markdown(source: str, pieces: Iterator[str], max_chars: int) -> Iterator[Row]:
    for number, line in enumerate(lines_of(pieces, max_chars), 1):
        if line is None:
            yield Row(source, number, None, problem=too_large(max_chars))
        else:
            yield Row(source, number, {aider.LINE: line.rstrip("\r\n")}, line)


def _head(pieces: Iterator[str]) -> list[str]:
    """No more than it takes to tell, since the rest of a pipe may be long in coming."""
    head: list[str] = []
    for piece in pieces:
        head.append(piece)
        if len(head) == HEAD_LINES or len(piece) == PIECE_CHARS or _is_a_json_line(piece):
            break
    return head


def _is_a_json_line(line: str) -> bool:
    return line.startswith("{") and _is_whole(line, dict)


def _is_whole(line: str, kind: type) -> bool:
    try:
        return isinstance(orjson.loads(line), kind)
    except orjson.JSONDecodeError:
        return False
