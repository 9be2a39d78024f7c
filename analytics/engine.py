"""Starting DuckDB, and writing the few things that SQL takes no parameter for."""

from functools import cache
from pathlib import Path

import duckdb

from errata.schemas.settings import Settings

Connection = duckdb.DuckDBPyConnection

SQL_FOLDER = Path(__file__).parent / "sql"


def start(settings: Settings) -> Connection:
    """An engine of its own, to which a file is then attached.

    `duckdb.connect(path)` would share one engine for each path in this process, and so go on reading
    a snapshot that has since been replaced.
    """
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "memory_limit": f"{settings.analytics.memory_limit_mb}MiB",
        }
    )
    connection.execute(f"SET TimeZone = {literal(settings.timezone.key)}")
    connection.execute("SET enable_progress_bar = false")
    return connection


@cache
def sql_file(name: str) -> str:
    return (SQL_FOLDER / f"{name}.sql").read_text("utf-8")


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
