"""Counting equal rows in a file of any size."""

import sqlite3

HELD_IN_MEMORY = 100_000


class Occurrences:
    def __init__(self) -> None:
        self._counts: dict[str, int] = {}
        self._overflow: sqlite3.Connection | None = None

    def count(self, content: str) -> int:
        """1 the first time, then 2."""
        if content in self._counts or len(self._counts) < HELD_IN_MEMORY:
            self._counts[content] = self._counts.get(content, 0) + 1
            return self._counts[content]
        if not self._overflow:
            self._overflow = sqlite3.connect("")  # a temporary file, gone once it is closed
            self._overflow.execute("CREATE TABLE counts (content TEXT PRIMARY KEY, n INTEGER) WITHOUT ROWID")
        add = "INSERT INTO counts VALUES (?, 1) ON CONFLICT DO UPDATE SET n = n + 1 RETURNING n"
        return int(self._overflow.execute(add, (content,)).fetchone()[0])

    def close(self) -> None:
        if self._overflow:
            self._overflow.close()
