"""What the formats made of chat messages share."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

from errata.ingest.importers.calls import Call, exit_failure, failure
from errata.ingest.importers.transcript import HELD_ACTIONS, Transcript
from errata.schemas.loose_json import Record, decoded, first, record, records, string, text_of
from errata.schemas.usage import provider_usage

_LISTS = ("messages", "traj", "conversation", "input")
_ERROR = re.compile(r"\s*(error\b|traceback \(most recent|\{\s*\"error\"\s*:\s*[\"{])", re.IGNORECASE)
_HOSTED = ("server_tool_use", "mcp_tool_use")


def is_message(item: Record) -> bool:
    return "role" in item or string(item.get("type")).endswith(("_call", "_call_output", "reasoning"))


def messages_in(item: Record) -> list[Record]:
    """Those of a conversation, a request or a reply; a message is its own."""
    if is_message(item):
        return [item]
    request = record(first(item, "request", "body", "params")) or item
    reply = record(item, "response", "body") or record(item, "response") or item
    answer = [record(choice, "message") for choice in records(reply.get("choices"))[:1]]
    answer = answer or records(reply.get("output")) or [reply]
    answer[-1] = {"usage": reply.get("usage"), "model": reply.get("model")} | answer[-1]
    return [message for message in records(first(request, *_LISTS)) + answer if is_message(message)]


def holds_known_messages(item: Record) -> bool:
    """Not so where a message has its words under another name than `content`."""
    messages = messages_in(item)
    return bool(messages) and not any(message.keys() & {"parts", "message"} for message in messages)


def has_known_blocks(message: Record) -> bool:
    """A block of a new type matters if it has a call's arguments."""
    calls = (block for block in records(message.get("content")) if block.keys() & {"input", "arguments"})
    return all(block.get("type") in ("tool_use", *_HOSTED) for block in calls)


def conversations(items: Iterable[Record]) -> Iterator[tuple[Record, Iterable[Record]]]:
    """What is said about each, and its messages. An item is a whole one, or a run of messages is."""
    for loose, group in groupby(items, is_message):
        if loose:
            yield {}, group
        else:
            yield from ((item, messages_in(item)) for item in group)


def read_conversations(
    items: Iterable[Record], read_message: Callable[[Transcript, Record], None]
) -> Iterator[Record]:
    for about, messages in conversations(items):
        log = Transcript(string(about.get("agent")) or "assistant", string(about.get("session_id")))
        log.model, log.time = string(about.get("model")), first(about, "timestamp", "created")
        for message in messages:
            log.model = string(message.get("model")) or log.model
            log.time = message.get("timestamp", log.time)
            read_message(log, message)
            log.spent(provider_usage(message.get("usage")))
            yield from log.rows(keep=HELD_ACTIONS)
        yield from log.rows()


def read_content(log: Transcript, message: Record, *, line_id: str = "", by_person: bool = True) -> None:
    """A message's content: a string, or Anthropic's blocks. `line_id` comes with ids that can be trusted."""
    content, role = message.get("content"), message.get("role")
    blocks = records(content) if isinstance(content, list) else [{"type": "text", "text": text_of(content)}]
    words = text_of([block for block in blocks if isinstance(block.get("text"), str)])
    for block in blocks:
        log.thought(string(block.get("thinking")))
    if role == "assistant":
        log.said(words, line_id)
    elif role == "user":
        log.told(words, by_person=by_person and not _has_results(blocks))
    for block in blocks:
        kind, name, arguments = block.get("type"), string(block.get("name")), block.get("input")
        if kind == "tool_use":
            log.called(string(block.get("id")), name, arguments, trust_id=bool(line_id))
        elif kind in _HOSTED:
            _hosted(log, name, arguments)
        elif kind == "tool_result" and (call := log.answered(string(block.get("tool_use_id")))):
            text = text_of(block.get("content"))
            call.finish(text, error=failure(text) if block.get("is_error") else None)


def _has_results(blocks: list[Record]) -> bool:
    """Words that travel with a tool's result are the harness's."""
    return any(block.get("type") == "tool_result" for block in blocks)


def read_response_item(log: Transcript, item: Record, *, trust_id: bool = False) -> None:
    """A call or a thought of OpenAI's Responses API."""
    kind, call_id = string(item.get("type")), string(first(item, "call_id", "id"))
    if kind == "reasoning":
        log.thought(text_of(first(item, "summary", "content")))
    elif kind in ("function_call", "custom_tool_call"):
        log.called(call_id, string(item.get("name")), first(item, "arguments", "input"), trust_id=trust_id)
    elif kind in ("local_shell_call", "shell_call"):
        log.called(call_id, kind.removesuffix("_call"), item.get("action"), trust_id=trust_id)
    elif kind.endswith("_call"):
        arguments = first(item, "action", "arguments", "queries", "code")
        _hosted(log, kind.removesuffix("_call"), arguments)


def _hosted(log: Transcript, name: str, arguments: object) -> None:
    """A tool that the model's provider ran."""
    log.acted([("hosted_tool", {"name": name, "arguments": arguments})]).finish(None)


def finish_by_appearance(call: Call, text: str) -> None:
    """For formats with no error flag, whose tools often answer with an object that tells."""
    result = record(decoded(text))
    error = apparent_failure(text)
    if "exit_code" in result and isinstance(result.get("output"), str):
        text = result["output"]
        error = exit_failure(result["exit_code"], text)
    said = result.get("error")
    call.finish(text, error=error or (failure(text_of(said)) if said else None))


def apparent_failure(text: str) -> str | None:
    """For formats with no error flag: a result that opens by calling itself an error is one."""
    return failure(text) if _ERROR.match(text) else None
