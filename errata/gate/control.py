"""What the `control` topic says now."""

import heapq
from collections.abc import Iterable
from datetime import datetime
from typing import Self

from errata.processors.lessons import LessonBook
from errata.schemas.events.base import Event, Topic
from errata.schemas.events.erasure import Erasure
from errata.schemas.events.gate import Halt, Resume, Waiver, WaiverEnded
from errata.streams.cursor import Cursor
from errata.streams.erased import Erased
from errata.streams.home import Home


class Control:
    """Applying an event twice, or an end before its beginning, gives the same result."""

    def __init__(self) -> None:
        self.book = LessonBook()
        self.erased = Erased()
        self.waivers: dict[str, Waiver] = {}
        self._halts: dict[str, dict[str, Halt]] = {}
        self._ended: set[str] = set()
        self._expiries: list[tuple[datetime, str, str]] = []
        """A heap of each timed halt's end, agent and id."""

    @classmethod
    def of(cls, home: Home) -> Self:
        control, cursor = cls(), Cursor(home.log, home.codec, Topic.CONTROL)
        while events := cursor.poll():
            control.apply(events)
        return control

    def apply(self, events: Iterable[Event]) -> None:
        for event in events:
            match event:
                case Halt() if event.id not in self._ended:
                    self._halts.setdefault(event.agent, {})[event.id] = event
                    if event.until is not None:
                        heapq.heappush(self._expiries, (event.until, event.agent, event.id))
                case Waiver() if event.id not in self._ended:
                    self.waivers[event.id] = event
                case Resume():
                    self._ended.add(event.halt_id)
                    self._forget(event.agent, event.halt_id)
                case WaiverEnded():
                    self._ended.add(event.waiver_id)
                    self.waivers.pop(event.waiver_id, None)
                case Erasure():
                    self._obey(event)
                case _:
                    self.book.apply(event)

    def halts(self, now: datetime, agent: str | None = None) -> list[Halt]:
        """Those that stand, oldest first."""
        groups = self._halts.values() if agent is None else [self._halts.get(agent, {})]
        return [halt for group in groups for halt in group.values() if halt.until is None or halt.until > now]

    def halt_on(self, agent: str, session_id: str | None, now: datetime) -> Halt | None:
        """The one that lasts longest. A gate asks before each action, so expired halts are dropped here."""
        self._forget_expired(now)
        covering = [h for h in self.halts(now, agent) if h.session_id is None or h.is_on(session_id or "")]
        return max(covering, key=lambda halt: (halt.until is None, halt.until or now), default=None)

    def waivers_of(self, agent: str) -> list[Waiver]:
        return [waiver for waiver in self.waivers.values() if waiver.agent == agent]

    def _obey(self, erasure: Erasure) -> None:
        """The copies of the halts and lessons that live on came before it."""
        self.erased.add(erasure)
        for halt in [halt for group in self._halts.values() for halt in group.values()]:
            if self.erased.covers(halt):
                self._forget(halt.agent, halt.id)
        self.waivers = {waiver.id: waiver for waiver in self.erased.kept(self.waivers.values())}
        book, self.book = self.book, LessonBook()
        for event in (*self.erased.kept(book.lessons.values()), *book.sensitivities.values()):
            self.book.apply(event)

    def _forget_expired(self, now: datetime) -> None:
        while self._expiries and self._expiries[0][0] <= now:
            _, agent, halt_id = heapq.heappop(self._expiries)
            self._forget(agent, halt_id)

    def _forget(self, agent: str, halt_id: str) -> None:
        group = self._halts.get(agent, {})
        if group.pop(halt_id, None) and not group:
            del self._halts[agent]
