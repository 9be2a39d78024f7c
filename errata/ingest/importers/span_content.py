"""What a span says of its messages, arguments and tokens, under the names that instrumentations use."""

import ast
import re
from typing import Any

from errata.ingest.importers.spans import Span
from errata.schemas.loose_json import Record, decoded, first, present, record, records, string, text_of
from errata.schemas.usage import usage

_KINDS = {
    **dict.fromkeys(("execute_tool", "tool"), "tool"),
    **dict.fromkeys(("chat", "text_completion", "generate_content", "llm"), "llm_call"),
    **dict.fromkeys(("invoke_agent", "invoke_workflow", "agent"), "agent_run"),
    **dict.fromkeys(("retrieval", "retriever"), "retrieval"),
    **dict.fromkeys(("embeddings", "embedding"), "embedding"),
}
_PLUMBING = ("chain", "prompt", "unknown", "execute_event_loop_cycle")
_VERCEL_KINDS = {
    "toolCall": "tool",
    **dict.fromkeys(("doGenerate", "doStream"), "llm_call"),
    **dict.fromkeys(("generateText", "streamText", "generateObject", "streamObject"), "agent_run"),
    "doEmbed": "embedding",
}
_ARGUMENTS = (
    "ai.toolCall.args",
    "ai.toolCall.input",
    "gen_ai.tool.call.arguments",
    "gcp.vertex.agent.tool_call_args",
    "tool_arguments",
    "traceloop.entity.input",
    "input.value",
)
_RESULT = (
    "gen_ai.tool.call.result",
    "gcp.vertex.agent.tool_response",
    "tool_response",
    "traceloop.entity.output",
    "final_result",
    "output.value",
    "ai.toolCall.result",
    "ai.toolCall.output",
    "ai.response.text",
    "ai.response.object",
    "ai.response.toolCalls",
    "anthropic.tool_result.content",
)
_FLAT_MESSAGE = re.compile(
    r"(?:llm\.(input|output)_messages|gen_ai\.(prompt|completion))\.([0-9]{1,6})\.(?:message\.)?(.+)"
)
_OUTPUT_CALL = re.compile(r"(llm\.output_messages|gen_ai\.completion)\..*(tool_calls|function_call)")
_MAX_LITERAL_CHARS = 20_000


def kind_of(span: Span) -> str:
    names = [span.attributes.get(name) for name in ("gen_ai.operation.name", "openinference.span.kind")]
    kinds = [string(name).lower() for name in names if name]
    if not kinds and (operation := string(span.attributes.get("ai.operationId"))):
        return _VERCEL_KINDS.get(operation.rpartition(".")[2], "")
    if not kinds:  # older OpenLLMetry
        named = string(first(span.attributes, "llm.request.type", "traceloop.span.kind"))
        return _KINDS.get(named, "")
    if known := next((_KINDS[kind] for kind in kinds if kind in _KINDS), None):
        return known
    if kinds[0] in _PLUMBING:
        return "" if span.parent_id else "agent_run"
    return kinds[0]


def arguments_of(span: Span) -> Any:
    """None where content wasn't recorded, which is every instrumentation's right."""
    given = first(span.attributes, *_ARGUMENTS)
    arguments = _literal(
        decoded(given or dict(span.events).get("gen_ai.tool.message", {}).get("content", given))
    )
    if isinstance(arguments, dict) and "args" in arguments and "kwargs" in arguments:  # a Python call
        return arguments if arguments["args"] else arguments["kwargs"]
    return arguments


def result_of(span: Span) -> str | None:
    result = first(span.attributes, *_RESULT)
    if result is None:
        result = dict(span.events).get("gen_ai.choice", {}).get("message")
    inner = record(decoded(result))
    if inner.get("type") == "tool":  # LangChain's whole ToolMessage, whose ids differ in every call
        result = (record(inner, "data") or inner).get("content")
    return None if result is None else text_of(result)


