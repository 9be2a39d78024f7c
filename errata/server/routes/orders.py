"""What a person can tell the gate. Each order is recorded under the name of the caller's token."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from errata.gate import orders, waivers
from errata.gate.control import Control
from errata.schemas.events.gate import Halt, Rating, Waiver
from errata.schemas.events.lessons import Sensitivity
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
    always: bool = Field(
        False, description="Waive these rules on these targets, for this agent, from now on."
    )


class RatingOrder(RevokeOrder):
    right: bool = Field(description="False is a false positive.")
    rule: Name | None = Field(None, description="By default, every rule that fired on the action.")


class RestoreOrder(Order):
    rule: Name


class Halted(Halt):
    warning: str | None = Field(None, description="Given only if nothing has acted under that name yet.")


class Coverage(BaseModel):
    agent: str
    covers: list[str] = Field(description="What is let through, in words.")


class Standing(Coverage):
    waiver: Waiver
    broad: bool = Field(description="It names no target. Allow its action `always` again to narrow it.")


class Allowed(BaseModel):
    waiver: Waiver
    resumed: list[Halt]
    covers: list[str]
    repeat: bool = Field(description="The waiver had been given before, and no pass was added.")
    still_halted: list[Halt] = Field(description="Other halts, which still stop the action.")


@router.get("/halts")
def list_halts(_: Reader, services: Served) -> list[Halt]:
    """The halts and emergency stops that stand."""
    with _caught_up(services):
        return orders.standing_halts(services.home)


@router.post("/halts", response_model_exclude_unset=True)
def halt(caller: Reviewer, order: HaltOrder, services: Served) -> Halted:
    """Halt an agent, or one of its sessions, at every gate."""
    order.reason = services.intake.redactor.text(order.reason)
    halted = orders.halt(services.home, author=caller.name, **dict(order))
    services.outbox.flush(SPOOL_WAIT_S)  # its first action may be on its way
    services.home.sync()
    warning = orders.unseen_warning(services.home, halted)
    return Halted(**dict(halted), **{"warning": warning} if warning else {})


@router.post("/resume")
def resume(caller: Reviewer, order: ResumeOrder, services: Served) -> list[Halt]:
    """End halts, and list those that were ended. Others may still stand."""
    with _caught_up(services):
        return orders.resume(services.home, author=caller.name, **dict(order))


@router.get("/allow")
def preview_allow(_: Reader, action_id: Annotated[str, Query(max_length=512)], services: Served) -> Coverage:
    """What allowing an action `always` would cover. Nothing is changed."""
    with _caught_up(services):
        stop = orders.stop_to_allow(services.home, action_id)
    return Coverage(agent=stop.agent, covers=waivers.preview(stop))


@router.post("/allow")
def allow(caller: Reviewer, order: AllowOrder, services: Served) -> Allowed:
    """Let a blocked action through, and end the halt that it caused. Its findings are not called wrong."""
    with _caught_up(services):
        given = orders.allow(services.home, author=caller.name, **dict(order))
    return Allowed(
        waiver=given.waiver,
        resumed=given.resumed,
        covers=waivers.coverage(given.waiver),
        repeat=given.is_repeat,
        still_halted=given.still_halted,
    )


@router.post("/allow/revoke")
def revoke(caller: Reviewer, order: RevokeOrder, services: Served) -> list[Waiver]:
    """Withdraw the waivers made for an action, and list them."""
    with _caught_up(services):
        return orders.revoke(services.home, order.action_id, author=caller.name)


@router.get("/waivers")
def list_waivers(_: Reader, services: Served) -> list[Standing]:
    """The waivers that stand."""
    with _caught_up(services):
        standing = Control.of(services.home).waivers.values()
    return [Standing(agent=w.agent, covers=waivers.coverage(w), waiver=w, broad=w.is_broad) for w in standing]


@router.post("/ratings")
def rate(caller: Reviewer, order: RatingOrder, services: Served) -> list[Rating]:
    """Say that the findings on an action were right, or wrong. This allows nothing."""
    with _caught_up(services):
        return orders.rate(services.home, author=caller.name, **dict(order))


@router.get("/rules/eased")
def list_eased(_: Reader, services: Served) -> list[Sensitivity]:
    """The rules that Errata has eased for their false positives."""
    return list(orders.eased_rules(services.home).values())


@router.post("/rules/restore")
def restore(caller: Reviewer, order: RestoreOrder, services: Served) -> Sensitivity:
    """Undo the easing of a rule, for good."""
    with _caught_up(services):
        return orders.restore(services.home, order.rule, author=caller.name)


@contextmanager
def _caught_up(services: Served) -> Iterator[None]:
    """The gate answers before the log has its events, and an order may follow at once."""
    if not services.outbox.flush(SPOOL_WAIT_S):
        raise Refusal(503, "The gate's latest decisions have not reached the log yet.")
    try:
        yield
    except orders.NothingToActOn as error:
        raise Refusal(404, str(error)) from None
