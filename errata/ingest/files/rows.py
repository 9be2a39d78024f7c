"""Rows of JSON from files, folders and standard input. Another tool's log comes out as actions."""

import os
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from errata.ingest.files.columns import is_known, place_of, put
from errata.ingest.files.containers import read_items
from errata.ingest.files.folders import files_in, logs_of
from errata.ingest.files.logs import as_record, imported
from errata.ingest.files.row import Row
from errata.ingest.importers.formats import format_of
from errata.schemas.errors import ErrataError
from errata.schemas.loose_json import Record, first, records
from errata.schemas.settings.limits import LimitSettings

__all__ = ["OWN_KEYS", "Row", "read_rows"]

HEAD_ROWS = 100
"""A file shows what it is within this many rows."""
OWN_KEYS = ("action_type", "feedback_on", "action_id", "outcome_of", "end_of")

_UNREADABLE = "the file can't be read"


def read_rows(
    paths: Iterable[Path],
    limits: LimitSettings | None = None,
    *,
    keys: Collection[str] = OWN_KEYS,
    on_passed_over: Callable[[Path], None] = lambda path: None,
    on_empty: Callable[[Path], None] = lambda path: None,
) -> Iterator[Row]:
    """In a folder, a file is passed over unless it is a known log or its rows have one of `keys`."""
    max_chars, paths = (limits or LimitSettings()).document_bytes, list(dict.fromkeys(paths))
    for path in paths:  # before anything is read
        if str(path) != "-" and not path.exists():
            raise ErrataError(f"There is no file or folder {path}.")

    def read(log: list[Path]) -> tuple[bool, Iterator[Row]]:
        return _interpreted(chain.from_iterable(_items(file, max_chars) for file in log), keys, on_empty)

    for are_folders, group in groupby(paths, Path.is_dir):
        if not are_folders:
            yield from chain.from_iterable(read(log)[1] for log in logs_of(group))
            continue
        for folder in group:
            found = False
            for log in logs_of(files_in(folder)):
                known, rows = read(log)
                found |= known
                if known:
                    yield from rows
                else:
                    on_passed_over(log[0])
            if not found:
                raise ErrataError(
                    f"Nothing in {folder} is a file of actions or an agent's log of a known format."
                )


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


def _interpreted(
    rows: Iterator[Row], keys: Collection[str], on_empty: Callable[[Path], None]
) -> tuple[bool, Iterator[Row]]:
    """Whether the file is of a known kind, and its rows."""
    head: list[Row] = []
    for row in rows:
        head.append(row)
        if any(_has_any(own.value, keys) for own in _own([row])):
            return True, _own(chain(head, rows))
        if len(head) == HEAD_ROWS:
            break
    if format_ := format_of([as_record(row.value) for row in head]):
        return True, imported(format_, chain(head, rows), on_empty)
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
