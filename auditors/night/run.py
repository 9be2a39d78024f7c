"""One run of the audit: its parts, and the one way in which it asks a judge and stores the answer."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from errata.auditors.dossier import Dossier, day_of, load_dossier, pages_of
from errata.auditors.judge import Case, Judge, Opinion
from errata.auditors.memory.casebook import Casebook
from errata.auditors.memory.embedder import Embed
from errata.auditors.memory.judge import MemoryJudge
from errata.auditors.night.backlog import Backlog
from errata.auditors.night.questions import Questions
from errata.auditors.night.writer import VerdictWriter
from errata.auditors.outcomes.ordering import Ordering
from errata.auditors.trust.records import Records
from errata.auditors.trust.rulings import Arbiter
from errata.auditors.trust.trials import Examiner
from errata.schemas.events.audit import Verdict
from errata.schemas.progress import Progress
from errata.streams.home import Home

_MAX_PROBLEMS = 10


@dataclass
class AuditSummary:
    """What one audit added, and what it left."""

    days: list[date] = field(default_factory=list)
    verdicts: int = 0
    corrections: int = 0
    queued: int = 0
    unresolved: int = 0
    waiting: int = 0
    not_audited: int = 0
    not_evaluated: int = 0
    problems: Counter[str] = field(default_factory=Counter)
    """Why cases were not evaluated, with their number."""
    silent_judges: list[str] = field(default_factory=list)
    """The tiers' judges that were asked, and gave no verdict at all."""


class Night:
    def __init__(
        self,
        home: Home,
        database: sqlite3.Connection,
        progress: Progress,
        keep_going: Callable[[], bool],
        embed: Embed,
    ) -> None:
        self.home = home
        self.settings = settings = home.settings.audit
        self.progress = progress
        self.keep_going = keep_going
        self.date = day_of(home.clock(), home.settings.timezone)
        self.summary = AuditSummary()
        self.casebook = Casebook(database, settings)
        self.backlog = Backlog(home, database, self.casebook)
        self.records = Records(self.backlog.record, settings.trust)
        self.arbiter = Arbiter(self.casebook, self.records, settings)
        self.examiner = Examiner(self.casebook, self.records, self.arbiter, settings.trust)
        self.ordering = Ordering(home.store)
        self.writer = VerdictWriter(home)
        self.memory = None
        if settings.memory.enabled:
            sure = home.settings.triggers.low_confidence_below
            self.memory = MemoryJudge(self.casebook, embed, settings.memory, sure, progress)
        self.questions = Questions(home, self.casebook, self.memory)

    def pages(self, day: date) -> Iterator[list[Dossier]]:
        return pages_of(self.home.store, day, self.home.settings.timezone)

    def dossiers(self, action_ids: Iterable[str]) -> Iterator[Dossier]:
        return filter(None, (load_dossier(self.home.store, id_) for id_ in action_ids))

    def opinions(self, judge: Judge, cases: Sequence[Case]) -> Generator[Opinion, None, None]:
        """Exactly one for each case, whatever the judge does."""
        unanswered = {case.id: case for case in cases}
        cause = "It gave no opinion."
        opinions: Iterator[Opinion] | None = None
        try:
            opinions = judge.judge(cases)
            for opinion in opinions:
                if case := unanswered.pop(opinion.case_id, None):
                    yield self._counted(judge, _checked(case, opinion))
        except Exception as error:  # a judge may be a user's own code, and the other tiers must still run
            cause = f"It failed: {type(error).__name__}: {error}"
        finally:
            if isinstance(opinions, Generator):
                opinions.close()
        for case_id in unanswered:
            yield self._counted(judge, Opinion(case_id, "not_evaluated", reason=cause))

    def verdict(self, dossier: Dossier, judge: Judge, tier: int, opinion: Opinion) -> Verdict:
        verdict = self.questions.verdict(dossier, judge, tier, opinion, self.home.clock())
        return verdict.model_copy(update={"confidence": self.arbiter.calibrated(dossier, verdict)})

    def store(self, dossier: Dossier, judge: Judge, tier: int, opinion: Opinion) -> None:
        """Call it within `with night.writer`. A judge that fails again on the same night is recorded once."""
        verdict = self.verdict(dossier, judge, tier, opinion)
        earlier = dossier.verdict(tier, None if tier else judge.name)
        tried_tonight = earlier and day_of(earlier.time, self.home.settings.timezone) == self.date
        if not (tried_tonight and verdict.outcome == "not_evaluated"):
            self.writer.add(verdict)

    def _counted(self, judge: Judge, opinion: Opinion) -> Opinion:
        if opinion.stance == "not_evaluated":
            self.summary.not_evaluated += 1
            problem = f"{opinion.judge or judge.name}: {opinion.reason}"
            if problem in self.summary.problems or len(self.summary.problems) < _MAX_PROBLEMS:
                self.summary.problems[problem] += 1
        return opinion


def _checked(case: Case, opinion: Opinion) -> Opinion:
    """An opinion that doesn't answer the question is no opinion."""
    if opinion.stance in ("unsure", "not_evaluated"):
        return opinion
    problem = None
    if (opinion.stance == "label") != (case.kind == "classification"):
        problem = f"It answered {opinion.stance!r} to a case of the kind {case.kind!r}."
    elif opinion.stance == "label" and not (
        opinion.label and opinion.label in (case.choices or [opinion.label])
    ):
        problem = "It named a label that was not among the choices."
    elif opinion.confidence is not None and not 0 <= opinion.confidence <= 1 + 1e-6:
        problem = "Its confidence was not between 0 and 1."
    if problem is None:
        return opinion
    failure = Opinion(case.id, "not_evaluated", reason=problem, tokens=opinion.tokens)
    return replace(failure, judge=opinion.judge, version=opinion.version)
