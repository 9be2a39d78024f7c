"""Saved payloads of Claude Code's hooks."""

from collections.abc import Iterable, Iterator

from errata.ingest.importers.claude_code_hooks import rows_of_hook
from errata.schemas.loose_json import Record


def recognises(item: Record) -> bool:
    return "hook_event_name" in item


def read(items: Iterable[Record]) -> Iterator[Record]:
    for payload in items:
        yield from rows_of_hook(payload)
