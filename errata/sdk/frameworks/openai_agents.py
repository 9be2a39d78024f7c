"""The OpenAI Agents SDK, through an agent's hooks and its tools' guardrails."""

import asyncio
import weakref
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from typing import TYPE_CHECKING, Any

from agents import (
    Agent,
    AgentHooks,
    FunctionTool,
    ItemHelpers,
    ToolGuardrailFunctionOutput,
    ToolOutputFileContent,
    ToolOutputImage,
    ToolOutputText,
    get_current_trace,
    tool_input_guardrail,
    tool_output_guardrail,
)

from errata.schemas.errors import ErrataError
from errata.schemas.loose_json import decoded, text_of
from errata.schemas.usage import usage
from errata.sdk.frameworks.run import Message, ModelCall, Run, ToolCall, followed_by, refusal, running_call
from errata.sdk.running import Blocked
from errata.sdk.values import as_text

if TYPE_CHECKING:
    from errata.sdk.client import Errata

_MEDIA = (ToolOutputText, ToolOutputImage, ToolOutputFileContent)


@dataclass
class _Progress:
    run: Run
    model_call: ModelCall | None = None


_runs: dict[tuple[int, ToolCall | None], _Progress] = {}
_open: ContextVar[dict[Any, ToolCall]] = ContextVar("errata_open_calls")


def watch(client: "Errata", agent: Any) -> None:
    """Also the agents that it hands off to or uses as tools."""
    if not isinstance(agent, Agent):
        raise ErrataError(f"openai_agents() takes an Agent, not {type(agent).__name__}.")
    if isinstance(agent.hooks, _Hooks):
        return
    agent.hooks = _Hooks(client, agent.hooks)
    _guard_tools(client, agent)


def _guard_tools(client: "Errata", agent: Agent[Any]) -> None:
    tools: list[Any] = [*agent.tools, *agent.mcp_servers]
    for tool in tools:
        if not hasattr(tool, "tool_input_guardrails"):
            message = (
                "The Agents SDK takes no guardrail on the tool %s, so Errata neither gates nor records it."
            )
            client._channel.outbox.complain(message, tool.name)
        elif _ask not in (tool.tool_input_guardrails or ()):
            tool.tool_input_guardrails = [*(tool.tool_input_guardrails or ()), _ask]
            tool.tool_output_guardrails = [*(tool.tool_output_guardrails or ()), _report]
    targets = [ref() if (ref := getattr(each, "_agent_ref", None)) else each for each in agent.handoffs]
    for other in [*targets, *(getattr(tool, "_agent_instance", None) for tool in tools)]:
        if isinstance(other, Agent):
            watch(client, other)


class _Hooks(AgentHooks[Any]):
    """Each goes on to the hook that the agent had."""

    def __init__(self, client: "Errata", own: Any) -> None:
        self._client, self._own = client, own or AgentHooks()

    def progress(self, context: Any) -> _Progress:
        key = _run_key(context)
        if key not in _runs:
            _runs[key] = _Progress(Run(self._client, getattr(get_current_trace(), "group_id", None)))
            weakref.finalize(context.usage, _runs.pop, key, None)  # a run that raises calls no hook
        return _runs[key]

    async def on_start(self, context: Any, agent: Any) -> None:
        await self._own.on_start(context, agent)
        _guard_tools(self._client, agent)  # it may have gained some, or be a clone

    async def on_llm_start(self, context: Any, agent: Any, system_prompt: Any, input_items: Any) -> None:
        await self._own.on_llm_start(context, agent, system_prompt, input_items)
        progress, sent = self.progress(context), [_message(item) for item in input_items]
        if not progress.model_call:
            progress.run.opens_with(sent)
        instructions = [Message("system", system_prompt)] if system_prompt else []
        progress.model_call = progress.run.asks_model(
            instructions + sent, getattr(agent.model, "model", agent.model)
        )

    async def on_llm_end(self, context: Any, agent: Any, response: Any) -> None:
        counts, texts = response.usage, map(ItemHelpers.extract_last_text, response.output)
        used = usage(counts.input_tokens, counts.input_tokens_details.cached_tokens, counts.output_tokens)
        if call := self.progress(context).model_call:
            call.replied("\n".join(filter(None, texts)), used)
        await self._own.on_llm_end(context, agent, response)

    async def on_tool_start(self, context: Any, agent: Any, tool: Any) -> None:
        if isinstance(tool, FunctionTool):
            _notice_failures(tool)
        await self._own.on_tool_start(context, agent, tool)

    async def on_tool_end(self, context: Any, agent: Any, tool: Any, result: Any) -> None:
        await self._own.on_tool_end(context, agent, tool, result)

    async def on_handoff(self, context: Any, agent: Any, source: Any) -> None:
        watch(self._client, agent)
        await self._own.on_handoff(context, agent, source)

    async def on_end(self, context: Any, agent: Any, output: Any) -> None:
        self.progress(context).run.ends(output)
        del _runs[_run_key(context)]
        await self._own.on_end(context, agent, output)