def messages_of(span: Span, side: str) -> list[Record]:
    """The `input` or `output` messages, each with a role and a text."""
    fields = span.attributes.copy()
    for _, attributes in span.events:
        fields = attributes | fields
    messages = [{"role": string(m.get("role")), "content": _parts(m)} for m in _listed(fields, side)]
    messages = messages or _flat_messages(span.attributes, side) or _event_messages(span, side)
    rules = text_of(decoded(fields.get("gen_ai.system_instructions"))) if side == "input" else ""
    if rules and not any(message["role"] == "system" for message in messages):
        return [{"role": "system", "content": rules}, *messages]
    return messages


def _listed(attributes: Record, side: str) -> list[Record]:
    names = (f"gen_ai.{side}.messages", "ai.prompt.messages" if side == "input" else "")
    return records(decoded(first(attributes, *names)))


def prompt_of(span: Span) -> str:
    """The user's words, if they are the last thing that the model was given."""
    if listed := _listed(span.attributes, "input"):
        return _words(listed[-1]) if listed[-1].get("role") == "user" else ""
    last = (messages_of(span, "input") or [{}])[-1]
    return string(last.get("content")) if last.get("role") in ("user", "human") else ""


def reply_of(span: Span) -> str:
    """The model's words, if it asked for no tool with them."""
    if listed := _listed(span.attributes, "output"):
        return _words(listed[-1])
    calls = any(_OUTPUT_CALL.match(name) for name in span.attributes)
    calls |= bool(decoded(span.attributes.get("ai.response.toolCalls")))
    text = text_of(messages_of(span, "output")[-1:] or span.attributes.get("ai.response.text"))
    return "" if calls or '"toolUse"' in text or '"tool_use"' in text else text


def _words(message: Record) -> str:
    parts = records(message.get("parts"))
    if message.get("tool_calls") or any("tool_call" in string(part.get("type")) for part in parts):
        return ""
    return text_of([part for part in parts if part.get("type") == "text"] or message.get("content"))


def usage_of(span: Span) -> Record:
    def count(genai: tuple[str, ...], openinference: str, *vercel: str) -> Any:
        names = [f"gen_ai.usage.{name}" for name in genai] + [f"ai.usage.{name}Tokens" for name in vercel]
        return first(span.attributes, *names, f"llm.token_count.{openinference}")

    cached = ("cache_read.input_tokens", "cache_read_input_tokens", "details.cache_read_tokens")
    return usage(
        count(("input_tokens", "prompt_tokens"), "prompt", "input", "prompt"),
        count(cached, "prompt_details.cache_read", "cachedInput", "inputTokenDetails.cacheRead"),
        count(("output_tokens", "completion_tokens"), "completion", "output", "completion"),
        first(span.attributes, "llm.cost.total", "gen_ai.usage.cost", "operation.cost"),
    )


def _parts(message: Record) -> str:
    parts = records(message.get("parts"))
    return text_of([_without_id(part) for part in parts] if parts else message.get("content"))


def _without_id(part: Record) -> Record:
    """A call's id is random, and would make equal answers look different."""
    return {name: value for name, value in part.items() if name != "id"}


def _flat_messages(attributes: Record, side: str) -> list[Record]:
    messages: dict[int, dict[str, str]] = {}
    for name, value in attributes.items():
        found = _FLAT_MESSAGE.fullmatch(name)
        if found and (found[1] == "input" or found[2] == "prompt") == (side == "input"):
            messages.setdefault(int(found[3]), {})[found[4]] = text_of(value)
    said = ("content", ".text", ".name", ".arguments")
    return [
        {"role": parts.get("role", ""), "content": text_of([v for k, v in parts.items() if k.endswith(said)])}
        for _, parts in sorted(messages.items())
    ]


def _event_messages(span: Span, side: str) -> list[Record]:
    names = ("gen_ai.choice",) if side == "output" else ("gen_ai.user.message", "gen_ai.assistant.message")
    return [
        present({"role": name.split(".")[1], "content": text_of(decoded(first(body, "content", "message")))})
        for name, body in span.events
        if name in names
    ]


def _literal(value: Any) -> Any:
    """LangChain writes a tool's arguments as Python would print them."""
    if isinstance(value, str) and value.startswith("{'") and len(value) < _MAX_LITERAL_CHARS:
        try:
            return ast.literal_eval(value)
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            pass
    return value
