"""Claude Code's hooks."""

from typing import Annotated

import orjson
from fastapi import APIRouter, Query, Response
from starlette.concurrency import run_in_threadpool

from errata.auditors.learning.briefing import brief
from errata.hooks import answers
from errata.hooks.claude_code import answer_hook
from errata.ingest.importers.claude_code_hooks import AGENT
from errata.schemas.errors import BadMessage
from errata.server.contract import takes
from errata.server.dependencies import JsonBody, Producer, Served

_EVENT = {
    "type": "object",
    "required": ["hook_event_name"],
    "properties": {
        "hook_event_name": {"type": "string", "examples": ["PreToolUse", "PostToolUse", "UserPromptSubmit"]},
        "tool_input": {},
        "tool_response": {},
    }
    | {name: {"type": "string"} for name in ("session_id", "cwd", "tool_name", "tool_use_id", "prompt")},
}

router = APIRouter(prefix="/v1", tags=["produce"])


@router.post("/hooks/claude-code", openapi_extra=takes(_EVENT))
async def claude_code_hook(
    caller: Producer,
    event: JsonBody,
    services: Served,
    ask: Annotated[bool, Query(description="Ask the person at the keyboard, in place of a block.")] = False,
) -> Response:
    """Gate and record one hook event, and answer as Claude Code expects. Events are spooled."""
    if not isinstance(event, dict) or not isinstance(event.get("hook_event_name"), str):
        raise BadMessage("A hook's event is a JSON object with a hook_event_name.")
    reviewer = caller.name if "review" in caller.rights else None
    answer = await services.at_the_gate(answer_hook, event, services.to_log, services.home, ask, reviewer)
    if event["hook_event_name"] == "UserPromptSubmit" and services.is_home and "read" in caller.rights:
        briefing = await run_in_threadpool(brief, services.home, str(event.get("prompt") or ""), AGENT)
        answer = answers.context("UserPromptSubmit", briefing.text)
    if event["hook_event_name"] == "Stop" and isinstance(session_id := event.get("session_id"), str):
        # Claude Code marks a stop that follows a hook's refusal, and the agent goes back only once.
        decision = await services.check_stop(
            AGENT, session_id, may_send_back=not event.get("stop_hook_active")
        )
        answer = {} if decision.allowed else answers.send_back(decision.guidance or "")
    return Response(orjson.dumps(answer), media_type="application/json")
