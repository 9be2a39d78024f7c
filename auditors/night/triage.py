"""Choosing a day's questions for people: the most valuable, then a few at random."""

import math
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import chain
from typing import Any, NamedTuple

from errata.auditors.dossier import Dossier
from errata.auditors.night.run import Night
from errata.auditors.night.session_triage import SessionTriage
from errata.auditors.outcomes.ordering import Placed
from errata.auditors.trust.rulings import Ruling
from errata.processors.verification.rules import HALLUCINATIONS
from errata.schemas.events.audit import PRIORITY_ORDER, SESSION, Priority, Review, Unresolved
from errata.schemas.events.base import derived_id
from errata.schemas.events.findings import Flag

_OTHER_CAUSES = frozenset(
    {"invalid_schema", "inconsistent_date", "unresolved_entity", "contradicts_history", "low_quality"}
    | {"user_disagreement"}
)
_OPEN_DOUBT = 0.25  # below it, a conflict is as good as decided for the standing answer
_FLAGGED_DOUBT = 0.5


class Question(NamedTuple):
    action_id: str
    reason: str
    detail: str
    priority: Priority
    value: float
    proposed: Any = None
    choices: Sequence[str] = ()
    session_id: str | None = None
    """For a question about a session, whose last action may be a subagent's."""
    is_history: bool = False
    """Whether it comes of a finding that wakes nobody, as a replay's does."""


