"""A user's memories against each other, across agents. The stream sees only one partition's."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from errata.auditors.judge import Case, Opinion
from errata.processors.verification.history import History
from errata.processors.verification.memories import verify_memory
from errata.processors.verification.memory import Memory
from errata.processors.verification.stage import why_unverifiable
from errata.schemas.events.actions import Action
from errata.streams.home import Home

RULE = "contradicts_history"
MAX_MEMORIES = 200_000


class HistoryJudge:
    """Reads the log forward, a day at a time, so that a night's cases share one pass over it."""

    name = "history"
    version = "history/1"

    def __init__(self, home: Home) -> None:
        self._store = home.store
        self._settings = home.settings.verification
        self._history = History()
        self._read_until: datetime | None = None
        self._opinions: dict[str, Opinion] = {}

    def judge(self, cases: Sequence[Case]) -> Iterator[Opinion]:
        found = ((case, self._store.action(case.action.action_id)) for case in cases)
        for case, action in sorted(((c, a) for c, a in found if a), key=lambda pair: pair[1].time):
            if action.action_id not in self._opinions:
                self._read_past(action.time)
            yield replace(self._opinions.pop(action.action_id), case_id=case.id)

    def _read_past(self, time: datetime) -> None:
        start = time - timedelta(self._settings.history_days)
        if self._read_until is None or not start <= self._read_until <= time:
            self._history, self._read_until = History(), start
        self._opinions = {}
        while self._read_until <= time:
            since, self._read_until = self._read_until, self._read_until + timedelta(1)
            actions = (action for _, action in self._store.scan(Action, since=since, before=self._read_until))
            memories = [a for a in actions if a.action_type == "memory_write" and a.phase == "completed"]
            for action in sorted(memories, key=lambda action: action.time):
                opinion = self._take(action)
                if self._read_until > time:
                    self._opinions[action.action_id] = opinion

    def _take(self, action: Action) -> Opinion:
        if reason := why_unverifiable(action):
            return Opinion("", "not_evaluated", reason=f"Not compared: {reason}.")
        verification = verify_memory(Memory(action, self._settings), self._history, MAX_MEMORIES)
        if RULE in verification.not_evaluated:
            return Opinion("", "not_evaluated", reason=f"Not compared: {verification.not_evaluated[RULE]}.")
        for finding in verification.findings:
            if finding.rule == RULE:
                return Opinion("", "wrong", finding.confidence, reason=finding.message)
        return Opinion("", "right", reason="No conflict with the user's recent memories.")
