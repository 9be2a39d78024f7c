"""Removing from a store what an erasure names, where `errata forget` was killed or ran in another folder."""

from contextlib import suppress
from typing import Literal

from errata.streams.home import Busy, Home
from errata.streams.retention import Removal, remove
from errata.streams.store import Store

Duty = Literal["swept", "cleaned"]
"""After an erasure the store's records are swept, and then the folder's files are cleaned."""


def sweep(home: Home) -> None:
    """Unless a forget is running, which does it itself."""
    if owed(home.store, "swept") and not home.is_read_only:
        with suppress(Busy), home.lock("forget", wait_s=0):
            sweep_locked(home)


def sweep_locked(home: Home) -> None:
    if seq := owed(home.store, "swept"):
        remove(home, covered(home.store, 0, Removal(by="forget")))
        note(home.store, "swept", seq)


def covered(store: Store, after_seq: int, removal: Removal) -> Removal:
    """Adds to `removal` the records after a `seq` that the store would no longer admit."""
    for rows in store.records(after_seq):
        admitted = store.admits([(value, store.decode_or_none(value)) for _, _, value in rows])
        for (seq, kind, _), stays in zip(rows, admitted, strict=True):
            if not stays:
                removal.add(seq, kind)
    return removal


def owed(store: Store, duty: Duty) -> int:
    """The `seq` of the last erasure, or 0 if that duty is done for it."""
    [(last, done)] = store.database.rows(
        """SELECT (SELECT max(seq) FROM records WHERE kind = 'Erasure'),
            (SELECT CAST(value AS INTEGER) FROM meta WHERE name = ?)""",
        [duty],
    )
    return int(last) if (last or 0) > (done or 0) else 0


def note(store: Store, duty: Duty, seq: int) -> None:
    with store.database.transaction() as connection:
        connection.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", [duty, seq])
