"""Parquet, read by DuckDB."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import duckdb

from errata.ingest.files.cells import cell_value
from errata.ingest.files.columns import place_of, put
from errata.ingest.files.json_lines import LENIENT
from errata.ingest.files.row import Row
from errata.schemas.errors import BadMessage

BATCH_ROWS = 1_000
_SETTINGS: dict[str, Any] = {"autoinstall_known_extensions": False, "threads": 1, "memory_limit": "1GB"}


def read_parquet(source: str, file: IO[bytes], path: Path | None) -> Iterator[Row]:
    """`path` is the file itself, if it is on disk as it is. Parquet can't be read from a pipe."""
    number = 0
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config=_SETTINGS) as database:
        plain = Path(folder, "rows.parquet")  # DuckDB would take [ and * in the real name for a pattern
        if path:
            plain.symlink_to(path.absolute())
        else:
            with plain.open("wb") as copy:
                shutil.copyfileobj(file, copy)
        try:
            database.execute("SET TimeZone = 'UTC'")
            database.execute("SELECT to_json(whole_row) FROM read_parquet(?) AS whole_row", [str(plain)])
            while batch := database.fetchmany(BATCH_ROWS):
                for (text,) in batch:
                    number += 1
                    yield _row(Row(source, number, None, text))
        except duckdb.Error as error:
            reason = str(error).partition("\n")[0].replace(str(plain), source)
            yield Row(source, number + 1, None, problem=f"the Parquet data can't be read: {reason}")


def _row(row: Row) -> Row:
    record: dict[str, Any] = {}
    try:
        for name, value in LENIENT.decode(row.text).items():
            place = place_of(name)
            if isinstance(value, str) and (len(place) == 1 or place[-1] == "confidence"):
                value = cell_value(place, value, ".")  # JSON kept in a column of text
            if value is not None:
                put(record, place, _without_nulls(value))
    except (BadMessage, RecursionError) as error:
        return row._replace(problem=str(error))
    return row._replace(value=record, text="")


def _without_nulls(value: Any) -> Any:
    """A struct has the fields of every row, and null for those that this row lacks."""
    if isinstance(value, dict):
        return {name: _without_nulls(item) for name, item in value.items() if item is not None}
    return value