class Triage:
    """Sees each of a day's actions once, and keeps only its id or its question."""

    def __init__(self, night: Night, day: date) -> None:
        self._night = night
        self._day = day
        self._settings = night.settings.reviews
        self._questions: list[Question] = []
        self._quiet: list[str] = []
        self._sessions = SessionTriage(night.ordering)
        self._reviewed: set[str] = set()
        self._left_open: set[str] = set()
        self._spot_checks = 0
        self.queued = self.unresolved = 0

    def consider(self, dossier: Dossier, ruling: Ruling) -> None:
        self._sessions.consider(dossier.action)
        if review := dossier.last(Review):
            self._reviewed.add(review.action_id)
            self.queued += 1
            self._spot_checks += review.spot_check
        elif dossier.is_settled:
            self._reviewed.add(dossier.action.action_id)
        elif dossier.action.action_type == "user_message":
            return
        elif question := self._question(dossier, ruling):
            self._questions.append(question)
            if dossier.last(Unresolved):
                self._left_open.add(question.action_id)
        elif dossier.action.input is not None or dossier.action.output is not None:  # else nobody could say
            self._quiet.append(dossier.action.action_id)

    def close(self) -> Iterator[Review | Unresolved]:
        """The reviews that fit in the budget, and a mark on each of the rest that has none yet."""
        budget = self._settings.daily_budget
        spots = min(math.floor(budget * self._settings.spot_check_share + 0.5), budget)
        hard_room = max(0, budget - spots - (self.queued - self._spot_checks))
        ranked = sorted(self._questions, key=lambda q: (PRIORITY_ORDER[q.priority], -q.value, q.action_id))
        hard, rest = ranked[:hard_room], ranked[hard_room:]
        quiet = set(self._quiet) - self._sessions.steps_of_coding()
        pool = sorted([*quiet, *(q.action_id for q in rest)], key=lambda id_: derived_id(id_, "spot"))
        drawn = pool[: max(0, min(spots - self._spot_checks, budget - self.queued - len(hard)))]
        spot_checks = [Question(id_, "spot_check", "Drawn at random.", "low", 0.0) for id_ in drawn]
        reviews = [self._review(q) for q in hard] + [
            self._review(q, len(drawn) / len(pool)) for q in spot_checks
        ]
        reviews += self._of_sessions(
            budget - self.queued - len(reviews), {review.action_id for review in reviews}
        )
        rest = [question for question in rest if question.action_id not in drawn]
        self.queued += len(reviews)
        self.unresolved = len(rest)
        return chain(reviews, (self._unresolved(q) for q in rest if q.action_id not in self._left_open))

    def _of_sessions(self, room: int, asked: set[str]) -> list[Review]:
        """A session's question is put on its last action, and takes the room that single actions leave."""
        questions = map(_about_a_session, self._sessions.worth_asking() if room > 0 else ())
        fresh = [q for q in questions if q.action_id not in asked and q.action_id not in self._reviewed]
        # The value keeps their order, and puts them after the cases in which an answer may change an output.
        return [
            self._review(q._replace(value=round(0.2 / place, 4))) for place, q in enumerate(fresh[:room], 1)
        ]

    def _question(self, dossier: Dossier, ruling: Ruling) -> Question | None:
        cause = self._cause(dossier, ruling)
        if cause is None:
            return None
        reason, detail, priority, least_value = cause
        proposed = ruling.favoured.output if ruling.favoured else None
        if proposed is None and dossier.correction:
            proposed = dossier.correction.output
        value = round(max(ruling.doubt, least_value), 4)
        question = Question(
            dossier.action.action_id, reason, detail, priority, value, proposed, ruling.choices
        )
        return question._replace(
            is_history=any(f.rule == reason and f.origin != "live" for f in dossier.all(Flag))
        )

    def _cause(self, dossier: Dossier, ruling: Ruling) -> tuple[str, str, Priority, float] | None:
        flags, answers, verdict = dossier.all(Flag), dossier.answers(), ruling.favoured
        causes: tuple[tuple[frozenset[str], Priority], ...] = (
            (HALLUCINATIONS, "high"),
            (_OTHER_CAUSES, "normal"),
        )
        for rules, priority in causes:
            if flag := next((flag for flag in flags if flag.rule in rules), None):
                return flag.rule, flag.message, priority, flag.confidence * _FLAGGED_DOUBT
        if dossier.action.action_type in ("answer", "memory_write") and not ruling.overrules:
            objections = [v for v in answers if v.outcome == "disagree" and (v.tier == 0 or v is verdict)]
            if objections and not dossier.correction:
                return "conflict", f"{objections[-1].judge}: {objections[-1].reason}", "high", 0
        if verdict and not ruling.overrules and ruling.doubt >= _OPEN_DOUBT:
            return "conflict", f"{verdict.judge}: {verdict.reason or verdict.label or ''}", "normal", 0
        if answers and answers[-1].outcome == "unsure" and answers[-1].tier:
            return "unsure", f"{answers[-1].judge} is unsure. {answers[-1].reason}", "normal", _OPEN_DOUBT
        reported = dossier.action.confidence
        if reported is not None and reported < self._settings.low_confidence:
            return "low_confidence", f"The agent's confidence was {reported:.2f}.", "normal", 0
        if ruling.choices and ruling.doubt > 1 - self._settings.low_confidence:
            return "unsure", "No label stands out.", "normal", 0
        return None

    def _review(self, question: Question, chance: float | None = None) -> Review:
        night, settings = self._night, self._settings
        action = next(night.dossiers([question.action_id])).action
        case = night.casebook.labelled(action)
        stricter = settings.high_priority_quorum if question.priority == "high" else None
        return Review(
            id=derived_id(action.action_id, "review"),
            time=night.home.clock(),
            origin="import" if question.is_history else action.origin,
            cause=action.id,
            action_id=action.action_id,
            agent=action.agent,
            session_id=question.session_id or action.session_id,
            action_type=action.action_type,
            day=self._day,
            reason=question.reason,
            detail=question.detail,
            priority=question.priority,
            value=question.value,
            spot_check=chance is not None,
            chance=chance,
            quorum=stricter or settings.quorum,
            input=action.input,
            output=action.output,
            proposed=question.proposed,
            label_field=case.form.label_field if case else None,
            choices=list(question.choices),
        )

    def _unresolved(self, question: Question) -> Unresolved:
        action = self._night.home.store.action(question.action_id)
        assert action is not None  # a prune waits for the audit's lock
        return Unresolved(
            id=derived_id(action.action_id, "unresolved"),
            time=self._night.home.clock(),
            origin=action.origin,
            cause=action.id,
            action_id=action.action_id,
            agent=action.agent,
            day=self._day,
            reason=question.reason,
            priority=question.priority,
            value=question.value,
        )


def _about_a_session(placed: Placed) -> Question:
    judgement = placed.session.judgement
    assert judgement is not None
    found = " ".join(finding.message for finding in judgement.findings) or f"Chosen {placed.ordered}."
    return Question(
        judgement.last_action_id,
        SESSION,
        f"Did this session do what was asked? {found}",
        "normal",
        0,
        session_id=judgement.session_id,
        is_history=judgement.origin != "live",
    )
