"""Rows of JSON from files, folders and standard input. Another tool's log comes out as actions."""

import os
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from errata.ingest.files.columns import is_known, place_of, put
from errata.ingest.files.containers import read_items
from errata.ingest.files.json_lines import TOO_DEEP
from errata.ingest.files.row import CUT_OFF, Row
from errata.ingest.importers.formats import Format, format_of
from errata.schemas.errors import ErrataError
from errata.schemas.loose_json import Record, first, records
from errata.schemas.settings.limits import LimitSettings

__all__ = ["OWN_KEYS", "Row", "read_rows"]

HEAD_ROWS = 100
"""A file shows what it is within this many rows."""
MAX_BAD_LINES = 1_000
"""So many of a log's unreadable lines are reported."""
OWN_KEYS = ("action_type", "feedback_on", "action_id", "outcome_of", "end_of")

_UNREADABLE = "the file can't be read"
_SUFFIXES = (".jsonl", ".ndjson", ".json", ".traj", ".csv", ".tsv", ".parquet")
_FOREIGN_FOLDERS = (".git", ".errata", ".venv", "node_modules")


def read_rows(
    paths: Iterable[Path],
    limits: LimitSettings | None = None,
    *,
    keys: Collection[str] = OWN_KEYS,
    on_passed_over: Callable[[Path], None] = lambda path: None,
) -> Iterator[Row]:
    """In a folder, a file is passed over unless it is a known log or its rows have one of `keys`."""
    max_chars, paths = (limits or LimitSettings()).document_bytes, list(dict.fromkeys(paths))
    for path in paths:  # before anything is read
        if str(path) != "-" and not path.exists():
            raise ErrataError(f"There is no file or folder {path}.")
    for path in paths:
        if not path.is_dir():
            yield from _interpreted(_items(path, max_chars), keys)[1]
            continue
        found = False
        for file in _files_in(path):
            known, rows = _interpreted(_items(file, max_chars), keys)
            found |= known
            if known:
                yield from rows
            else:
                on_passed_over(file)
        if not found:
            raise ErrataError(f"Nothing in {path} is a file of actions or an agent's log of a known format.")


def _files_in(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name not in _FOREIGN_FOLDERS)
        files = (Path(parent, n) for n in sorted(names) if n.lower().removesuffix(".gz").endswith(_SUFFIXES))
        yield from filter(Path.is_file, files)


def _items(path: Path, max_chars: int) -> Iterator[Row]:
    if str(path) == "-":
        yield from read_items("stdin", sys.stdin.buffer, None, max_chars)
        return
    source = os.fsencode(path).decode(errors="replace")
    try:
        with path.open("rb") as file:
            yield from read_items(source, file, path if path.is_file() else None, max_chars)
    except OSError as error:
        yield Row(source, 0, None, problem=f"{_UNREADABLE}: {error.strerror}")


def _interpreted(rows: Iterator[Row], keys: Collection[str]) -> tuple[bool, Iterator[Row]]:
    """Whether the file is of a known kind, and its rows."""
    head: list[Row] = []
    for row in rows:
        head.append(row)
        if any(_has_any(own.value, keys) for own in _own([row])):
            return True, _own(chain(head, rows))
        if len(head) == HEAD_ROWS:
            break
    if format_ := format_of([_as_record(row.value) for row in head]):
        return True, _imported(format_, chain(head, rows))
    # A file that couldn't be looked into may well be a log, so the user must hear of it.
    unseen = any(word in (row.problem or "") for row in head for word in (_UNREADABLE, "document_bytes"))
    return unseen, _own(chain(head, rows))


def _has_any(value: Any, keys: Collection[str]) -> bool:
    return isinstance(value, dict) and any(key in value for key in keys)


def _own(rows: Iterable[Row]) -> Iterator[Row]:
    """Rows in Errata's own contract, unwrapped from a batch and with their fields' names put right."""
    for row in rows:
        value = row.value
        if not isinstance(value, dict) or ("action_type" in value and "agent" in value):
            yield row
        elif not _has_any(value, OWN_KEYS) and (batch := first(value, "actions", "data", "rows", "records")):
            for item in batch if records(batch) else [value]:
                yield row._replace(value=_respelled(item) if isinstance(item, dict) else item, text="")
        else:
            yield row._replace(value=_respelled(value))


def _respelled(value: Record) -> Record:
    record: Record = {}
    for name, item in value.items():
        place = place_of(name[:200])
        if not is_known(place) or not put(record, place, item):
            record[name] = item
    return record


def _as_record(value: Any) -> Record:
    return value if isinstance(value, dict) else {"messages": value}


def _imported(format_: Format, rows: Iterator[Row]) -> Iterator[Row]:
    unread: list[Row] = []
    last = first_row = next(rows)

    def items() -> Iterator[Record]:
        nonlocal last
        for last in chain([first_row], rows):
            if not last.problem:
                yield _as_record(last.value)
            elif last.problem != CUT_OFF and len(unread) < MAX_BAD_LINES:  # an agent at work is mid-line
                unread.append(last._replace(text=last.text[: 2**16]))

    try:
        for value in format_.read(items()):
            yield Row(last.source, last.line, value)
    except RecursionError:
        unread.append(Row(last.source, last.line, None, problem=TOO_DEEP))
    yield from unread
