"""Reading the latest snapshot with SQL that can't write, or reach a file or the network."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import duckdb
import orjson

from errata.analytics.engine import Connection, literal, start
from errata.analytics.snapshot import latest_path, publish
from errata.schemas.errors import ErrataError
from errata.streams.home import Home
from errata.streams.lookups import count_news
from errata.streams.store import Store

Row = dict[str, Any]
Parameters = Sequence[Any] | Mapping[str, Any]

_PAGE_ROWS = 64  # a row may take megabytes
_READING = (duckdb.StatementType.SELECT, duckdb.StatementType.EXPLAIN)


class Snapshot:
    """One published snapshot; a later one doesn't change what it shows. For one thread at a time."""

    def __init__(self, connection: Connection, timeout_s: float) -> None:
        self._connection = connection
        self._timeout_s = timeout_s

    def rows(self, sql: str, parameters: Parameters = ()) -> list[Row]:
        """JSON columns come parsed."""
        return list(self.stream(sql, parameters)[1])

    def stream(self, sql: str, parameters: Parameters = ()) -> tuple[list[str], Iterator[Row]]:
        """The columns' names, and the rows a page at a time."""
        with self._guarded():
            statements = self._connection.extract_statements(sql)
            if len(statements) != 1 or statements[0].type not in _READING:
                raise ErrataError(
                    "Give one statement that only reads, such as SELECT, DESCRIBE or SHOW TABLES."
                )
            description = self._connection.execute(sql, parameters).description
        names = _distinct([column[0] for column in description])
        json_names = [
            name for name, column in zip(names, description, strict=True) if str(column[1]) == "JSON"
        ]
        return names, self._fetch(names, json_names)

    def _fetch(self, names: list[str], json_names: list[str]) -> Iterator[Row]:
        while True:
            with self._guarded():
                page = self._connection.fetchmany(_PAGE_ROWS)
            for values in page:
                row = dict(zip(names, values, strict=True))
                for name in json_names:
                    row[name] = _parsed(row[name])
                yield row
            if not page:
                return

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        timer = threading.Timer(self._timeout_s, self._connection.interrupt)
        timer.start()
        try:
            yield
        except duckdb.InterruptException as error:
            raise ErrataError(
                f"The query was stopped after {self._timeout_s:g} s. "
                "Narrow it, or raise analytics.query_timeout_s."
            ) from error
        except duckdb.PermissionException as error:
            raise ErrataError(
                "A query can't reach files or the network. For that, open the snapshot in DuckDB itself."
            ) from error
        except duckdb.OutOfMemoryException as error:
            raise ErrataError(
                "The query needs more memory. Narrow it, or raise analytics.memory_limit_mb."
            ) from error
        except duckdb.Error as error:
            raise ErrataError(str(error)) from error
        finally:
            timer.cancel()


@contextmanager
def open_snapshot(home: Home, path: Path | None = None) -> Iterator[Snapshot]:
    """The latest snapshot. One is made if there is none, or if nobody could bring it up to date."""
    path = path or (
        publish(home) if home.is_read_only or not latest_path(home).exists() else latest_path(home)
    )
    with closing(start(home.settings)) as connection:
        try:
            connection.execute(f"ATTACH {literal(path)} AS snapshot (READ_ONLY); USE snapshot")
        except duckdb.Error as error:
            why = "another program has it open for writing" if "lock" in str(error).split() else error
            raise ErrataError(f"Can't read {path}: {why}. `errata snapshot` publishes a new one.") from error
        connection.execute("SET temp_directory = ''")
        connection.execute("SET enable_external_access = false")
        connection.execute("SET python_enable_replacements = false")
        connection.execute("SET lock_configuration = true")
        yield Snapshot(connection, home.settings.analytics.query_timeout_s)


def events_since(snapshot: Snapshot, store: Store) -> int:
    """How many events the store has that the snapshot lacks."""
    [state] = snapshot.rows("SELECT log_seq FROM raw.projection")
    return count_news(store, state["log_seq"])


def _parsed(text: str | None) -> Any:
    try:
        return text and orjson.loads(text)
    except orjson.JSONDecodeError:  # DuckDB's JSON also allows NaN
        return text


def _distinct(names: list[str]) -> list[str]:
    """A join may give two columns one name, and a row is a mapping."""
    distinct: list[str] = []
    for name in names:
        candidates = (name, *(f"{name}_{number}" for number in range(1, len(names) + 1)))
        distinct.append(next(candidate for candidate in candidates if candidate not in distinct))
    return distinct
