"""One module a format, found by itself. Each has the two functions of `Format`."""

import pkgutil
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module
from typing import Protocol, cast

from errata.schemas.loose_json import Record


class Format(Protocol):
    def recognises(self, item: Record) -> bool:
        """Whether this item, one of a file's first, shows the file to be of this format."""

    def read(self, items: Iterable[Record]) -> Iterator[Record]:
        """Rows of the action contract from all of the file's items: its lines, elements or one object."""


def format_of(head: list[Record]) -> Format | None:
    return next((format_ for format_ in _formats() if any(map(format_.recognises, head))), None)


@cache
def _formats() -> list[Format]:
    """A module that sets `GENERIC` is asked after the others, whose files it would also recognise."""
    modules = [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    return cast(list[Format], sorted(modules, key=lambda module: getattr(module, "GENERIC", False)))
