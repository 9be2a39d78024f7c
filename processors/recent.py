"""Bounded memory: what was used least recently is forgotten first."""

from collections import OrderedDict
from collections.abc import Callable
from typing import TypeVar

V = TypeVar("V")


def remember(table: OrderedDict[str, V], key: str, value: V, limit: int) -> V:
    table[key] = value
    table.move_to_end(key)
    if len(table) > limit:
        table.popitem(last=False)
    return value


def recall(table: OrderedDict[str, V], key: str, make: Callable[[], V], limit: int) -> V:
    """The value under `key`, made if it isn't there."""
    return remember(table, key, table[key] if key in table else make(), limit)


def push(window: list[V], value: V, limit: int) -> None:
    window.append(value)
    del window[:-limit]
