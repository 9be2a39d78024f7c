"""One module a format, found by itself. Each has the two functions of `Format`."""

import pkgutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import PurePath
from typing import Protocol, cast

from errata.schemas.loose_json import Record


@dataclass
class Items:
    """A file's lines, its elements or its one object."""

    values: Iterator[Record]
    path: PurePath
    """Some agents put a session's id nowhere else."""

    def __iter__(self) -> Iterator[Record]:
        return self.values


class Format(Protocol):
    """One whose lines differ in kind also has `understands(item)`, false where `read` would miss a turn."""

    __name__: str

    def recognises(self, item: Record) -> bool:
        """Whether this item, one of a file's first, shows the file to be of this format."""

    def read(self, items: Items) -> Iterator[Record]:
        """Rows of the action contract from all of the file's items."""


def format_of(head: list[Record]) -> Format | None:
    return next((format_ for format_ in _formats() if any(map(format_.recognises, head))), None)


@cache
def _formats() -> list[Format]:
    """They are asked by rising `RANK`, which a module sets if its files and another's look alike."""
    modules = [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    return cast(list[Format], sorted(modules, key=lambda module: getattr(module, "RANK", 0)))
