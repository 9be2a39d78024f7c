"""Which of the rules that failed sessions break are more than chance."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from errata.auditors.outcomes.drafts.candidates import Candidate, broken_by
from errata.auditors.outcomes.drafts.habits import Habits, calls_of
from errata.auditors.outcomes.labelled import Labelled, names_of, requests_of
from errata.processors.sessions.errands import only_looks

MAX_RULES = 8
FOLDS = 5

# Support is counted in requests, since ten runs of one request fail for one reason.
_BROKEN_IN = 5
_BROKEN_IN_IF_COMMON_SENSE = 2
_KEPT_IN = 2
_MOST_CHANCE = 0.2

Sessions = set[int]


class Tally(NamedTuple):
    failed: int
    of_failed: int
    successful: int
    of_successful: int


class Evidence:
    """For one agent: which sessions break each candidate."""

    def __init__(self, sessions: Sequence[Labelled]) -> None:
        self._requests = requests_of([names_of(session.actions) for session in sessions])
        self._all = set(range(len(sessions)))
        self._failed = {place for place, session in enumerate(sessions) if session.failed}
        self._breakers: dict[Candidate, Sessions] = defaultdict(set)
        self._callers: dict[str, Sessions] = defaultdict(set)
        histories = [calls_of(session.actions) for session in sessions]
        habits = Habits(histories)
        for place, calls in enumerate(histories):
            for step, call in enumerate(calls):
                if not only_looks(call.tool):
                    self._callers[call.tool].add(place)
                    for candidate in broken_by(call, calls[:step], habits):
                        self._breakers[candidate].add(place)
        folds = {request: place % FOLDS for place, request in enumerate(sorted(set(self._requests)))}
        self._folds = [{n for n in self._all if folds[self._requests[n]] == fold} for fold in range(FOLDS)]

    @property
    def requests(self) -> tuple[int, int]:
        """How many have a failed session, and how many a successful one."""
        return self._count(self._failed), self._count(self._all - self._failed)

    def drafts(self) -> list[Candidate]:
        return [candidate for candidate in self._chosen(self._all) if self._holds_aside(candidate)]

    def on_requests_aside(self) -> Tally:
        """What drafting did to each fifth of the requests when it knew only the others' outcomes."""
        stopped: Sessions = set()
        for aside in self._folds:
            for candidate in self._chosen(self._all - aside):
                stopped |= self._breakers[candidate] & aside
        failed = len(self._failed)
        return Tally(
            len(stopped & self._failed), failed, len(stopped - self._failed), len(self._all) - failed
        )

    def _chosen(self, known: Sessions) -> list[Candidate]:
        """A greedy cover: each rule must explain failures that those before it don't."""
        chances = {c: chance for c in self._breakers if (chance := self._chance(c, known)) <= _MOST_CHANCE}
        chosen: list[Candidate] = []
        unexplained = set(known)
        for candidate in sorted(
            chances, key=lambda c: (chances[c], -len(self._breakers[c] & known), -c.leniency, c)
        ):
            fresh = self._count(self._breakers[candidate] & unexplained)
            if candidate.is_common_sense or fresh >= _BROKEN_IN - 1:
                chosen.append(candidate)
                unexplained -= set() if candidate.is_common_sense else self._breakers[candidate]
        return chosen[:MAX_RULES]

    def _chance(self, candidate: Candidate, known: Sessions, allowance: int = 0) -> float:
        """That only failures break it by luck, among the requests in which its tools were called."""
        breakers = self._breakers[candidate] & known
        least = _BROKEN_IN_IF_COMMON_SENSE if candidate.is_common_sense else _BROKEN_IN
        if not breakers <= self._failed or (broken := self._count(breakers)) < least - allowance:
            return 1
        callers = known & set().union(*(self._callers[tool] for tool in candidate.tools))
        failed, kept = self._count(callers & self._failed), self._count(callers - self._failed)
        if kept < _KEPT_IN:
            return 1
        return (
            0 if candidate.is_common_sense else math.comb(failed, broken) / math.comb(failed + kept, broken)
        )

    def _holds_aside(self, candidate: Candidate) -> bool:
        """Whether the others point to it, and then requests that they don't include bear it out."""
        breakers = self._breakers[candidate]
        return any(
            self._chance(candidate, self._all - aside, allowance=1) < 1
            and set() < breakers & aside <= self._failed
            for aside in self._folds
        )

    def _count(self, sessions: Sessions) -> int:
        return len({self._requests[place] for place in sessions})
