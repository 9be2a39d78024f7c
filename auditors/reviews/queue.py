"""The open reviews, and who is working on which."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from errata.schemas.errors import BadMessage
from errata.schemas.events.audit import (
    PRIORITY_ORDER,
    Resolution,
    Review,
    ReviewClaim,
    ReviewVote,
    Unresolved,
)
from errata.schemas.events.base import Event, derived_id
from errata.streams.home import Home

LOCK = "review"


class Taken(BadMessage):
    """Another reviewer holds the claim."""


@dataclass(frozen=True)
class OpenReview:
    review: Review
    claim: ReviewClaim | None
    votes: Sequence[ReviewVote]

    def row(self) -> dict[str, Any]:
        return {
            **self.review.model_dump(exclude={"id", "time", "origin", "cause", "made_by"}),
            "queued_at": self.review.time,
            "votes": len(self.votes),
            "claimed_by": self.claim.reviewer if self.claim else None,
            "claimed_until": self.claim.until if self.claim else None,
        }


class ReviewState:
    """What reviewers have done about one action."""

    def __init__(self, home: Home, action_id: str) -> None:
        kinds = (Review, ReviewClaim, ReviewVote, Resolution)
        self._events: list[Event] = home.store.events(*kinds, action_id=action_id)
        self._action_id = action_id
        self.review: Review | None = None
        self.resolution: Resolution | None = None
        self.votes: dict[str, ReviewVote] = {}
        """Those since the last resolution, by reviewer."""
        claim = None
        for event in self._events:
            match event:
                case Review():
                    self.review = event
                case ReviewClaim():
                    claim = event
                case ReviewVote():
                    self.votes[event.reviewer], claim = event, None
                case Resolution():
                    self.resolution, self.votes, claim = event, {}, None
        self.claim = claim if claim and claim.until > home.clock() else None

    def next_id(self, what: str) -> str:
        return derived_id(self._events[-1].id if self._events else self._action_id, what)

    def check_free_for(self, reviewer: str) -> None:
        if self.claim and self.claim.reviewer != reviewer:
            holder, until = self.claim.reviewer, f"{self.claim.until:%H:%M %Z}"
            raise Taken(f"{holder} has claimed {self.claim.action_id} until {until}. Take another review.")


def open_reviews(home: Home) -> list[OpenReview]:
    """Most valuable first."""
    home.sync()
    found = []
    for review in home.store.events(Review):
        state = ReviewState(home, review.action_id)
        if state.resolution is None:
            found.append(OpenReview(review, state.claim, list(state.votes.values())))
    return sorted(found, key=lambda item: _rank(item.review))


def unresolved(home: Home) -> list[Unresolved]:
    """The cases that didn't fit in their day's budget and that nobody has decided, most valuable first."""
    home.sync()
    taken_up: list[Review | Resolution] = home.store.events(Review, Resolution)
    action_ids = {event.action_id for event in taken_up}
    return sorted((c for c in home.store.events(Unresolved) if c.action_id not in action_ids), key=_rank)


def claim(home: Home, reviewer: str, action_id: str | None = None) -> OpenReview | None:
    """Reserve a review: the one named, else the one they hold, else the best that they haven't answered."""
    with home.lock(LOCK):
        waiting = open_reviews(home)
        if action_id is None:
            free = [
                item
                for item in waiting
                if (item.claim is None or item.claim.reviewer == reviewer)
                and all(vote.reviewer != reviewer for vote in item.votes)
            ]
            chosen = max(free, key=lambda item: item.claim is not None, default=None)
            if chosen is None:
                return None
        elif not (chosen := next((item for item in waiting if item.review.action_id == action_id), None)):
            raise BadMessage(f"{action_id} has no open review. See `errata review list`.")
        until = home.clock() + timedelta(minutes=home.settings.audit.reviews.claim_minutes)
        return OpenReview(chosen.review, _hold(home, reviewer, chosen.review.action_id, until), chosen.votes)


def release(home: Home, reviewer: str, action_id: str) -> None:
    """Give a claimed review back unanswered."""
    with home.lock(LOCK):
        home.sync()
        if ReviewState(home, action_id).claim:
            _hold(home, reviewer, action_id, home.clock())


def _hold(home: Home, reviewer: str, action_id: str, until: datetime) -> ReviewClaim:
    state = ReviewState(home, action_id)
    state.check_free_for(reviewer)
    id_ = state.next_id("claim")
    held = ReviewClaim(id=id_, time=home.clock(), action_id=action_id, reviewer=reviewer, until=until)
    home.append([held])
    return held


def _rank(case: Review | Unresolved) -> tuple[Any, ...]:
    return PRIORITY_ORDER[case.priority], -case.value, case.day, case.action_id
