"""Bytes as lines of text, whatever their compression, encoding and line ends."""

import codecs
import gzip
import io
from collections.abc import Iterable, Iterator
from functools import partial
from typing import IO, cast

PIECE_CHARS = 2**20

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_NOT_TEXT = {
    b"PK\x03\x04": 'a zip archive or an Excel workbook. Unpack it, or save it as "CSV UTF-8"',
    b"\xd0\xcf\x11\xe0": 'an Excel workbook. Save it as "CSV UTF-8"',
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it, or pipe it in through zstdcat",
    b"\xfd7zXZ": "compressed with xz. Unpack it, or pipe it in through xzcat",
    b"BZh9": "compressed with bzip2. Unpack it, or pipe it in through bzcat",
    b"\x1f\x8b": "gzipped twice. Unpack it once",
    b"SQLite format": "an SQLite database. Export the rows as CSV or JSON",
    b"%PDF": "a PDF. Errata reads JSON, CSV and Parquet",
}


def unpacked(file: IO[bytes]) -> io.BufferedReader:
    """Compression is told from the content, so that it works on a pipe."""
    reader = file if isinstance(file, io.BufferedReader) else io.BufferedReader(cast(io.RawIOBase, file))
    if reader.peek(2).startswith(b"\x1f\x8b"):
        return cast(io.BufferedReader, gzip.GzipFile(fileobj=reader))
    return reader


def why_not_text(start: bytes) -> str | None:
    return next(
        (f"this file is {what}" for magic, what in _NOT_TEXT.items() if start.startswith(magic)), None
    )


def pieces_of(file: io.BufferedReader) -> Iterator[str]:
    """Lines, a long one in several pieces. A byte that isn't UTF-8 stays, and spoils only its own row."""
    encoding = _encoding(file.peek(4))
    errors = "surrogateescape" if encoding == "utf-8-sig" else "replace"
    text = io.TextIOWrapper(file, encoding, errors, newline="")
    try:
        yield from iter(partial(text.readline, PIECE_CHARS), "")
    finally:
        if not file.closed:
            text.detach()  # or it would close the file, which may be standard input


def lines_of(pieces: Iterable[str], max_chars: int) -> Iterator[str | None]:
    """None stands for a line that is too long, and is never held whole."""
    parts: list[str] = []
    size = 0
    for piece in pieces:
        size += len(piece)
        if size <= max_chars:
            parts.append(piece)
        if piece[-1] in "\r\n":
            yield "".join(parts) if size <= max_chars else None
            parts, size = [], 0
    if size:
        yield "".join(parts) if size <= max_chars else None


def is_decoration(line: str) -> bool:
    """A blank line, a comment, or the code fence around something that was copied."""
    text = line.strip().strip("\ufeff\0\x1a").strip()
    return not text or text.startswith(("//", "#", "```"))


def _encoding(start: bytes) -> str:
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    zeros = [byte == 0 for byte in start[:4]]
    if zeros in ([False, True, False, True], [True, False, True, False]):
        return "utf-16-le" if zeros[1] else "utf-16-be"
    return "utf-8-sig"
