"""Coding agents' hooks."""

from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Query, Response
from starlette.concurrency import run_in_threadpool

from errata.auditors.learning.briefing import brief
from errata.hooks import answers
from errata.hooks.agents import ADAPTERS
from errata.hooks.answering import answer_hook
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
    return await _answer("claude-code", event, caller, services, ask)


@router.post("/hooks/codex", openapi_extra=takes(_EVENT))
async def codex_hook(caller: Producer, event: JsonBody, services: Served) -> Response:
    """The same for Codex."""
    return await _answer("codex", event, caller, services)


@router.post("/hooks/gemini-cli", openapi_extra=takes(_EVENT))
async def gemini_cli_hook(caller: Producer, event: JsonBody, services: Served) -> Response:
    """The same for Gemini CLI."""
    return await _answer("gemini-cli", event, caller, services)


async def _answer(agent: str, body: Any, caller: Producer, services: Served, ask: bool = False) -> Response:
    if not isinstance(body, dict) or not isinstance(body.get("hook_event_name"), str):
        raise BadMessage("A hook's event is a JSON object with a hook_event_name.")
    event, home = ADAPTERS[agent].read(body), services.home
    reviewer = caller.name if "review" in caller.rights else None
    answer = await services.at_the_gate(answer_hook, agent, event, services.to_log, home, ask, reviewer)
    if event["hook_event_name"] == "UserPromptSubmit" and services.is_home and "read" in caller.rights:
        briefing = await run_in_threadpool(brief, home, str(event.get("prompt") or ""), agent)
        answer = answers.context("UserPromptSubmit", briefing.text)
    if event["hook_event_name"] == "Stop" and isinstance(session_id := event.get("session_id"), str):
        # A stop that follows a hook's refusal is marked, and the agent goes back only once.
        decision = await services.check_stop(
            agent, session_id, may_send_back=not event.get("stop_hook_active")
        )
        answer = {} if decision.allowed else answers.send_back(decision.guidance or "")
    return Response(orjson.dumps(ADAPTERS[agent].write(answer, event)), media_type="application/json")
