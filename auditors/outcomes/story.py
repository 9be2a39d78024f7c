"""One session as the log has it now: its steps, its judgement and its outcome."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property, partial
from typing import NamedTuple

from errata.auditors import reviews
from errata.auditors.outcomes.labelled import text_of
from errata.auditors.outcomes.ordering import standing_judgement
from errata.schemas.clock import to_micros
from errata.schemas.events.audit import SESSION, Resolution, Review
from errata.schemas.events.base import derived_id
from errata.schemas.events.sessions import SessionJudgement, SessionOutcome, main_session, parent_of
from errata.schemas.redaction import Redactor
from errata.streams.home import Home
from errata.streams.lookups import SessionStep, session_steps
from errata.streams.store import Store

_OPENING_STEPS = 20


class Outcome(NamedTuple):
    success: bool | None
    """None where one was taken back."""
    comment: str | None
    author: str | None
    time: datetime


@dataclass(frozen=True)
class Story:
    store: Store
    agent: str
    session_id: str
    steps: list[SessionStep]
    """With its subagents', in the order of their times."""
    judgement: SessionJudgement | None

    @cached_property
    def outcome(self) -> Outcome | None:
        """The latest word, as the snapshot's `outcomes` has it."""
        given = self.store.events(SessionOutcome, session_id=self.session_id, agent=self.agent)
        said = [Outcome(each.success, each.comment, each.author, each.time) for each in given]
        for review in self.reviews:
            for answer in self.store.events(Resolution, action_id=review.action_id):
                said.append(Outcome(answer.correct, answer.comment, ", ".join(answer.reviewers), answer.time))
        return max(reversed(said), key=lambda each: each.time, default=None)

    @property
    def reviews(self) -> list[Review]:
        asked = self.store.events(Review, session_id=self.session_id, agent=self.agent)
        return [review for review in asked if review.reason == SESSION]

    @cached_property
    def task(self) -> object:
        """The user's first words, or else the task that it was given."""
        opening = [self.store.action(step.action_id) for step in self.steps[:_OPENING_STEPS]]
        actions = [action for action in opening if action]
        said = (text_of(action) for action in actions if action.action_type == "user_message")
        given = (action.context.get("task") for action in actions if isinstance(action.context, dict))
        return next(filter(None, said), None) or next(filter(None, given), None)

    @property
    def standing(self) -> dict[str, object]:
        """Under the names of the snapshot's `sessions`."""
        judgement = self.judgement
        return {
            "success": self.outcome and self.outcome.success,
            "status": judgement and judgement.status,
            "findings": judgement and judgement.findings,
            "not_evaluated": judgement and judgement.not_evaluated,
        }

    @property
    def steps_since_judged(self) -> int:
        ids = [step.action_id for step in self.steps]
        last = self.judgement.last_action_id if self.judgement else None
        return len(ids) - 1 - ids.index(last) if last in ids else 0

    def step_of(self, action_id: str) -> SessionStep | None:
        return next((step for step in self.steps if step.action_id == action_id), None)


def stories(store: Store, session_id: str) -> list[Story]:
    """One for each agent that acted under this id, in the order in which they began."""
    steps, found = session_steps(store, session_id), []
    for agent in dict.fromkeys(step.agent for step in steps):
        judgement = standing_judgement(store, agent, session_id)
        whose: Callable[[str], str] = parent_of if judgement else partial(main_session, agent)
        own = [s for s in steps if s.agent == agent and session_id in (s.session_id, whose(s.session_id))]
        if own:
            found.append(Story(store, agent, session_id, own, judgement))
    return found


def set_outcome(home: Home, story: Story, success: bool | None, author: str, comment: str | None) -> None:
    """A person's word, which also answers the review queue's question on this session. None takes it back."""
    comment = Redactor(home.settings.redaction).value(comment)
    for review in story.reviews if success is not None else ():
        if not home.store.events(Resolution, action_id=review.action_id):
            with suppress(reviews.Taken):
                reviews.resolve(home, review.action_id, author, correct=success, comment=comment)
    # The latest stands, and a producer's clock may be ahead of this one.
    time = (
        max(home.clock(), story.outcome.time + timedelta(microseconds=1)) if story.outcome else home.clock()
    )
    said = {"agent": story.agent, "session_id": story.session_id, "author": author, "comment": comment}
    event_id = derived_id(story.session_id, "outcome", story.agent, author, to_micros(time))
    home.append([SessionOutcome(id=event_id, time=time, success=success, **said)])
