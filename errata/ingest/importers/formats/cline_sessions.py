"""The sessions of Cline from its version 3 on the command line (`~/.cline/data/sessions`)."""

import re
from collections.abc import Iterable, Iterator

from errata.ingest.importers.calls import Call, failure, subagent_session
from errata.ingest.importers.chat import read_content
from errata.ingest.importers.transcript import Transcript
from errata.schemas.loose_json import Record, decoded, first, number, record, records, string, text_of
from errata.schemas.usage import usage

RANK = -1  # its messages are Anthropic's

_SAID = re.compile(r"<user_(?:input|command)\b[^>]*>(.*)</user_(?:input|command)>", re.DOTALL)
_LABELS = re.compile(r"\A\[Command exited with code -?[0-9]+\]\n+|^\[stderr\]\n", re.MULTILINE)
_FOLDER = re.compile(r"Working Directory: (.+)")
_COUNTS = ("inputTokens", "cacheReadTokens", "outputTokens", "cost")


def recognises(item: Record) -> bool:
    return {"sessionId", "updated_at", "messages"} <= item.keys()


def read(items: Iterable[Record]) -> Iterator[Record]:
    for session in items:
        session_id, origin = string(session.get("sessionId")), record(session, "origin")
        if parent := string(origin.get("parentThreadId")):
            session_id = subagent_session(parent, string(origin.get("subagent")) or session_id)
        log = Transcript("cline", session_id, is_subagent=bool(parent))
        log.version = string(origin.get("version"))
        if folder := _FOLDER.search(string(session.get("system_prompt"))):
            log.cwd = folder[1].strip()
        for message in records(session.get("messages")):
            log.time = message.get("ts", log.time)
            if message.get("role") == "assistant":
                log.model = string(record(message, "modelInfo").get("id")) or log.model
                read_content(log, message, line_id=f"{session_id}/{string(message.get('id')) or log.time}")
                log.spent(usage(*(record(message, "metrics").get(name) for name in _COUNTS)))
            elif message.get("role") == "user":
                _read_answer(log, message)
        yield from log.rows()


def _read_answer(log: Transcript, message: Record) -> None:
    content, about = message.get("content"), record(message, "metadata")
    for block in records(content):
        if "tool_use_id" in block and (call := log.answered(string(block["tool_use_id"]))):
            _finish(call, block)
    words = text_of([block for block in records(content) if "text" in block] or string(content))
    if (
        number(about.get("userRunSpan")) != 0 and "kind" not in about
    ):  # else a reminder or a summary of its own
        log.told(said[1] if (said := _SAID.search(words)) else words)


def _finish(call: Call, block: Record) -> None:
    """One call may run several commands or read several files, each with its own result."""
    content = decoded(block.get("content"))
    results = [result for result in records(content) or records([content]) if "success" in result]
    text = _LABELS.sub("", text_of([text_of(first(r, "result", "error")) for r in results] or content))
    cause = next((text_of(r.get("error")) or "failed" for r in results if r["success"] is False), "")
    has_failed = cause or block.get("is_error")
    call.finish(text, error=failure(text, "" if cause == text else cause) if has_failed else None)
