"""The session that the actions of a thread or task belong to."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from errata.schemas.errors import ErrataError

session_fields: ContextVar[dict[str, Any] | None] = ContextVar("errata_session", default=None)


class Session:
    """What `Errata.session` returns, for `with` or `async with`. Entering it gives the session's id."""

    def __init__(self, session_id: str, fields: dict[str, Any], on_end: Callable[[str], None]) -> None:
        self._on_end = on_end
        self._id = session_id
        self._fields = {"session_id": session_id, **fields}
        self._entered = False

    def __enter__(self) -> str:
        if self._entered:  # a second entry would forget the outer session of the first
            raise ErrataError("This session's block is already running. Call session(session_id) again.")
        self._entered, self._outer = True, session_fields.get()
        session_fields.set(self._fields)
        return self._id

    def __exit__(self, *_: object) -> None:
        session_fields.set(self._outer)
        self._entered = False
        self._on_end(self._id)

    async def __aenter__(self) -> str:
        return self.__enter__()

    async def __aexit__(self, *_: object) -> None:
        self.__exit__()
