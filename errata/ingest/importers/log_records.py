"""The events that Claude Code, Codex, Gemini CLI and Qwen Code export as OTLP logs."""

from collections.abc import Iterator
from typing import Any

from errata.ingest.importers.calls import MAX_TASK_CHARS, Call, call_action_id, failure, user_turn
from errata.ingest.importers.claude_code_hooks import NOT_A_PROMPT
from errata.ingest.importers.formats import codex
from errata.ingest.importers.google_parts import usage_of
from errata.ingest.importers.spans import attributes_of, time_of
from errata.ingest.importers.tools import Effect, effects_of
from errata.schemas.jsons import digest
from errata.schemas.loose_json import (
    Record,
    decoded,
    first,
    number,
    present,
    record,
    records,
    shortened,
    string,
    text_of,
)
from errata.schemas.usage import usage

_AGENTS = {
    "claude_code": "claude-code",
    "codex": "codex",
    "gemini_cli": "gemini-cli",
    "qwen-code": "qwen-code",
}
_WITHHELD = ("<REDACTED>", "[REDACTED]")
_COUNTS = ("input", "cached_content", "output", "thoughts", "total")


def batches_of(export: Any) -> list[Record]:
    return records(first(record(export), "resourceLogs", "resource_logs"))


def rows_of_logs(export: Any) -> Iterator[Record]:
    """Records about anything else give no row."""
    for batch in batches_of(export):
        resource = attributes_of(record(batch, "resource").get("attributes"))
        for group in records(first(batch, "scopeLogs", "scope_logs")):
            for entry in records(first(group, "logRecords", "log_records")):
                yield from _rows(entry, resource | attributes_of(entry.get("attributes")))


def _rows(entry: Record, said: Record) -> list[Record]:
    name = string(said.get("event.name") or first(entry, "eventName", "event_name"))
    if "." not in name:  # Claude Code has the whole name in the body
        name = string(first(record(entry, "body"), "stringValue", "string_value"))
    source, _, event = name.partition(".")
    if source not in _AGENTS or not (call := _call(event, said)):
        return []
    written = first(entry, "timeUnixNano", "time_unix_nano")
    time = time_of(said.get("event.timestamp")) or time_of(written)
    session_id = string(first(said, "session.id", "conversation.id"))
    call_id = string(first(said, "tool_use_id", "call_id")) if "tool" in call.fields else ""
    call.fields |= {
        # A call has the id that hooks and transcripts give it, so it counts once.
        "action_id": call_action_id(session_id, call_id)
        if call_id
        else digest([written, said], size_bytes=12),
        "agent": _AGENTS[source],
        "session_id": session_id,
        "timestamp": time and time.isoformat(),
        "model": string(said.get("model")),
        "version": string(first(said, "app.version", "service.version")),
        "user_id": string(first(said, "user.account_uuid", "user.account_id", "user.id")),
    }
    return call.rows()


def _call(event: str, said: Record) -> Call | None:
    words = text_of(first(said, "prompt", "response"))
    has_words = words.strip() and words not in _WITHHELD
    if event in ("tool_result", "tool_call") and first(said, "tool_name", "function_name"):
        return _tool_call(said)
    if event == "user_prompt" and has_words and not NOT_A_PROMPT.match(words):
        return _done(user_turn(words), {"context": {"task": shortened(words, MAX_TASK_CHARS)}})
    if event == "assistant_response" and has_words:
        return _done(("message", {"text": words}), {})
    if event == "tool_decision" and said.get("source") in ("user_reject", "user_abort"):
        return _done(user_turn("", interrupted=True), {})
    if event == "api_error":
        return _done(("llm_call", {}), {}, failure(text_of(first(said, "error", "error.message"))), said)
    if event in ("api_request", "api_response", "sse_event", "websocket_event") and (spent := _usage(said)):
        return _done(("llm_call", {}), {"usage": spent}, None, said)
    return None


def _done(effect: Effect, fields: Record, error: str | None = None, said: Record | None = None) -> Call:
    call = Call([effect], fields)
    call.finish(None, error=error, duration_ms=number(record(said).get("duration_ms")))
    return call


def _tool_call(said: Record) -> Call:
    tool = string(first(said, "tool_name", "function_name"))
    summary = record(decoded(said.get("tool_parameters")))
    arguments = first(said, "tool_input", "arguments", "function_args")
    arguments = arguments or present(summary | {"command": summary.get("full_command")}) or None
    call = _done(("", {}), {"tool": tool}, None, said)
    call.effects = effects_of(tool, arguments)
    if "output" in said:
        timed = present(call.result)
        codex.finish(call, said["output"])
        call.result |= timed
    if str(said.get("success")).lower() == "false" and not call.result["error"]:
        call.result["error"] = failure(text_of(first(said, "error", "output", "error_type")))
    return call


def _usage(said: Record) -> Record:
    if "input_tokens" in said:  # Claude Code leaves the cache out of its input
        parts = ("input_tokens", "cache_read_tokens", "cache_creation_tokens")
        prompt = sum(number(said.get(name)) or 0 for name in parts)
        return usage(prompt, said.get("cache_read_tokens"), said.get("output_tokens"), said.get("cost_usd"))
    counts = {"cached_content_token_count": said.get("cached_token_count")} | said
    return usage_of(*(counts.get(f"{name}_token_count") for name in _COUNTS))
