"""Reporting straight to the embedded log or to Kafka, with a gate in this process."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import orjson

from errata.ingest.reception import Reception
from errata.schemas.answers import CorrectionPage, unjudged_stop
from errata.schemas.codec import SINGLE_OBJECT_MAGIC, Codec
from errata.schemas.events.base import Event
from errata.sdk.lifetime import no_fork
from errata.streams.corrections import read_corrections
from errata.streams.home import Home

if TYPE_CHECKING:
    from errata.gate.stopping import StopGate
    from errata.schemas.answers import Decision


class ToLog:
    """An item is a producer's row as JSON, or one of the gate's events as Avro."""

    def __init__(
        self, home: Home, put: Callable[[bytes], None], *, may_fork: bool = True, is_home: bool = False
    ) -> None:
        self._has_store = is_home or not home.on_kafka
        self.expects_stops = False
        """Set once a hook has spoken, so that sessions are read as they go and not all at their end."""
        self._may_fork = may_fork
        self._home = home
        self._put = put
        self._codec = Codec()  # the home's may need a registry, which can be down
        self.reception = Reception(home, self.spool)
        if home.on_kafka:
            _ = home.kafka  # imported now, since a fork in the middle of an import leaves it locked

    def spool(self, events: Sequence[Event]) -> None:
        for event in events:
            self._put(self._codec.encode(event))

    def deliver(self, items: Sequence[bytes]) -> Sequence[str]:
        events: list[Event] = []
        refusals: list[str] = []
        with no_fork():
            for item in items:
                if item.startswith(SINGLE_OBJECT_MAGIC):
                    events.append(self._codec.decode(item))
                else:
                    read, [receipt] = self.reception.read([orjson.loads(item)], "sdk")
                    events += read
                    refusals += [receipt.error] if receipt.error else []
        refusals += self._store(events).values()
        if self.expects_stops and not self._home.on_kafka:
            self._stop_gate.keep_up(events)
        return refusals

    def check(self, row: Mapping[str, Any], recent: Sequence[Any]) -> "Decision":
        return self.reception.check(row, recent)

    def check_stop(self, agent: str, session_id: str, *, may_send_back: bool = True) -> "Decision":
        if not self._has_store:
            return unjudged_stop("on Kafka only the home's server holds a whole session")
        return self._stop_gate.check(agent, session_id, may_send_back=may_send_back)

    def corrections(self, after: str | None, agent: str) -> CorrectionPage:
        return read_corrections(self._home, after, agent)

    def briefing(self, task: str, agent: str, user_id: str | None) -> str:
        from errata.auditors.learning.briefing import brief

        return brief(self._home, task, agent, user_id=user_id).text

    def release(self) -> None:
        # A child that inherits an open SQLite file believes that it holds its locks, and does not.
        if store := vars(self._home).get("store"):
            store.database.close()

    def close(self) -> None:
        self.reception.close()
        self._home.close()

    @cached_property
    def _stop_gate(self) -> "StopGate":
        from errata.gate.stopping import StopGate

        return StopGate(self._home)

    def _store(self, events: Sequence[Event]) -> dict[str, str]:
        # Kafka may take long, and opens its own clients after a fork.
        if self._home.on_kafka or not self._may_fork:
            return self.reception.store(events)
        with no_fork():
            try:
                return self.reception.store(events)
            finally:
                self.release()
