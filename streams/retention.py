"""Removing events from the log."""

from errata.streams.store import Store


def pruning_count(store: Store) -> int:
    """Grows whenever events are removed, so a cache can tell that it holds some that are gone."""
    rows = store.database.rows("SELECT value FROM meta WHERE name = 'prunings'")
    return int(rows[0][0]) if rows else 0
