"""What a person can tell the gate. Each order is recorded under the name of the caller's token."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from errata.gate import orders
from errata.schemas.events.gate import Halt, Waiver
from errata.server.dependencies import Reader, Reviewer, Served
from errata.server.problems import Refusal

NEEDS_HOME = True
SPOOL_WAIT_S = 5

Name = Annotated[str, Field(min_length=1, max_length=512)]

router = APIRouter(prefix="/v1", tags=["review"])


class Order(BaseModel):
    model_config = ConfigDict(extra="forbid")


class HaltOrder(Order):
    agent: Name
    session_id: Name | None = Field(None, description="By default, all of the agent's sessions.")
    minutes: float | None = Field(
        None, gt=0, le=orders.MAX_HALT_MINUTES, description="By default, until a person resumes it."
    )
    reason: str = Field("a person stopped it", max_length=1_000, description="What the agent is told.")


class ResumeOrder(Order):
    name: Name = Field(description="A halt's id, an agent or a session.")
    session_id: Name | None = Field(None, description="Of an agent's halts, only those of this session.")


class RevokeOrder(Order):
    action_id: Name


class AllowOrder(RevokeOrder):
    always: bool = Field(False, description="Waive this mistake for this agent from now on.")


class Allowed(BaseModel):
    waiver: Waiver
    resumed: list[Halt]


@router.get("/halts")
def list_halts(_: Reader, services: Served) -> list[Halt]:
    """The halts and emergency stops that stand."""
    with _caught_up(services):
        return orders.standing_halts(services.home)


@router.post("/halts")
def halt(caller: Reviewer, order: HaltOrder, services: Served) -> Halt:
    """Halt an agent, or one of its sessions, at every gate."""
    order.reason = services.intake.redactor.text(order.reason)
    return orders.halt(services.home, author=caller.name, **dict(order))


@router.post("/resume")
def resume(caller: Reviewer, order: ResumeOrder, services: Served) -> list[Halt]:
    """End halts, and list those that were ended."""
    with _caught_up(services):
        return orders.resume(services.home, author=caller.name, **dict(order))


@router.post("/allow")
def allow(caller: Reviewer, order: AllowOrder, services: Served) -> Allowed:
    """Let a wrongly blocked action through, end the halt that it caused, and count a false positive."""
    with _caught_up(services):
        waiver, resumed = orders.allow(services.home, author=caller.name, **dict(order))
    return Allowed(waiver=waiver, resumed=resumed)


@router.post("/allow/revoke")
def revoke(caller: Reviewer, order: RevokeOrder, services: Served) -> list[Waiver]:
    """Withdraw the waivers made for an action, and list them."""
    with _caught_up(services):
        return orders.revoke(services.home, order.action_id, author=caller.name)


@contextmanager
def _caught_up(services: Served) -> Iterator[None]:
    """The gate answers before the log has its events, and an order may follow at once."""
    if not services.outbox.flush(SPOOL_WAIT_S):
        raise Refusal(503, "The gate's latest decisions have not reached the log yet.")
    try:
        yield
    except orders.NothingToActOn as error:
        raise Refusal(404, str(error)) from None
