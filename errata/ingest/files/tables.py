"""CSV and TSV."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, repeat
from typing import Any, NamedTuple

from errata.ingest.files.cells import cell_value, is_numeric
from errata.ingest.files.columns import Place, is_known, place_of, put
from errata.ingest.files.row import CUT_OFF, NOT_UTF8, Row, has_stray_bytes, too_large
from errata.ingest.files.text import lines_of
from errata.schemas.errors import BadMessage
from errata.schemas.intake import is_outcome
from errata.schemas.jsons import dump_json
from errata.schemas.parsing import DecimalMark, readings

ROWS_THAT_SHOW_THE_DECIMAL_MARK = 200
_MAX_HEADER_CHARS = 50_000
_KEYS = {("action_id",), ("action_type",), ("agent",), ("feedback_on",), ("outcome_of",), ("session_id",)}


class Header(NamedTuple):
    line: int
    separator: str
    places: list[Place]
    padded: bool
    """Typed with a space after each separator. Otherwise a cell's first spaces are its own, as in code."""


def _header(number: int, line: str, separator: str) -> Header:
    names = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return Header(number, separator, [place_of(name) for name in names], f"{separator} " in line)


def find_header(lines: list[str]) -> Header | None:
    """The line that names the most known columns. Whatever is above it is a title."""
    candidates = [
        _header(number, line, separator)
        for number, line in enumerate(lines, 1)
        for separator in ",;\t|"
        if separator in line and len(line) < _MAX_HEADER_CHARS and line.lstrip()[:1] not in "{["
    ]
    keyed = [header for header in candidates if _KEYS.intersection(header.places)]
    return max(keyed, key=lambda header: sum(map(is_known, header.places)), default=None)


def read_table(source: str, pieces: Iterable[str], header: Header, max_chars: int) -> Iterator[Row]:
    if any(has_stray_bytes(name) for place in header.places for name in place):
        yield Row(source, header.line, None, problem=NOT_UTF8)
        return
    twice = [place for place, count in Counter(header.places).items() if count > 1 and place != ("",)]
    if twice:
        yield Row(source, header.line, None, problem=f"two columns are named {'.'.join(twice[0])}")
        return
    rows = _cells(source, islice(lines_of(pieces, max_chars), header.line, None), header, max_chars)
    head = list(islice(rows, ROWS_THAT_SHOW_THE_DECIMAL_MARK))
    mark = _decimal_mark([row.value for row in head if row.value], header)
    for row in chain(head, rows):
        try:
            yield row if row.problem else row._replace(value=_record(row, header.places, mark), text="")
        except BadMessage as error:
            yield row._replace(value=None, text=_labelled(row.value, header.places, mark), problem=str(error))


def _labelled(cells: list[str], places: list[Place], mark: DecimalMark) -> str:
    """A dead letter keeps each cell under its name, which is how redaction knows a private one.

    If the cells fit their columns it is the row as JSON, so that only the bad cell is left to mend.
    """
    record: dict[str, Any] = {}
    for column, (place, cell) in enumerate(zip(places, cells, strict=False), 1):
        value: Any = cell
        with suppress(BadMessage):
            value = cell_value(place, cell, mark)
        if value is not None and not put(record, place if place[0] else (f"column_{column}",), value):
            break
    else:
        if len(cells) == len(places):
            return dump_json(record)
    names = chain((place[-1] for place in places), repeat(""))
    return dump_json([{name: cell} for name, cell in zip(names, cells, strict=False)])


def _cells(source: str, lines: Iterable[str | None], header: Header, max_chars: int) -> Iterator[Row]:
    """Rows whose value is their list of cells."""
    csv.field_size_limit(max(csv.field_size_limit(), min(max_chars, 2**31 - 1)))
    taken: list[str | None] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line or "\n"

    reader = csv.reader(remembered(), delimiter=header.separator, skipinitialspace=header.padded, strict=True)
    number = header.line + 1
    while True:
        try:
            cells, problem = next(reader, None), too_large(max_chars) if None in taken else None
        except csv.Error as error:
            unpaired = f"a quotation mark is unpaired in lines {number} to {number + len(taken) - 1}"
            cells, problem = [], too_large(max_chars) if "limit" in str(error) else unpaired
        if cells is None:
            return
        if problem or _holds_data(cells, header):
            yield Row(source, number, None if problem else cells, "".join(filter(None, taken)), problem)
        number += len(taken)
        taken.clear()


def _holds_data(cells: list[str], header: Header) -> bool:
    """Not a blank row, a closing code fence, or the header again where two files were joined."""
    if not "".join(cells).strip().strip("`\x1a"):
        return False
    names = (place_of(cell[:100].lstrip("\ufeff")) for cell in cells)
    return not all(name == place for name, place in zip(names, header.places, strict=False))


def _decimal_mark(rows: list[list[str]], header: Header) -> DecimalMark:
    """The one that the numbers show. With commas between the cells it is a point, unless shown."""
    shown: set[str] = set()
    for cells in rows:
        for place, cell in zip(header.places, cells, strict=False):
            if is_numeric(place) and len(marks := readings(cell.rstrip("% "))) == 1:
                shown.update(marks)
    if len(shown) == 1:
        return "," if "," in shown else "."
    return "." if header.separator == "," and not shown else ""


def _record(row: Row, places: list[Place], mark: DecimalMark) -> dict[str, Any]:
    cells = row.value
    if has_stray_bytes(row.text):
        raise BadMessage(NOT_UTF8)
    if len(cells) < len(places) and row.text[-1] not in "\r\n" and places[len(cells)] != ("",):
        raise BadMessage(CUT_OFF)
    if "".join(cells[len(places) :]).strip():
        raise BadMessage(
            f"it has {len(cells)} cells and the header {len(places)}. Quote a cell that holds the separator"
        )
    record: dict[str, Any] = {}
    for column, (place, cell) in enumerate(zip(places, cells, strict=False), 1):
        value = cell_value(place, cell, mark)
        if value is not None and not put(record, place if place[0] else (f"column_{column}",), value):
            raise BadMessage(f"the column {'.'.join(place)} contradicts another one")
    if (
        not is_outcome(record)
        and is_outcome(dict.fromkeys(place[0] for place in places))
        and "feedback_on" not in record
    ):
        raise BadMessage("an outcome needs its session and its success: true, false, or unknown")
    return record
