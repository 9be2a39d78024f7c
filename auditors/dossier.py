"""All that the log says about one action, and the days by which actions are grouped."""

from array import array
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from itertools import chain
from typing import Any, NamedTuple, TypeVar
from zoneinfo import ZoneInfo

from errata.schemas.errors import UnknownAction
from errata.schemas.events.actions import Action, Feedback
from errata.schemas.events.audit import Resolution, Review, Sampled, Unresolved, Verdict
from errata.schemas.events.base import Event
from errata.schemas.events.findings import Correction, Flag, standing_correction, standing_corrections
from errata.schemas.events.gate import Halt, Rating, Waiver
from errata.schemas.jsons import merge_patch
from errata.streams.home import Home
from errata.streams.store import Store, in_batches

E = TypeVar("E", bound=Event)

PAGE_ACTIONS = 1000

_KINDS = (Action, Feedback, Flag, Verdict, Correction, Review, Resolution, Rating, Unresolved, Sampled)
_FIRST_DAY, _LAST_DAY = date(1, 1, 3), date(9999, 12, 29)


class Decision(NamedTuple):
    """A person's word on an action: a reviewer's, or else a user's."""

    source: Resolution | Feedback
    correct: bool
    expected: Any


@dataclass
class Dossier:
    """What now stands for an action is said here. A test holds the snapshot's SQL to it."""

    action: Action
    events: list[Event] = field(default_factory=list)
    """In log order."""
    size_bytes: int = 0

    def all(self, kind: type[E]) -> list[E]:
        return [event for event in self.events if isinstance(event, kind)]

    def last(self, kind: type[E]) -> E | None:
        return next((event for event in reversed(self.events) if isinstance(event, kind)), None)

    def verdict(self, tier: int, judge: str | None = None) -> Verdict | None:
        """The latest of a tier. One on the proposal says nothing of the completed action."""
        mine = (v for v in self.all(Verdict) if v.tier == tier and v.cause == self.action.id)
        return max((v for v in mine if judge in (None, v.judge)), key=lambda v: v.attempt, default=None)

    def has_answer(self, tier: int, judge: str | None = None) -> bool:
        verdict = self.verdict(tier, judge)
        return verdict is not None and verdict.outcome != "not_evaluated"

    def answers(self) -> list[Verdict]:
        """Each judge's standing answer, lowest tier first."""
        small = sorted({verdict.judge for verdict in self.all(Verdict) if verdict.tier == 0})
        latest = [*(self.verdict(0, judge) for judge in small), self.verdict(1), self.verdict(2)]
        return [verdict for verdict in latest if verdict and verdict.outcome != "not_evaluated"]

    def standing_corrections(self) -> list[Correction]:
        return standing_corrections(self.all(Correction))

    @property
    def correction(self) -> Correction | None:
        return standing_correction(self.all(Correction))

    @property
    def output(self) -> Any:
        """As it stands, after corrections."""
        correction = self.correction
        return merge_patch(self.action.output, correction.output) if correction else self.action.output

    @property
    def is_corrected(self) -> bool:
        """A correction that restores the agent's answer holds, but corrects nothing."""
        return bool(self.output != self.action.output)

    def was_right(self, rule: str) -> bool | None:
        """People's word on a finding. "The agent was right" overturns each that was rated before it."""
        ratings = (r for r in reversed(self.all(Rating)) if r.rule == rule and r.right is not None)
        rating, resolution = max(ratings, key=lambda each: each.time, default=None), self.resolution
        if resolution is None:
            return rating.right if rating else None
        if rating and not (resolution.correct and self._place(resolution) > self._place(rating)):
            return rating.right
        return not resolution.correct

    def _place(self, event: Event) -> tuple[datetime, int]:
        return event.time, self.events.index(event)

    def over_stream(self, patch: Any) -> Any:
        """`patch` together with the stream's correction. Only one correction holds, so it must carry both."""
        streams = [c.output for c in self.standing_corrections() if c.corrected_by == "stream"]
        return compose_patches(streams[-1], patch) if streams else patch

    def undone_by_people(self) -> list[Correction]:
        undone = {c.undoes for c in self.all(Correction) if c.corrected_by == "human"}
        return [correction for correction in self.all(Correction) if correction.id in undone]

    @property
    def resolution(self) -> Resolution | None:
        """The latest, unless its correction was undone."""
        resolution = self.last(Resolution)
        void = {correction.cause for correction in self.undone_by_people()}
        return resolution if resolution and resolution.id not in void else None

    @property
    def decision(self) -> Decision | None:
        if resolution := self.resolution:
            return Decision(resolution, resolution.correct, resolution.expected)
        void = {correction.cause for correction in self.undone_by_people()}
        for feedback in reversed(self.all(Feedback)):
            if feedback.id not in void and (feedback.correct or feedback.expected is not None):
                return Decision(feedback, not feedback.disputes, feedback.expected)
        return None

    @property
    def is_disputed(self) -> bool:
        """A user has called the agent's answer wrong."""
        return any(feedback.disputes for feedback in self.all(Feedback))

    def dispute_stands(self, rule: str) -> bool:
        """People's word on `rule`, which flags disputes, or else that of the last user to speak."""
        if (right := self.was_right(rule)) is not None:
            return right
        void = {correction.cause for correction in self.undone_by_people()}
        said = [f for f in self.all(Feedback) if (f.disputes or f.correct) and f.id not in void]
        return bool(said and said[-1].disputes)

    @property
    def is_settled(self) -> bool:
        """A person has spoken, so no judge may change it."""
        return bool(self.decision or any(c.corrected_by == "human" for c in self.all(Correction)))


