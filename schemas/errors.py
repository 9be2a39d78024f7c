"""The errors that Errata raises on purpose."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class ErrataError(Exception):
    """Something could not be done. The message names the cause and the cure."""


class BadMessage(ErrataError):
    """This one item can never be accepted: set it aside and go on."""


class UnknownAction(BadMessage):
    """The log has no action of that id."""


class Unavailable(ErrataError):
    """The log or a server is out of reach: back off and try the same thing again."""


def describe(error: "ValidationError") -> str:
    """Name each bad field, without repeating its value, which may be a secret."""
    return "; ".join(
        f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}".removeprefix(": ")
        for problem in error.errors()
    )
