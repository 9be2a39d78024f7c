"""The distinct words of each stretch of actions, by which a search leaves most stretches unread."""

from typing import TYPE_CHECKING

from errata.analytics.engine import Connection, sql_file
from errata.streams.lookups import bytes_of_last_actions
from errata.streams.store import Store

if TYPE_CHECKING:
    from errata.analytics.reader import Snapshot

STRETCH_ACTIONS = 8192
_MOST_BYTES = 32 * 2**20  # splitting takes several times as much memory

_ENDS = """SELECT log_seq FROM raw.action WHERE log_seq > ?
    QUALIFY row_number() OVER (ORDER BY log_seq) % ? = 0 ORDER BY log_seq"""


def note_words(connection: Connection, store: Store) -> None:
    """Of each stretch that has become full. One with too much text is noted as having any word."""
    [(done,)] = connection.execute("SELECT coalesce(max(last_seq), 0) FROM raw.words").fetchall()
    for (last,) in connection.execute(_ENDS, [done, STRETCH_ACTIONS]).fetchall():
        stretch = {"first": done + 1, "last": last}
        if bytes_of_last_actions(store, STRETCH_ACTIONS, last) > _MOST_BYTES:
            connection.execute("INSERT INTO raw.words VALUES ($first, $last, NULL)", stretch)
        else:
            connection.execute(sql_file("words"), stretch)
        done = last


def may_match(snapshot: "Snapshot", pattern: str) -> str:
    """A condition on `raw.action`, by which DuckDB skips the blocks that can't match."""
    spans: list[list[int]] = []
    for row in snapshot.rows(sql_file("stretches"), {"pattern": pattern}):
        if spans and spans[-1][1] + 1 == row["first_seq"]:
            spans[-1][1] = row["last_seq"]
        else:
            spans.append([row["first_seq"], row["last_seq"]])
    return " OR ".join(f"log_seq BETWEEN {first} AND {last}" for first, last in spans)
