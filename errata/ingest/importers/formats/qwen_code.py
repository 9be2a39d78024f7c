"""Qwen Code's chats (`~/.qwen/projects`)."""

from collections.abc import Iterable, Iterator

from errata.ingest.importers.calls import subagent_session
from errata.ingest.importers.google_parts import finish, usage_of, words_in
from errata.ingest.importers.transcript import HELD_ACTIONS, Transcript
from errata.schemas.loose_json import Record, record, records, string

RANK = -1  # its lines have the envelope of Claude Code's

_COUNTS = ("prompt", "cachedContent", "candidates", "thoughts", "total")


def recognises(item: Record) -> bool:
    return "sessionId" in item and ("parts" in record(item, "message") or "systemPayload" in item)


def understands(item: Record) -> bool:
    return recognises(item) or ("sessionId" in item and "message" not in item)


def read(items: Iterable[Record]) -> Iterator[Record]:
    whole = Transcript("qwen-code")
    sessions: dict[str, Transcript] = {}
    for line in items:
        session_id, subagent = string(line.get("sessionId")), string(line.get("agentId"))
        session_id = subagent_session(session_id, subagent) if subagent else session_id
        if session_id not in sessions:
            sessions[session_id] = whole.beside(session_id, is_subagent=bool(subagent))
        _read_line(sessions[session_id], line, records(record(line, "message").get("parts")))
        yield from sessions[session_id].rows(keep=HELD_ACTIONS)
    for log in sessions.values():
        yield from log.rows()


def _read_line(log: Transcript, line: Record, parts: list[Record]) -> None:
    log.time, log.version = line.get("timestamp"), string(line.get("version"))
    log.cwd = string(line.get("cwd")) or log.cwd
    if line.get("type") == "user" and line.get("subtype") in (None, "mid_turn_user_message"):
        log.told(words_in(parts), string(line.get("uuid")))
    elif line.get("type") == "assistant":
        _read_reply(log, line, parts)
    elif line.get("type") == "tool_result":
        for part in parts:
            result = record(part, "functionResponse")
            if result and (call := log.answered(string(result.get("id")))):
                finish(log, call, [part], record(line, "toolCallResult").get("status"))


def _read_reply(log: Transcript, line: Record, parts: list[Record]) -> None:
    log.model = string(line.get("model")) or log.model
    for part in parts:
        log.thought(string(part.get("text")) if part.get("thought") else "")
    log.said(words_in(parts), string(line.get("uuid")))
    for request in filter(None, (record(part, "functionCall") for part in parts)):
        log.called(string(request.get("id")), string(request.get("name")), request.get("args"), trust_id=True)
    log.spent(usage_of(*(record(line, "usageMetadata").get(f"{name}TokenCount") for name in _COUNTS)))
