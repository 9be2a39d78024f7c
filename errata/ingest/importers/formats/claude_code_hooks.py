"""Saved payloads of Claude Code's hooks."""

from collections import Counter
from collections.abc import Iterable, Iterator

from errata.ingest.importers.claude_code_hooks import rows_of_hook
from errata.schemas.jsons import digest
from errata.schemas.loose_json import Record


def recognises(item: Record) -> bool:
    return "hook_event_name" in item


def understands(item: Record) -> bool:
    return recognises(item)


def read(items: Iterable[Record]) -> Iterator[Record]:
    seen: Counter[str] = Counter()
    for payload in items:
        for row in rows_of_hook(payload):
            if "action_id" not in row:
                seen[name := _name_of(row)] += 1
                row["action_id"] = f"{name}-{seen[name]}"
            yield row


def _name_of(message: Record) -> str:
    """A hash of the message as 0.1.0 spelled it, so that a file imported then doubles nothing now."""
    row = {name: value for name, value in message.items() if name != "tags"}
    if row["action_type"] == "user_message":
        row |= {"action_type": "message", "input": row["input"] | {"role": "user"}}
    return digest(row, size_bytes=10)
