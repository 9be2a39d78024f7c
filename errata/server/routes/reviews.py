"""The human queue. Each decision is recorded under the name of the caller's token."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from errata.auditors import reviews
from errata.schemas.errors import BadMessage, describe
from errata.schemas.events.audit import Resolution, Review
from errata.schemas.events.findings import Correction
from errata.server.contract import takes
from errata.server.dependencies import JsonBody, Reader, Reviewer, Served
from errata.server.problems import Refusal

NEEDS_HOME = True

router = APIRouter(prefix="/v1/reviews", tags=["review"])


class Waiting(BaseModel):
    review: Review
    votes: int
    claimed_by: str | None
    claimed_until: datetime | None


class Wanted(BaseModel):
    model_config = ConfigDict(extra="forbid")

    action_id: str | None = Field(None, max_length=512, description="By default, the best that is free.")


class Answer(BaseModel):
    model_config = ConfigDict(extra="forbid")

    action_id: str = Field(min_length=1, max_length=512)
    expected: Any = Field(None, description="The output's wrong fields, with their right values.")
    correct: bool | None = Field(None, description="Whether the agent's original answer was right.")
    veto: bool = False
    comment: str | None = Field(None, max_length=10_000)
    replace: bool = Field(
        False, description="Overrule another reviewer's decision. Without it that is a 409."
    )
    as_typed: bool = Field(False, description="Keep a label that is much like a known one.")


class Outcome(BaseModel):
    resolution: Resolution | None = Field(description="Null while it waits for more reviewers.")
    correction: Correction | None
    votes: int
    quorum: int


@router.get("")
def list_reviews(_: Reader, services: Served) -> list[Waiting]:
    """The open reviews, most valuable first."""
    return [_waiting(item) for item in reviews.open_reviews(services.home)]


@router.post("/claim")
def claim_review(caller: Reviewer, wanted: Wanted, services: Served) -> Waiting | None:
    """Reserve a review, so that nobody else is handed it. Null when none is free."""
    with _unless_taken():
        claimed = reviews.claim(services.home, caller.name, wanted.action_id)
    return _waiting(claimed) if claimed else None


@router.post("/resolve", openapi_extra=takes(Answer.model_json_schema()))
def resolve_review(caller: Reviewer, body: JsonBody, services: Served) -> Outcome:
    """Answer a review, or decide any other action."""
    try:
        answer = Answer.model_validate(services.intake.clean(body))
    except ValidationError as error:
        raise BadMessage(describe(error)) from None
    with _unless_taken():
        ballot = reviews.resolve(services.home, reviewer=caller.name, **dict(answer))
    return Outcome.model_validate(ballot, from_attributes=True)


@contextmanager
def _unless_taken() -> Iterator[None]:
    try:
        yield
    except reviews.Taken as error:
        raise Refusal(409, str(error)) from None


def _waiting(item: reviews.OpenReview) -> Waiting:
    claim = item.claim
    return Waiting(
        review=item.review,
        votes=len(item.votes),
        claimed_by=claim.reviewer if claim else None,
        claimed_until=claim.until if claim else None,
    )
