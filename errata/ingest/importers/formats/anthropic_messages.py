"""Requests, replies and lists of messages of Anthropic's Messages API."""

from collections.abc import Iterable, Iterator

from errata.ingest.importers.chat import holds_known_messages, messages_in, read_content, read_conversations
from errata.schemas.loose_json import Record, records

RANK = 1


def recognises(item: Record) -> bool:
    blocks = (block for message in messages_in(item) for block in records(message.get("content")))
    return any(block.get("type") in ("tool_use", "tool_result") for block in blocks)


def understands(item: Record) -> bool:
    return holds_known_messages(item)


def read(items: Iterable[Record]) -> Iterator[Record]:
    return read_conversations(items, read_content)
