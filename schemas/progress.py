"""How long work tells its caller how far it is."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Called with the stage's name, the items done so far, and their total if known."""


def silent(stage: str, done: int, total: int | None) -> None:
    """Report nothing."""
