"""Live actions on their way to the log and the gate, whether a server or the SDK itself takes them in."""

import threading
from collections import OrderedDict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple
from uuid import uuid4

from errata.processors.recent import remember
from errata.schemas.errors import BadMessage
from errata.schemas.events.actions import Action
from errata.schemas.events.base import Event, derived_id
from errata.schemas.events.gate import GateDecision
from errata.schemas.intake import Intake
from errata.schemas.jsons import digest, dump_json
from errata.streams.dead_letters import dead_letter
from errata.streams.home import Home

if TYPE_CHECKING:
    from errata.gate import Gate
    from errata.gate.service import Sink
    from errata.schemas.answers import Decision

_OBSERVED_IDS = 20_000
_REFUSED_BYTES = 2**16


class Receipt(NamedTuple):
    action_id: str | None
    error: str | None = None
    event_id: str = ""


class Reception:
    """`sink` takes the gate's events, so that a decision never waits for the log."""

    def __init__(self, home: Home, sink: "Sink") -> None:
        self._home = home
        self._sink = sink
        self._intake = Intake(home.settings)
        if home.settings.policies:  # now, since a gate that can't open lets actions through
            from errata.processors.reviewers import check_policies

            check_policies(home.settings)
        self._gate: Gate | None = None
        self._opening, self._observing = threading.Lock(), threading.Lock()
        self._observed: OrderedDict[str, None] = OrderedDict()

    @property
    def gate(self) -> "Gate":
        """Raises `Unavailable` until the halts on the log have been read once."""
        with self._opening:
            if self._gate is None:
                from errata.gate import Gate

                self._gate = Gate(self._home, self._sink)
            return self._gate

    def read(self, rows: Iterable[Any], source: str) -> tuple[list[Event], list[Receipt]]:
        """The events to append, with a dead letter for each bad row, and a receipt for every row."""
        events: list[Event] = []
        receipts = []
        now = self._home.clock()
        for position, row in enumerate(rows):
            try:
                event = self._intake.event(row, origin="live", now=now, new_id=partial(live_id, row))
            except BadMessage as error:
                where: dict[str, Any] = {"source": source, "position": position, "time": now}
                letter = dead_letter(
                    _bytes_of(row), self._intake.redactor, reason=str(error), is_replayable=False, **where
                )
                events.append(letter)
                receipts.append(Receipt(None, letter.reason))
            else:
                events += [event, *_unreviewed(event)]
                receipts.append(Receipt(getattr(event, "action_id", None), event_id=event.id))
        return events, receipts

    def store(self, events: Sequence[Event]) -> dict[str, str]:
        """Returns once the log has them, with a reason by event id for each that it will never take."""
        if self._home.on_kafka and self._home.settings.policies:
            _ = self.gate  # or it would find these sessions on the log, and take their beginning as lost
        try:
            self._home.log.append(events)
        except BadMessage as error:  # such as a topic with a low size limit; one item must not sink the rest
            if len(events) == 1:
                return {events[0].id: self._set_aside(events[0], str(error))}
            half = len(events) // 2
            return self.store(events[:half]) | self.store(events[half:])
        self.observe(events)
        return {}

    def check(self, row: Mapping[str, Any], recent: Iterable[Any] = (), *, asks: bool = False) -> "Decision":
        """`recent` are completed actions that may still be on their way, which the gate should know of."""
        gate = self.gate
        self.observe(self.read(recent, "recent")[0])
        return gate.check(row, asks=asks)

    def observe(self, events: Iterable[Event]) -> None:
        """Let completed actions join the gate's history, each once however often it is sent."""
        if self._gate is None:
            return
        for event in events:
            if isinstance(event, Action) and event.phase == "completed":
                with self._observing:  # for each action, so that a hook never waits for a whole batch
                    if event.id not in self._observed:
                        remember(self._observed, event.id, None, _OBSERVED_IDS)
                        self._gate.observe(event)

    def close(self) -> None:
        if self._gate:
            self._gate.close()

    def _set_aside(self, event: Event, reason: str) -> str:
        payload, now = repr(event).encode()[:_REFUSED_BYTES], self._home.clock()
        letter = dead_letter(
            payload, self._intake.redactor, source="log", position=0, reason=reason, time=now
        )
        self._home.log.append([letter])
        return letter.reason


def live_id(row: Mapping[str, Any], otherwise: str = "") -> str:
    """With a timestamp, the same row is the same action sent again. Without, it may have happened twice."""
    return digest(row, size_bytes=16) if row.get("timestamp") else otherwise or uuid4().hex


def _bytes_of(row: Any) -> bytes:
    with suppress(RecursionError):
        return dump_json(row).encode()
    return b""


def _unreviewed(event: Event) -> list[GateDecision]:
    """A producer that could not ask the gate says so with the proposal, and it is counted."""
    if not isinstance(event, Action) or not (policy := (event.extra or {}).get("gate_unreachable")):
        return []
    return [
        GateDecision(
            id=derived_id(event.id, "unreachable"),
            time=event.time,
            cause=event.id,
            action_id=event.action_id,
            agent=event.agent,
            session_id=event.session_id,
            decision="not_evaluated",
            allowed=policy == "open",
            intervention="allow" if policy == "open" else "block",
        )
    ]