def compose_patches(first: Any, second: Any) -> Any:
    """One merge patch for two. Unlike `merge_patch`, it keeps the nulls, which remove a field."""
    if not (isinstance(first, dict) and isinstance(second, dict)):
        return second
    return first | {name: compose_patches(first.get(name), value) for name, value in second.items()}


def load_dossier(store: Store, action: str | int) -> Dossier | None:
    """Of an action, given by its id or by the `seq` of one of its events."""
    events, size_bytes = store.story(action, *_KINDS)
    actions = [event for event in events if isinstance(event, Action)]
    latest = max(actions, key=lambda each: each.phase == "completed", default=None)
    return Dossier(latest, events, size_bytes) if latest else None


def whole_dossier(home: Home, action_id: str) -> Dossier:
    """For a person to read: with every other event that names the action, whatever its kind."""
    action = home.store.action(action_id)
    if action is None:
        raise UnknownAction(
            f"There is no action {action_id} in {home.folder}. It may have been pruned; "
            'errata query "SELECT action_id FROM actions" lists the ids.'
        )
    named: list[Event] = home.store.events(action_id=action_id)
    return Dossier(action, _with_their_ends(home.store, [e for e in named if not isinstance(e, Action)]))


def _with_their_ends(store: Store, events: list[Event]) -> list[Event]:
    """The end of a halt or a waiver names no action, but its id follows from what it ends."""
    for begun in [event for event in events if isinstance(event, Halt | Waiver)]:
        if end := store.get(begun.end_id):
            later = range(events.index(begun) + 1, len(events))
            events.insert(next((at for at in later if events[at].time > end.time), len(events)), end)
    return events


def day_of(moment: datetime, zone: ZoneInfo) -> date:
    if not _FIRST_DAY <= moment.date() <= _LAST_DAY:  # a zone's offset would leave the calendar
        return min(max(moment.date(), _FIRST_DAY), _LAST_DAY)
    return moment.astimezone(zone).date()


def in_pages(dossiers: Iterable[Dossier | None]) -> Iterator[list[Dossier]]:
    """A bounded number at a time, and a bounded size."""
    return in_batches(filter(None, dossiers), PAGE_ACTIONS, lambda dossier: dossier.size_bytes)


def pages_of(store: Store, day: date, zone: ZoneInfo) -> Iterator[list[Dossier]]:
    """The day's actions, each once, in log order."""
    return _pages(store, array("q", (seq for seq, _ in _acted(store, day, zone))), {day}, zone)


def pages_by_agent(
    store: Store, agents: Iterable[str], days: Sequence[date], zone: ZoneInfo
) -> tuple[int, Iterator[list[Dossier]]]:
    """About how many actions these agents have on these days, and the actions, agent after agent."""
    seqs = {agent: array("q") for agent in agents}
    for day in days if seqs else []:
        for seq, agent in _acted(store, day, zone):
            if agent in seqs:
                seqs[agent].append(seq)
    return sum(map(len, seqs.values())), _pages(store, chain.from_iterable(seqs.values()), set(days), zone)


def _acted(store: Store, day: date, zone: ZoneInfo) -> list[tuple[int, str]]:
    if not _FIRST_DAY <= day <= _LAST_DAY:
        return []
    return store.acted(*(datetime.combine(day + timedelta(days), time(), zone) for days in (0, 1)))


def _pages(
    store: Store, seqs: Iterable[int], days: Collection[date], zone: ZoneInfo
) -> Iterator[list[Dossier]]:
    """An action that was proposed on one day and completed on the next belongs to the next."""
    dossiers = filter(None, (load_dossier(store, seq) for seq in seqs))
    return in_pages(dossier for dossier in dossiers if day_of(dossier.action.time, zone) in days)
