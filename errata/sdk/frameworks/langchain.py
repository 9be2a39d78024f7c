"""LangChain's agents and LangGraph's graphs, through a callback handler and `wrap_tool_call`."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage, convert_to_messages
from langchain_core.runnables.config import merge_configs
from langgraph.errors import GraphBubbleUp, GraphInterrupt
from langgraph.prebuilt import ToolNode
from langgraph.pregel import Pregel
from langgraph.types import Command

from errata.schemas.errors import ErrataError
from errata.schemas.loose_json import record, text_of
from errata.schemas.marks import RECORDED
from errata.schemas.usage import usage
from errata.sdk.frameworks.run import Message, ModelCall, Run, ToolCall, followed_by, refusal, running_call
from errata.sdk.running import Blocked

if TYPE_CHECKING:
    from errata.sdk.client import Errata

_ROLES = {"human": "user", "ai": "assistant", "AIMessageChunk": "assistant"}


def watch(client: "Errata", graph: Any) -> None:
    if not isinstance(graph, Pregel):
        raise ErrataError(
            f"langchain() takes what create_agent() or compile() returns, not {type(graph).__name__}."
        )
    recorder = Recorder(client)
    graphs = [graph, *(inner for _, inner in graph.get_subgraphs(recurse=True) if isinstance(inner, Pregel))]
    nodes = [found for each in graphs for node in each.nodes.values() if (found := _tool_node(node))]
    if not nodes:
        client._channel.outbox.complain(
            "The graph %s has no ToolNode, so Errata gates none of its tools. Give each @track(gate=True).",
            graph.name,
        )
    for node in nodes:
        _gate_tools_of(node)
    if recorder not in _handlers(graph.config or {}):
        graph.config = merge_configs(graph.config, {"callbacks": [recorder], "metadata": {RECORDED: True}})


class Recorder(BaseCallbackHandler):
    run_inline = True  # in the run's own context, which holds the session

    def __init__(self, client: "Errata") -> None:
        self._client = client
        self.runs: dict[UUID | None, Run] = {}
        """By each chain that is under way. A tool is no chain, so what it starts is a run of its own."""
        self._roots: set[UUID] = set()
        self._model_calls: dict[UUID, ModelCall] = {}

    def __eq__(self, other: object) -> bool:
        """LangChain keeps one of equal handlers, so a graph inside another is recorded once."""
        return isinstance(other, Recorder) and other._client is self._client

    def __hash__(self) -> int:
        return id(self._client)

    def on_chain_start(self, serialized: Any, inputs: Any, *, run_id: UUID, **details: Any) -> None:
        if run := self.runs.get(details.get("parent_run_id")):
            self.runs[run_id] = run
            return
        run = self.runs[run_id] = Run(self._client, record(details, "metadata").get("thread_id"))
        self._roots.add(run_id)
        run.opens_with(_messages(_conversation(inputs)))

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **_: Any) -> None:
        run = self.runs.pop(run_id, None)
        if run and run_id in self._roots:
            self._roots.remove(run_id)
            run.ends(_answer(outputs))

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        self.on_chain_end(None, run_id=run_id)

    def on_chat_model_start(self, serialized: Any, messages: Any, *, run_id: UUID, **details: Any) -> None:
        caller = running_call.get()
        if run := self.runs.get(details.get("parent_run_id"), caller.run if caller else None):
            model = record(details, "metadata").get("ls_model_name")
            self._model_calls[run_id] = run.asks_model(_messages(messages[0]), model)

    def on_llm_end(self, response: Any, *, run_id: UUID, **_: Any) -> None:
        if call := self._model_calls.pop(run_id, None):
            reply = response.generations[0][0].message
            counts = reply.usage_metadata or {}
            cached = record(counts, "input_token_details").get("cache_read")
            used = usage(counts.get("input_tokens"), cached, counts.get("output_tokens"))
            call.replied(str(reply.text), used, reply.response_metadata.get("model_name"))

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        if call := self._model_calls.pop(run_id, None):
            call.failed(error)


def _tool_node(node: Any) -> ToolNode | None:
    """Under whatever `with_fallbacks`, `with_retry` or `with_config` put around it."""
    while node is not None and not isinstance(node, ToolNode):
        node = getattr(node, "runnable", None) or getattr(node, "bound", None)
    return node


def _gate_tools_of(node: ToolNode) -> None:
    """Inside the node's own wrappers, so the gate sees each retry, and the arguments as they will run."""
    if getattr(node, "errata_gates", False):
        return
    node.errata_gates = True  # type: ignore[attr-defined]
    wrap: Any = node._wrap_tool_call
    awrap: Any = node._awrap_tool_call
    node._wrap_tool_call = (lambda asked, run: wrap(asked, partial(_gated, execute=run))) if wrap else _gated
    if awrap:
        node._awrap_tool_call = lambda asked, run: awrap(asked, partial(_agated, execute=run))
    elif not wrap:  # with only a synchronous wrapper, the node uses that one
        node._awrap_tool_call = _agated


