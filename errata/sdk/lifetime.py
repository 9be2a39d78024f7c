"""Living through `fork` and exit."""

import atexit
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

_FORK_WAIT_S = 5


class Resident(Protocol):
    def before_fork(self) -> None: ...

    def after_fork_in_child(self) -> None: ...

    def close(self) -> None: ...


_residents: list[Resident] = []
_idle = threading.Condition()
_working: list[int] = []


def enrol(resident: Resident) -> None:
    _residents.append(resident)


def leave(resident: Resident) -> None:
    if resident in _residents:
        _residents.remove(resident)


@contextmanager
def no_fork() -> Iterator[None]:
    """Around short work in the background that holds a lock, which a child would inherit for ever."""
    with _idle:
        _working.append(thread := threading.get_ident())
    try:
        yield
    finally:
        with _idle:
            _working.remove(thread)
            _idle.notify_all()


def close_when_child_ends() -> None:
    """A child of `multiprocessing` never runs `atexit`."""
    if (multiprocessing := sys.modules.get("multiprocessing")) and multiprocessing.parent_process():
        from multiprocessing.util import Finalize

        Finalize(None, _close_all, exitpriority=0)


def may_end_unannounced() -> bool:
    """A pool's workers are killed when its `with` block ends."""
    multiprocessing = sys.modules.get("multiprocessing")
    return bool(multiprocessing and multiprocessing.current_process().daemon)


def _close_all() -> None:
    for resident in list(_residents):
        resident.close()


def _before_fork() -> None:
    _idle.acquire()  # held through the fork, so that no more work begins
    _idle.wait_for(lambda: not _working, _FORK_WAIT_S)
    for resident in list(_residents):
        resident.before_fork()


def _after_fork_in_parent() -> None:
    _idle.release()


def _after_fork_in_child() -> None:
    global _idle
    _idle = threading.Condition()
    _working.clear()
    for resident in _residents:
        resident.after_fork_in_child()


atexit.register(_close_all)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork_in_parent, after_in_child=_after_fork_in_child
    )
