"""Requests, replies and lists of messages of OpenAI's Chat Completions and Responses APIs."""

from collections.abc import Iterable, Iterator

from errata.ingest.importers.chat import (
    finish_by_appearance,
    holds_known_messages,
    messages_in,
    read_content,
    read_conversations,
    read_response_item,
)
from errata.ingest.importers.tagged_calls import has_tags, read_tagged
from errata.ingest.importers.transcript import Transcript
from errata.schemas.loose_json import Record, first, record, records, string, text_of

RANK = 1


def recognises(item: Record) -> bool:
    return any(message.get("role") == "assistant" or "call_id" in message for message in messages_in(item))


def understands(item: Record) -> bool:
    return holds_known_messages(item)


def read(items: Iterable[Record]) -> Iterator[Record]:
    return read_conversations(items, _read_message)


def _read_message(log: Transcript, message: Record) -> None:
    if has_tags(message):
        read_tagged(log, string(message["role"]), text_of(message["content"]))
    elif message.get("role") in ("tool", "function") or string(message.get("type")).endswith("_output"):
        if call := log.answered(string(first(message, "tool_call_id", "call_id"))):
            finish_by_appearance(call, text_of(first(message, "content", "output")))
    elif "role" not in message:
        read_response_item(log, message)
    else:
        log.thought(string(first(message, "reasoning_content", "reasoning")))
        read_content(log, message)
        for request in records(message.get("tool_calls")) or records([message.get("function_call")]):
            function = record(first(request, "function", "custom")) or request
            arguments = first(function, "arguments", "input", "args")
            log.called(string(request.get("id")), string(function.get("name")), arguments)
