"""The table of known programs, by their names in lower case."""

from collections.abc import Callable

from errata.processors.effects import Command
from errata.processors.effects.machine import Machine

Utility = Callable[[Machine, Command], str | None]
"""Notes a program's effects on the machine. Returns what it would print, or None if that is unknown."""

UTILITIES: dict[str, Utility] = {}


def utility(names: str) -> Callable[[Utility], Utility]:
    def register(function: Utility) -> Utility:
        UTILITIES.update(dict.fromkeys(names.split(), function))
        return function

    return register
