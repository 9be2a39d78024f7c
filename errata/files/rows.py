"""Rows of JSON from files, folders and standard input."""

import gzip
import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import orjson

from errata.schemas.errors import ErrataError


class Row(NamedTuple):
    """One item of a file: its value, or why it has none."""

    source: str
    line: int
    value: Any
    raw: bytes
    problem: str | None = None


def read_rows(paths: Iterable[Path]) -> Iterator[Row]:
    for path in expand(paths):
        if str(path) == "-":
            yield from _lines("stdin", sys.stdin.buffer)
        else:
            with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
                yield from _lines(str(path), file)


def expand(paths: Iterable[Path]) -> list[Path]:
    """Folders become their files. A missing path is an error before anything is read."""
    files: list[Path] = []
    for path in paths:
        if path.is_dir():
            files += sorted([*path.rglob("*.jsonl"), *path.rglob("*.jsonl.gz")])
        elif path.exists() or str(path) == "-":
            files.append(path)
        else:
            raise ErrataError(f"There is no file or folder {path}.")
    return files


def _lines(source: str, file: IO[bytes] | gzip.GzipFile) -> Iterator[Row]:
    number = 0
    try:
        for number, line in enumerate(file, 1):
            if line.strip():
                try:
                    yield Row(source, number, orjson.loads(line), line)
                except orjson.JSONDecodeError as error:
                    yield Row(source, number, None, line, f"not JSON: {error.msg} at column {error.colno}")
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        yield Row(source, number + 1, None, b"", f"the gzip data is damaged: {error}")
