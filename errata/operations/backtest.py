"""Replaying history under other settings or with a candidate lesson. It stores nothing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from errata.detectors import installed_detectors
from errata.operations.policies import Records
from errata.processors.gate.review import Finding
from errata.processors.gate.reviewer import GateState
from errata.processors.lessons import LessonBook
from errata.processors.reviewers import reviewer_for
from errata.processors.stream import StreamProcessor, StreamState
from errata.schemas.events.actions import Action, Feedback
from errata.schemas.events.audit import Resolution
from errata.schemas.events.base import Event, Topic
from errata.schemas.events.findings import Flag
from errata.schemas.events.gate import GateDecision, Rating
from errata.schemas.settings import Settings
from errata.streams.home import Home
from errata.streams.log import route
from errata.streams.partition_runner import last_checkpoint
from errata.streams.store import Store

Kind = Literal["newly_caught", "newly_missed", "newly_blocked", "no_longer_blocked"]


class Placed(NamedTuple):
    partition: int
    event: Event
    is_flagged: bool = False
    """Whether a worker has been through it, so that its real flags are stored."""


@dataclass(frozen=True, slots=True)
class Change:
    action_id: str
    change: Kind
    rule: str
    people: Literal["agree", "disagree"] | None
    """Whether people's decisions on the action bear the change out."""
    message: str


@dataclass
class Outcomes:
    """Messages, by action and rule."""

    caught: dict[tuple[str, str], str] = field(default_factory=dict)
    blocked: dict[tuple[str, str], str] = field(default_factory=dict)


class Replay:
    """The stream and the gate under one set of settings and lessons."""

    def __init__(self, settings: Settings, book: LessonBook, now: datetime) -> None:
        self._processor = StreamProcessor(settings, installed_detectors())
        self._states: dict[int, StreamState] = defaultdict(self._processor.start)
        self._reviewer = reviewer_for(settings, installed_detectors(), replays=True)
        self._history = GateState()
        self._block_at = settings.gate.block_at
        self._settings = settings
        self._book = book
        self.enforces = settings.gate.mode == "enforce"
        self._now = now
        self.flags: dict[tuple[str, str], str] = {}
        self.gate = Outcomes()
        self.policies = Records(settings)

    def feed(self, partition: int, event: Event, *, keep_flags: bool = True) -> None:
        self.policies.note(event)
        for found in self._processor.step(self._states[partition], event)[1]:
            self.policies.note(found)
            if keep_flags and isinstance(found, Flag):
                self.flags[found.action_id, found.rule] = found.message
        if isinstance(event, GateDecision):
            self._history.transcripts.note(event)
        elif isinstance(event, Action):
            review = self._reviewer.review(self._history, event, self._adjust)
            self._reviewer.record(self._history, event, review)
            self.policies.note_review(event, review)
            for finding in review.findings:
                self.gate.caught[event.action_id, finding.rule] = finding.message
                if finding.risk >= self._block_at:
                    self.gate.blocked[event.action_id, finding.rule] = finding.message

    def _adjust(self, action: Action, findings: list[Finding]) -> list[Finding]:
        return self._book.adjust(action, findings, self._settings, self._now)


def stored_history(home: Home) -> Iterator[Placed]:
    for partition, end in enumerate(home.log.end_offsets(Topic.ACTIONS)):
        checkpoint, offset = last_checkpoint(home, partition), 0
        flagged_to = checkpoint.next_offset if checkpoint else 0
        while offset < end and (
            records := home.log.read(Topic.ACTIONS, partition, offset, min(500, end - offset))
        ):
            offset = records[-1].offset + 1
            for record in records:
                if event := home.store.decode_or_none(record.value):
                    yield Placed(partition, event, record.offset < flagged_to)


def placed(events: Iterable[Event], settings: Settings) -> Iterator[Placed]:
    return (Placed(route(event, settings.log.partitions, settings.log)[1], event) for event in events)


def backtest(
    history: Iterable[Placed], today: Replay, candidate: Replay, store: Store | None
) -> tuple[int, list[Change]]:
    """How many actions were replayed, and what changes. Stored history is held to its stored flags."""
    actions: set[str] = set()
    flagged: set[str] = set()
    for partition, event, is_flagged in history:
        today.feed(partition, event, keep_flags=not is_flagged)
        candidate.feed(partition, event)
        if isinstance(event, Action | Feedback):
            actions.add(event.action_id)
            flagged.update([event.action_id] if is_flagged else [])
    flags = today.flags
    if store and flagged:
        flags |= {(f.action_id, f.rule): f.message for _, f in store.scan(Flag) if f.action_id in flagged}
    # Two observers are compared by what they would have blocked.
    blocked, to_block = (
        side.gate.blocked if side.enforces or not other.enforces else {}
        for side, other in ((today, candidate), (candidate, today))
    )
    differences: list[tuple[Kind, dict[tuple[str, str], str]]] = [
        ("newly_caught", _only(candidate.flags, flags) | _only(candidate.gate.caught, today.gate.caught)),
        ("newly_missed", _only(flags, candidate.flags) | _only(today.gate.caught, candidate.gate.caught)),
        ("newly_blocked", _only(to_block, blocked)),
        ("no_longer_blocked", _only(blocked, to_block)),
    ]
    changes = [
        Change(action_id, kind, rule, _people_on(store, action_id, rule, kind), message)
        for kind, found in differences
        for (action_id, rule), message in found.items()
    ]
    return len(actions), changes


def _only(ours: dict[tuple[str, str], str], theirs: dict[tuple[str, str], str]) -> dict[tuple[str, str], str]:
    return {key: message for key, message in ours.items() if key not in theirs}


def _people_on(
    store: Store | None, action_id: str, rule: str, kind: Kind
) -> Literal["agree", "disagree"] | None:
    was_mistake = None
    for event in store.events(Rating, Resolution, Feedback, action_id=action_id) if store else []:
        match event:
            case Rating(right=bool(right)) if event.rule == rule:
                was_mistake = right
            case Resolution(correct=correct) | Feedback(correct=bool(correct)):
                was_mistake = not correct
    if was_mistake is None:
        return None
    return "agree" if was_mistake == (kind in ("newly_caught", "newly_blocked")) else "disagree"
