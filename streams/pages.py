"""Reading a whole store in bounded memory, whatever the size of its events."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from errata.streams.store import Entry, Store

PAGE_EVENTS = 1000
PAGE_BYTES = 4 * 2**20

# SQLite knows a blob's length without reading it.
_SIZES = """SELECT length(value) FROM records NOT INDEXED
    WHERE seq > ? AND kind != 'Checkpoint' ORDER BY seq LIMIT ?"""


def pages(store: Store, after_seq: int) -> Iterator[list[Entry]]:
    """The entries after a `seq`. An event that is larger than a page comes alone."""
    while sizes := store.database.rows(_SIZES, [after_seq, PAGE_EVENTS]):
        fitting = bisect_right(list(accumulate(size for (size,) in sizes)), PAGE_BYTES)
        if page := store.entries(after_seq, max(1, fitting)):  # empty if a prune came between
            yield page
            after_seq = page[-1].seq
