"""The broker keeps a forgotten person's records until they are trimmed, so each reader skips them."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from errata.schemas.codec import Codec
from errata.schemas.errors import BadMessage
from errata.schemas.events.base import Event
from errata.schemas.events.erasure import Erasure
from errata.streams.erased import Erased
from errata.streams.log import Record

FOLLOW_INTERVAL_S = 0.5


class Erasures:
    """Follows `control`, which `read_control` reads from an offset, as the broker has it."""

    def __init__(self, codec: Codec, read_control: Callable[[int], list[Record]]) -> None:
        self.erased = Erased()
        self._codec = codec
        self._read_control = read_control
        self._offset = 0
        self._due = 0.0
        self._lock = threading.Lock()

    def obeyed(self, records: Sequence[Record]) -> list[Record]:
        if records and time.monotonic() >= self._due:
            self._catch_up()
        if not (records and self.erased):
            return list(records)
        covered = self.erased.covering_records([(record.value, self._decoded(record)) for record in records])
        return [record for record, is_gone in zip(records, covered, strict=True) if not is_gone]

    def note(self, events: Sequence[Event | None]) -> None:
        for event in events:
            if type(event) is Erasure:
                self.erased.add(event)

    def _catch_up(self) -> None:
        with self._lock:
            started = time.monotonic()
            while started >= self._due and (records := self._read_control(self._offset)):
                self.note(list(map(self._decoded, records)))
                self._offset = records[-1].offset + 1
            self._due = max(self._due, started + FOLLOW_INTERVAL_S)

    def _decoded(self, record: Record) -> Event | None:
        with suppress(BadMessage):
            return self._codec.decode(record.value)
        return None