def _gated(request: Any, execute: Any) -> Any:
    if not (call := _call(request)):
        return execute(request)
    try:
        with call:
            return _returned(call, request, execute(request))
    except Blocked as blocked:
        return _refused(request, blocked)


async def _agated(request: Any, execute: Any) -> Any:
    if not (call := _call(request)):
        return await execute(request)
    try:
        async with call:
            return _returned(call, request, await execute(request))
    except Blocked as blocked:
        return _refused(request, blocked)


def _call(request: Any) -> ToolCall | None:
    """None where the node also serves a graph that isn't watched."""
    config, asked = request.runtime.config, request.tool_call
    for handler in reversed(_handlers(config)):
        if isinstance(handler, Recorder):
            run = handler.runs[config["callbacks"].parent_run_id]
            return ToolCall(
                run, asked["name"], asked["args"], pauses=(GraphInterrupt,), hand_overs=(GraphBubbleUp,)
            )
    return None


def _returned(call: ToolCall, request: Any, result: Any) -> Any:
    """A tool may give its message inside a command, or inside one of several."""
    parts = result if isinstance(result, list) else [result]
    given = [
        m for part in parts for m in (_conversation(part.update) if isinstance(part, Command) else [part])
    ]
    for message in given:
        if isinstance(message, ToolMessage) and message.tool_call_id == request.tool_call["id"]:
            text = text_of(message.content)
            call.error = (text or "failed") if message.status == "error" else None
            if warning := call.returned(text):
                block = warning if isinstance(message.content, str) else {"type": "text", "text": warning}
                message.content = followed_by(message.content, block)
    return result


def _refused(request: Any, blocked: Blocked) -> ToolMessage:
    asked = request.tool_call
    return ToolMessage(refusal(blocked), name=asked["name"], tool_call_id=asked["id"], status="error")


def _handlers(config: Any) -> list[Any]:
    callbacks = config.get("callbacks") or []
    return list(getattr(callbacks, "handlers", callbacks))


def _conversation(state: Any) -> list[BaseMessage]:
    """Those under `messages`, in any of the spellings that LangGraph takes."""
    given = state.get("messages") if isinstance(state, dict) else getattr(state, "messages", None)
    try:
        return convert_to_messages(given if isinstance(given, list) else [given] if given else [])
    except (ValueError, NotImplementedError):  # a state of the program's own, with a field of that name
        return []


def _messages(messages: Sequence[BaseMessage]) -> list[Message]:
    return [Message(_ROLES.get(message.type, message.type), text_of(message.content)) for message in messages]


def _answer(state: Any) -> Any:
    last = next(reversed(_conversation(state)), None)
    if isinstance(last, AIMessage):
        return None if last.tool_calls else str(last.text)
    return record(state).get("structured_response")
