"""Actions and feedback, in batches."""

from typing import Any

from fastapi import APIRouter, Response
from pydantic import BaseModel

from errata.server.contract import ACTION, END, FEEDBACK, OUTCOME, one_or_many, takes
from errata.server.dependencies import Batch, Producer, Served
from errata.server.problems import Refusal
from errata.server.services import Services


class Result(BaseModel):
    action_id: str | None
    error: str | None


class Results(BaseModel):
    """One result for each item, in order. An item with an `error` was set aside as a dead letter."""

    accepted: int
    rejected: int
    results: list[Result]


router = APIRouter(
    prefix="/v1",
    tags=["produce"],
    responses={422: {"model": Results, "description": "Every item was rejected."}},
)


@router.post("/actions", openapi_extra=takes(one_or_many({"anyOf": [ACTION, FEEDBACK, OUTCOME, END]})))
async def record_actions(caller: Producer, body: Batch, services: Served, response: Response) -> Results:
    """Append actions. The answer comes once the log has them, and sending an id again adds nothing."""
    return await _store(services, _items(body, services), caller.name, response)


@router.post("/feedback", openapi_extra=takes(one_or_many(FEEDBACK)))
async def record_feedback(caller: Producer, body: Batch, services: Served, response: Response) -> Results:
    """Append users' word on actions, which need not have arrived yet."""
    return await _store(services, list(map(_as_feedback, _items(body, services))), caller.name, response)


def _as_feedback(row: Any) -> Any:
    """Here an `action_id` can only name what the feedback is on."""
    if not isinstance(row, dict) or row.get("feedback_on"):
        return row
    rest = {name: value for name, value in row.items() if name != "action_id"}
    return rest | {"feedback_on": "" if "action_type" in row else row.get("action_id") or ""}


def _items(body: Any, services: Services) -> list[Any]:
    if isinstance(body, dict) and "action_type" not in body and isinstance(body.get("actions"), list):
        body = body["actions"]
    items = body if isinstance(body, list) else [body]
    if len(items) > (limit := services.home.settings.server.batch_items):
        raise Refusal(413, f"The batch has {len(items):,} items, and server.batch_items is {limit:,}.")
    return items


async def _store(services: Services, rows: list[Any], caller: str, response: Response) -> Results:
    receipts = await services.store(rows, f"http:{caller}")
    results = [Result(action_id=receipt.action_id, error=receipt.error) for receipt in receipts]
    rejected = sum(result.error is not None for result in results)
    if results and rejected == len(results):
        response.status_code = 422
    return Results(accepted=len(results) - rejected, rejected=rejected, results=results)
