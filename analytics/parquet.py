"""The latest snapshot as Parquet files, for a warehouse or a data frame."""

from contextlib import closing
from pathlib import Path

import duckdb

from errata.analytics.engine import literal, start
from errata.analytics.relations import relations
from errata.schemas.errors import ErrataError
from errata.streams.home import Home

_OPTIONS = "FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE_BYTES '32MB', USE_TMP_FILE true"


def export_parquet(home: Home, snapshot: Path, folder: Path) -> list[Path]:
    """One file for each relation, all from the same snapshot. Each appears whole or not at all."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder.absolute() / f"{relation.name}.parquet" for relation in relations()]
    try:
        with closing(start(home.settings)) as connection:
            connection.execute(f"SET temp_directory = {literal(folder.absolute() / '.spill')}")
            connection.execute("SET preserve_insertion_order = false")
            connection.execute(f"ATTACH {literal(snapshot)} AS snapshot (READ_ONLY); USE snapshot")
            for path in paths:
                connection.execute(f"COPY {path.stem} TO {literal(path)} ({_OPTIONS})")
    except duckdb.Error as error:
        raise ErrataError(f"Can't write Parquet files to {folder}: {error}") from error
    return paths
