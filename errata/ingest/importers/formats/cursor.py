"""Cursor's agent transcripts (`~/.cursor/projects`). They keep no results and no tokens."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta, timezone

from errata.ingest.importers.calls import subagent_session
from errata.ingest.importers.chat import has_known_blocks
from errata.ingest.importers.formats import Items
from errata.ingest.importers.transcript import HELD_ACTIONS, Transcript
from errata.schemas.loose_json import Record, record, records, string, text_of

_QUERY = re.compile(r"<user_query>(.*)</user_query>", re.DOTALL)
_TIME = re.compile(r"<timestamp>\w+, ([^(<]+) \(UTC(?:([-+])([0-9]{1,2})(?::([0-9]{2}))?)?\)")


def recognises(item: Record) -> bool:
    return item.get("type") == "turn_ended" or (
        "role" in item and "content" not in item and "content" in record(item, "message")
    )


def understands(item: Record) -> bool:
    return recognises(item) and has_known_blocks(record(item, "message"))


def read(items: Items) -> Iterator[Record]:
    path, is_subagent = items.path, items.path.parent.name == "subagents"
    session_id = path.name.partition(".")[0] if "agent-transcripts" in path.parts or is_subagent else ""
    if is_subagent:
        session_id = subagent_session(path.parent.parent.name, session_id)
    log = Transcript("cursor", session_id, is_subagent=is_subagent)
    for line in items:
        content = record(line, "message").get("content")
        words = text_of([block for block in records(content) if "text" in block] or string(content))
        if line.get("role") == "user":
            log.time = _time_in(words) or log.time
            log.told(
                query[1] if (query := _QUERY.search(words)) else words,
                by_person=bool(query) or words[:1] != "<",
            )
        elif line.get("role") == "assistant":
            log.said(words.removesuffix("[REDACTED]").strip())  # that stands for its thoughts
            for use in (block for block in records(content) if block.get("type") == "tool_use"):
                tool = string(use.get("name"))
                log.called(
                    "", tool, use.get("input"), known_as="delete_file" if tool == "Delete" else ""
                ).finish(None)
        elif line.get("status") == "aborted" or string(line.get("error")).startswith("User aborted"):
            log.heard("", interrupted=True)
        yield from log.rows(keep=HELD_ACTIONS)
    yield from log.rows()


def _time_in(prompt: str) -> str | None:
    """Only a prompt has one, such as "Monday, Jan 5, 2026, 3:04 PM (UTC+2)"."""
    if found := _TIME.search(prompt):
        offset = timedelta(hours=int(found[3] or 0), minutes=int(found[4] or 0))
        with suppress(ValueError):
            zone = timezone(-offset if found[2] == "-" else offset)
            return datetime.strptime(found[1], "%b %d, %Y, %I:%M %p").replace(tzinfo=zone).isoformat()
    return None
