"""Forgetting a user or a session. The id travels in the body, since proxies log addresses."""

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from errata.forgetting import erasing
from errata.forgetting.receipt import Receipt
from errata.forgetting.subject import Subject
from errata.server.dependencies import Forgetter, Served
from errata.server.problems import Refusal
from errata.server.services import Services

NEEDS_HOME = True
SPOOL_WAIT_S = 5

router = APIRouter(prefix="/v1", tags=["forget"])


class ForgetOrder(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    user_id: str | None = Field(None, description="In its exact letter case.")
    session_id: str | None = Field(None, description="Instead of a user. Its subagents go with it.")
    agent: str | None = Field(None, description="With a session, only this agent's.")
    confirm: bool = Field(False, description="Without it nothing changes, and the answer says what would go.")


@router.post("/forget")
def forget(caller: Forgetter, order: ForgetOrder, services: Served) -> Receipt:
    """Remove a user or a session, for good. On a large log the answer can take minutes."""
    subject = Subject.of(user=order.user_id, session=order.session_id, agent=order.agent)
    return receipt_for(services, subject, author=caller.name, confirm=order.confirm)


def receipt_for(services: Services, subject: Subject, *, author: str, confirm: bool) -> Receipt:
    services.outbox.flush(SPOOL_WAIT_S)  # the gate answers before the log has its events
    try:
        if confirm:
            return erasing.forget(services.home, subject, author=author)
        return erasing.preview(services.home, subject)
    except erasing.Unknown as error:
        raise Refusal(404, str(error)) from None
