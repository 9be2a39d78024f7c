"""Events that serve other people too. Each is replaced by a copy without the forgotten person's part."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from errata.auditors.learning.forgetting import lesson_without
from errata.forgetting.search import Search
from errata.gate.orders import standing_halts
from errata.schemas.events.audit import AgentRecord, JudgeRecord, Verdict
from errata.schemas.events.base import Event, derived_id
from errata.schemas.events.gate import Halt
from errata.schemas.events.lessons import Lesson
from errata.schemas.events.retention import DailySummary
from errata.streams.home import Home

FORGOTTEN = "(forgotten)"


class Copies:
    """Adds the originals to what the search takes."""

    def __init__(self, home: Home, search: Search) -> None:
        self._home, self._search, self._subject = home, search, search.subject
        self.lost_lessons: list[Lesson] = []
        self.events = [
            *self._halts(),
            *self._lessons(),
            *self._summaries(),
            *self._records(),
            *self._verdicts(),
        ]

    def _halts(self) -> Iterator[Event]:
        search, standing = self._search, {halt.id for halt in standing_halts(self._home)}
        for seq, halt in search.store.scan(Halt):
            in_their_session = search.has_session(halt.agent, halt.session_id)
            if not (in_their_session or seq in search.going or self._subject.is_in(halt.reason)):
                continue
            search.take(seq, halt)
            if halt.id in standing:
                reason = halt.reason if halt.author == "gate" else FORGOTTEN  # the gate's names only a rule
                copy = _copy(halt, cause=None, action_id=None, reason=reason)
                yield copy.with_session_hidden() if in_their_session else copy

    def _lessons(self) -> Iterator[Event]:
        search = self._search
        history = sorted(search.store.scan(Lesson), key=lambda each: (each[1].lesson_id, each[1].revision))
        for _, group in groupby(history, lambda each: each[1].lesson_id):
            seqs, revisions = zip(*group, strict=True)
            gone = search.actions | search.disputed if revisions[-1].kind == "correction" else search.actions
            if all(gone.isdisjoint(x.evidence + x.overturned + x.shadow_matches) for x in revisions):
                continue
            for seq, revision in zip(seqs, revisions, strict=True):
                search.take(seq, revision)
            if lesson := lesson_without(self._home, revisions, gone, search.going):
                yield lesson
            else:
                self.lost_lessons.append(revisions[-1])

    def _summaries(self) -> Iterator[Event]:
        search = self._search
        for seq, summary in search.store.scan(DailySummary):
            sessions = [
                each.model_copy(update={"session_id": None})
                if search.has_session(summary.agent, each.session_id)
                else each
                for each in summary.sessions
            ]
            if sessions != summary.sessions:
                search.take(seq, summary)
                yield _copy(summary, sessions=sessions)

    def _records(self) -> Iterator[Event]:
        """A trial holds only an action's id, which matters where the producer made it from the person's."""
        search, latest = self._search, {}
        kinds: list[type[JudgeRecord | AgentRecord]] = [JudgeRecord, AgentRecord]
        if {kind.__name__ for kind in kinds}.isdisjoint(search.mentions.values()):
            return
        for seq, record in search.store.scan(*kinds):
            latest[record.agent, record.action_type, vars(record).get("judge")] = seq, record
            if any(self._gives_them_away(trial.action_id) for trial in record.trials):
                search.take(seq, record)
        for seq, record in latest.values():
            if seq in search.going:
                trials = [
                    trial.model_copy(update={"action_id": derived_id(record.id, number)})
                    if self._gives_them_away(trial.action_id)
                    else trial
                    for number, trial in enumerate(record.trials)
                ]
                yield _copy(record, trials=trials)

    def _verdicts(self) -> Iterator[Event]:
        """Those on other people's actions that cite theirs by such an id."""
        search = self._search
        for seq, kind in search.mentions.items():
            if kind != Verdict.__name__ or seq in search.going:
                continue
            verdict = search.event_at(seq)
            assert isinstance(verdict, Verdict)
            if cited := list(filter(self._gives_them_away, verdict.evidence)):
                reason = verdict.reason
                for action_id in cited:
                    reason = reason.replace(action_id, FORGOTTEN)
                search.take(seq, verdict)
                yield _copy(verdict, reason=reason, evidence=[x for x in verdict.evidence if x not in cited])

    def _gives_them_away(self, action_id: str) -> bool:
        search = self._search
        return self._subject.is_in(action_id) and (
            action_id in search.actions or not search.store.action(action_id)
        )


def _copy(event: Any, **changes: Any) -> Any:
    """Under an id of its own, since readers must tell it from the original, which Kafka still holds."""
    return event.model_copy(update={"id": derived_id(event.id, "copy"), **changes})
