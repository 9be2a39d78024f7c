"""The sessions that have no outcome, in the order in which a person should read them."""

from collections.abc import Iterable
from datetime import datetime
from functools import cache, cached_property
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from errata.auditors.outcomes.labelled import actions_of, labelled_sessions, standing_outcomes
from errata.processors.sessions.stage import SILENCE, begins_a_session
from errata.schemas.events.actions import Action
from errata.schemas.events.sessions import SessionJudgement, main_session
from errata.streams.store import Store

if TYPE_CHECKING:
    from errata.auditors.outcomes.risk import Ranking


class Unlabelled(NamedTuple):
    agent: str
    session_id: str
    judgement: SessionJudgement | None
    """None while it has never stopped."""

    @property
    def is_running(self) -> bool:
        return self.judgement is None or self.judgement.status == "in_progress"


class Placed(NamedTuple):
    session: Unlabelled
    score: float
    ordered: str
    """By what, and how well that did."""


class Ordering:
    """Learns from each agent's outcomes once, when it is first asked about that agent."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._ranking = cache(self._learn)

    @cached_property
    def _outcomes(self) -> dict[tuple[str, str], bool]:
        return standing_outcomes(self._store)

    def unlabelled(self, agent: str, session_id: str) -> Unlabelled | None:
        if (agent, session_id) in self._outcomes:
            return None
        return Unlabelled(agent, session_id, standing_judgement(self._store, agent, session_id))

    def all_unlabelled(self, now: datetime) -> list[Placed]:
        """Each agent's running sessions, then its stopped ones."""
        keys = {(each.agent, each.session_id) for each in self._store.events(SessionJudgement)}
        lately = (
            action for _, action in self._store.scan(Action, since=now - SILENCE) if begins_a_session(action)
        )
        keys |= {(a.agent, main_session(a.agent, a.session_id or "", a.tags)) for a in lately}
        sessions = filter(None, (self.unlabelled(*key) for key in sorted(keys)))
        parts = groupby(sorted(sessions, key=_part), _part)
        return [placed for _, part in parts for placed in self.in_order(part)]

    def in_order(self, sessions: Iterable[Unlabelled]) -> list[Placed]:
        """Of one agent, and either all running or all stopped. Facts come before any score."""
        placed = []
        for session in sessions:
            ranking = self._ranking(session.agent, session.is_running)
            score = ranking.score(actions_of(self._store, session.agent, session.session_id))
            placed.append(Placed(session, score, str(ranking)))
        return sorted(
            placed, key=lambda p: (not (p.session.judgement and p.session.judgement.findings), -p.score)
        )

    def _learn(self, agent: str, early: bool) -> "Ranking":
        from errata.auditors.outcomes.risk import learn  # NumPy, which a night without sessions never needs

        return learn(labelled_sessions(self._store, self._outcomes, agent), early=early)


def _part(session: Unlabelled) -> tuple[str, bool]:
    return session.agent, not session.is_running


def standing_judgement(store: Store, agent: str, session_id: str) -> SessionJudgement | None:
    return next(reversed(store.events(SessionJudgement, session_id=session_id, agent=agent)), None)
