"""Who is asked what, and in which order: the judges of tier 0, then tier 1, then tier 2."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import date
from itertools import chain, zip_longest
from typing import TypeVar

from errata.auditors.dossier import Dossier, pages_by_agent
from errata.auditors.judge import Case, Judge, OpenTier, Opinion
from errata.auditors.night.run import Night
from errata.auditors.night.sessions import is_troubled, session_verdict, unread
from errata.auditors.tasks import Task
from errata.auditors.trust.trials import is_sure
from errata.schemas.events.base import derived_id
from errata.schemas.events.findings import Flag
from errata.schemas.settings.audit import Budget
from errata.streams.store import in_batches

T = TypeVar("T")

_BATCH_CASES = 512
_BATCH_SESSIONS = 64
_BATCH_BYTES = 96 * 2**20  # as if no two cases shared a session
_FLAGGED_PER_RANDOM = 4  # the random share is what tests the judge, so flags must never crowd it out
_EXAM_CASES = 40


@dataclass
class _Work:
    flagged: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)

    def in_order(self) -> list[str]:
        """Wherever this is cut off, what came before is a simple random sample of each group."""
        flagged, others = (sorted(ids, key=_lot) for ids in (self.flagged, self.others))
        turns = [*(flagged[turn::_FLAGGED_PER_RANDOM] for turn in range(_FLAGGED_PER_RANDOM)), others]
        return [id_ for id_ in chain.from_iterable(zip_longest(*turns)) if id_ is not None]


class _Spending:
    def __init__(self, night: Night, budget: Budget) -> None:
        self._night = night
        self._budget = budget
        self._started = night.home.clock()
        self._cases = self._tokens = self._verdicts = 0

    def room(self) -> int:
        """How many more cases may be asked now."""
        budget, minutes = self._budget, (self._night.home.clock() - self._started).total_seconds() / 60
        if budget.tokens is not None and self._tokens >= budget.tokens:
            return 0
        if (budget.minutes is not None and minutes >= budget.minutes) or not self._night.keep_going():
            return 0
        return _BATCH_CASES if budget.cases is None else min(_BATCH_CASES, budget.cases - self._cases)

    def spend(self, opinion: Opinion) -> None:
        self._cases += 1
        self._tokens += opinion.tokens
        self._verdicts += opinion.stance != "not_evaluated"

    @property
    def was_in_vain(self) -> bool:
        return self._cases > 0 and not self._verdicts


class Cascade:
    def __init__(
        self, night: Night, tiers: Mapping[int, OpenTier], specialists: Mapping[str, Sequence[Judge]]
    ):
        """`specialists` are judges of tier 0, by the action type that they take."""
        self._night = night
        self._specialists = specialists
        self.tiers = dict(sorted(tiers.items()))

    def run(self, days: Sequence[date]) -> None:
        night = self._night
        with night.writer:
            self._ask_memory(days)
            for done, day in enumerate(days):
                if self._specialists.keys() & night.backlog.action_types(day):
                    night.progress("check days", done, len(days))
                    for page in night.pages(day):
                        self._ask_tier_0(dossier for dossier in page if not self._is_labelled(dossier))
        for tier in self.tiers:
            self._ask_tier(tier, days)
        night.summary.verdicts = night.writer.answers

    def due(self, dossier: Dossier) -> list[tuple[int, str | None]]:
        """The tiers that should answer on this action; for tier 0, each judge."""
        small: list[tuple[int, str | None]] = [(0, judge.name) for judge in self._tier_0_judges(dossier)]
        return small + [(tier, None) for tier in self.tiers if self._is_due(dossier, tier)]

    def _tier_0_judges(self, dossier: Dossier) -> Sequence[Judge]:
        if self._is_labelled(dossier):
            return [self._night.memory] if self._night.memory else []
        is_whole = dossier.action.phase == "completed"
        return self._specialists.get(dossier.action.action_type, []) if is_whole else []

    def _is_labelled(self, dossier: Dossier) -> bool:
        return self._night.casebook.labelled(dossier.action) is not None

    def _is_due(self, dossier: Dossier, tier: int) -> bool:
        if tier == 1:
            return True
        below = dossier.verdict(1)
        if 1 not in self.tiers and below is None:
            return any(verdict.outcome != "agree" for verdict in dossier.answers() if verdict.tier == 0)
        return below is not None and below.outcome in ("disagree", "unsure") and not dossier.is_settled

    def _ask_memory(self, days: Sequence[date]) -> None:
        """Agent by agent, so that each task is fitted once, however many there are."""
        night, done = self._night, 0
        agents = night.casebook.classifiers() if night.memory else []
        total, pages = pages_by_agent(night.home.store, agents, days, night.home.settings.timezone)
        for page in pages:
            night.progress("recall", done, total)
            self._ask_tier_0(filter(self._is_labelled, page))
            done += len(page)

    def _ask_tier_0(self, page: Iterable[Dossier]) -> None:
        night = self._night
        pending: dict[str, tuple[Judge, dict[str, Dossier]]] = {}
        for dossier in page:
            for judge in self._tier_0_judges(dossier):
                if not dossier.has_answer(0, judge.name):
                    pending.setdefault(judge.name, (judge, {}))[1][dossier.action.action_id] = dossier
        for judge, dossiers in pending.values():
            if not night.keep_going():
                return
            question = night.questions.bare if judge is night.memory else night.questions.full
            with closing(night.opinions(judge, list(map(question, dossiers.values())))) as opinions:
                for opinion in opinions:
                    night.store(dossiers[opinion.case_id], judge, 0, opinion)
                    if not night.keep_going():
                        return

    def _ask_tier(self, tier: int, days: Sequence[date]) -> None:
        night = self._night
        budget = night.settings.tier1_budget if tier == 1 else night.settings.tier2_budget
        action_ids = self._plan(tier, days, rationed=budget != Budget())
        reads_sessions = tier == max(self.tiers)
        if not (action_ids or (reads_sessions and self._unread_sessions(days))):
            return
        if not _Spending(night, budget).room():
            return
        with self.tiers[tier]() as judge:
            spending = _Spending(night, budget)
            with night.writer:
                self._ask_actions(judge, tier, action_ids, spending)
            if reads_sessions:
                with night.writer:
                    self._ask_sessions(judge, tier, self._unread_sessions(days), spending)
            if spending.was_in_vain:
                night.summary.silent_judges.append(f"tier {tier} ({judge.name})")

    def _unread_sessions(self, days: Sequence[date]) -> list[str]:
        troubled = {
            dossier.action.session_id: None
            for day in days
            for page in self._night.pages(day)
            for dossier in page
            if is_troubled(self._night, dossier)
        }
        return [session_id for session_id in troubled if session_id and unread(self._night, session_id)]

    def _plan(self, tier: int, days: Sequence[date], *, rationed: bool) -> list[str]:
        """Oldest day first. Under a budget the days are pooled, or old leftovers would starve new flags."""
        works: dict[date | None, _Work] = defaultdict(_Work)
        sure: dict[Task, list[str]] = defaultdict(list)
        escalated: set[Task] = set()
        for day in days:
            for dossier in chain.from_iterable(self._night.pages(day)):
                action, work = dossier.action, works[None if rationed else day]
                if dossier.has_answer(tier):
                    continue
                if self._is_due(dossier, tier):
                    (work.flagged if tier == 2 or dossier.all(Flag) else work.others).append(action.action_id)
                    escalated |= {Task.of(action)} if dossier.verdict(tier) is None else set()
                elif self._can_test(dossier):
                    sure[Task.of(action)].append(action.action_id)
        # Tier 2 sees only disputes, which can't show whether it reproduces the agent's sure answers.
        exam = [id_ for task in sorted(escalated) for id_ in sorted(sure[task], key=_lot)[:_EXAM_CASES]]
        if exam:
            next(iter(works.values())).others += exam
        return [action_id for work in works.values() for action_id in work.in_order()]

    def _can_test(self, dossier: Dossier) -> bool:
        trust = self._night.settings.trust
        return trust.enabled and is_sure(dossier.action, trust) and self._is_labelled(dossier)

    def _ask_actions(self, judge: Judge, tier: int, action_ids: Sequence[str], spending: _Spending) -> None:
        night, done = self._night, 0

        def size_bytes(dossier: Dossier) -> int:
            return dossier.size_bytes + night.questions.session_bytes(dossier.action.session_id)

        waiting = night.dossiers(action_ids)
        while (room := spending.room()) and (batch := _next_batch(waiting, room, size_bytes)):
            dossiers = {dossier.action.action_id: dossier for dossier in batch}
            with closing(night.opinions(judge, night.questions.full_cases(batch))) as opinions:
                for answered, opinion in enumerate(opinions, done + 1):
                    night.store(dossiers[opinion.case_id], judge, tier, opinion)
                    night.progress(f"tier {tier}", answered, len(action_ids))
                    spending.spend(opinion)
                    if not spending.room():
                        return
            done += len(batch)

    def _ask_sessions(self, judge: Judge, tier: int, session_ids: Sequence[str], spending: _Spending) -> None:
        night, done = self._night, 0
        waiting, size_bytes = iter(session_ids), night.questions.session_bytes
        while (room := min(spending.room(), _BATCH_SESSIONS)) and (
            batch := _next_batch(waiting, room, size_bytes)
        ):
            cases: dict[str, Case] = {id_: night.questions.whole_session(id_) for id_ in batch}
            with closing(night.opinions(judge, list(cases.values()))) as opinions:
                for answered, opinion in enumerate(opinions, done + 1):
                    night.writer.add(session_verdict(night, judge, tier, opinion))
                    night.progress("read sessions", answered, len(session_ids))
                    spending.spend(opinion)
                    if not spending.room():
                        return
            done += len(batch)


def _next_batch(waiting: Iterator[T], room: int, size_bytes: Callable[[T], int]) -> list[T]:
    return next(in_batches(waiting, room, size_bytes, _BATCH_BYTES), [])


def _lot(action_id: str) -> str:
    """Sorted by this, actions are in a random order that is the same on every night."""
    return derived_id(action_id, "sample")
