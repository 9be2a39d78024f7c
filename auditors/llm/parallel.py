"""Keeping a model server busy without running far ahead of whoever takes the answers."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from itertools import islice
from queue import SimpleQueue
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_unordered(work: Callable[[Item], Result], items: Iterable[Item], workers: int) -> Iterator[Result]:
    """Yield results as they come. At most twice `workers` items are begun and not yet taken.

    So a caller that pauses also pauses the work, and one that closes the iterator ends it. The
    threads are daemons, unlike a ThreadPoolExecutor's: Ctrl-C must not wait for a slow model.
    """
    waiting: SimpleQueue[tuple[Item] | None] = SimpleQueue()
    finished: SimpleQueue[Future[Result]] = SimpleQueue()
    closed = threading.Event()

    def serve() -> None:
        while (entry := waiting.get()) and not closed.is_set():
            outcome: Future[Result] = Future()
            try:
                outcome.set_result(work(*entry))
            except Exception as error:  # Raised again in the caller's thread.
                outcome.set_exception(error)
            finished.put(outcome)

    remaining = iter(items)

    def begin(count: int) -> int:
        batch = list(islice(remaining, count))
        for item in batch:
            waiting.put((item,))
        return len(batch)

    outstanding = begin(2 * workers)
    threads = min(workers, outstanding)
    for _ in range(threads):
        threading.Thread(target=serve, name="errata-model", daemon=True).start()
    try:
        while outstanding:
            yield finished.get().result()
            outstanding += begin(1) - 1
    finally:
        closed.set()
        for _ in range(threads):
            waiting.put(None)