@tool_input_guardrail(name="errata")
async def _ask(data: Any) -> ToolGuardrailFunctionOutput:
    """Each call has a task of its own, whose context the tool and `_report` inherit."""
    hooks, context = data.agent.hooks, data.context
    if not isinstance(hooks, _Hooks) or _running(
        context
    ):  # a tool may also serve an agent that isn't watched
        return ToolGuardrailFunctionOutput.allow()
    call = ToolCall(hooks.progress(context).run, context.tool_name, decoded(context.tool_arguments or "{}"))
    try:
        await call.__aenter__()
    except Blocked as blocked:
        return ToolGuardrailFunctionOutput.reject_content(refusal(blocked))
    _open.set({context: call})
    if task := asyncio.current_task():
        task.add_done_callback(lambda task: _finish(call, context, task))
    return ToolGuardrailFunctionOutput.allow()


@tool_output_guardrail(name="errata")
async def _report(data: Any) -> ToolGuardrailFunctionOutput:
    if not (call := _open.get({}).pop(data.context, None)):
        return ToolGuardrailFunctionOutput.allow()
    result, warning = data.output, call.returned(data.output)
    call.__exit__(None, None, None)
    if isinstance(call.error, Blocked):
        return ToolGuardrailFunctionOutput.reject_content(refusal(call.error))
    if not warning:
        return ToolGuardrailFunctionOutput.allow()
    if any(isinstance(part, _MEDIA) for part in (result if isinstance(result, list) else [result])):
        return ToolGuardrailFunctionOutput.reject_content(followed_by(result, ToolOutputText(text=warning)))
    return ToolGuardrailFunctionOutput.reject_content(followed_by(as_text(result), warning))


def _run_key(context: Any) -> tuple[int, ToolCall | None]:
    """A run's contexts share only its `usage`, which is also that of the runs that its tools start."""
    return id(context.usage), running_call.get()


def _running(context: Any) -> ToolCall | None:
    return _open.get({}).get(context)


def _finish(call: ToolCall, context: Any, task: "asyncio.Task[Any]") -> None:
    """For a call that never reached `_report`."""
    if _open.get({}).pop(context, None):
        error = asyncio.CancelledError() if task.cancelled() else task.exception()
        if not (error or call.error or call.output):
            call.paused()
        call.__exit__(None, None if call.error else error, None)


def _notice_failures(tool: FunctionTool) -> None:
    """The SDK turns a tool's exception into an ordinary result, and has no hook for it."""
    invoker: Any = getattr(tool.on_invoke_tool, "_invoke", tool.on_invoke_tool)  # an MCP tool's is wrapped
    invoke: Any = getattr(invoker, "_invoke_tool_impl", None)
    if invoke is None or hasattr(invoke, "errata_notices"):
        return

    @wraps(invoke)
    async def noticing(context: Any, arguments: str) -> Any:
        call = _running(context)
        try:
            result = await invoke(context, arguments)
        except BaseException as error:
            if call:
                call.error = error
            raise
        if call:
            call.returned(result)
        return result

    noticing.errata_notices = True  # type: ignore[attr-defined]
    invoker._invoke_tool_impl = noticing


def _message(item: Any) -> Message:
    role = item.get("role") or ("tool" if "output" in item else "assistant")
    return Message(
        "system" if role == "developer" else role, text_of(item.get("content", item.get("output")))
    )
