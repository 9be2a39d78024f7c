"""The events that Claude Code, Codex, Gemini CLI and Qwen Code export as OTLP logs."""

from collections.abc import Iterator
from typing import Any

from errata.ingest.importers.calls import (
    MAX_TASK_CHARS,
    Call,
    call_action_id,
    exit_failure,
    failure,
    user_turn,
    words_id,
)
from errata.ingest.importers.claude_code_hooks import NOT_A_PROMPT
from errata.ingest.importers.formats import codex
from errata.ingest.importers.google_parts import command_result, usage_of, words_in
from errata.ingest.importers.span_actions import rows_of_spans
from errata.ingest.importers.spans import Span, attributes_of, span_of, time_of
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
                said = resource | attributes_of(entry.get("attributes"))
                yield from _rows(entry, said) or _of_an_application(entry, said)


def repeats_logs(span: Span) -> bool:
    """These two always send spans beside their logs, which tell of the same calls more fully."""
    return span.scope in ("gemini-cli", "qwen-code")


def _of_an_application(entry: Record, said: Record) -> list[Record]:
    """An outcome, or the words of a model call whose span has none. That span gives the call itself."""
    span = span_of(entry | {"attributes": said}, {}, {})
    if not span.trace_id or said.get("service.name") in _AGENTS.values():
        span.attributes = {name: value for name, value in said.items() if name != "gen_ai.operation.name"}
    times = ("timeUnixNano", "time_unix_nano", "observedTimeUnixNano", "observed_time_unix_nano")
    span.start = span.end = next(filter(None, (time_of(entry.get(name)) for name in times)), None)
    return [
        row for row in rows_of_spans([span]) if row.get("action_type") in (None, "user_message", "message")
    ]


def _rows(entry: Record, said: Record) -> list[Record]:
    name = string(said.get("event.name") or first(entry, "eventName", "event_name"))
    if "." not in name:  # Claude Code has the whole name in the body
        name = string(first(record(entry, "body"), "stringValue", "string_value"))
    source, _, event = name.partition(".")
    if source not in _AGENTS:
        return []
    written = first(entry, "timeUnixNano", "time_unix_nano")
    time = time_of(said.get("event.timestamp")) or time_of(written)
    shared = {
        "agent": _AGENTS[source],
        "session_id": string(first(said, "session.id", "conversation.id")),
        "timestamp": time and time.isoformat(),
        "model": string(said.get("model")),
        "version": string(first(said, "app.version", "service.version")),
        "user_id": string(first(said, "user.account_uuid", "user.account_id", "user.id")),
    }
    if not (call := _call(event, said)):
        return []
    call.fields |= shared | {"action_id": _known_id(call, said) or digest([written, said], size_bytes=12)}
    call.closing = _reply(said) if event == "api_response" else ""
    return call.rows()


def _known_id(call: Call, said: Record) -> str:
    """The id that hooks and transcripts give it too, so that it counts once."""
    session_id, (kind, input_) = string(first(said, "session.id", "conversation.id")), call.effects[0]
    if "tool" in call.fields:
        call_id = string(first(said, "tool_use_id", "call_id"))
        return call_id and call_action_id(session_id, call_id)
    return words_id(string(said.get("prompt.id")), (kind, input_)) if input_.get("text") else ""


def _reply(said: Record) -> str:
    """Qwen Code gives the model's words, and Gemini CLI the pieces in which they were streamed."""
    if said.get("role") not in (None, "main") or said.get("subagent_name"):
        return ""  # a router's, a summariser's or a subagent's
    text = string(said.get("response_text"))
    pieces = records(decoded(text)) or records([decoded(text)])
    if not pieces:
        return text
    replies = [reply for piece in pieces for reply in records(piece.get("candidates"))[:1]]
    return "".join(words_in(record(reply, "content").get("parts")) for reply in replies)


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
    error = call.result["error"] or exit_failure(record(decoded(said.get("metadata"))).get("exitCode"), "")
    if not error and str(said.get("success")).lower() == "false":
        text = text_of(first(said, "error", "output", "error_type"))
        error = command_result(text)[1] or failure(text)
    call.result["error"] = error
    return call


def _usage(said: Record) -> Record:
    if "input_tokens" in said:  # Claude Code leaves the cache out of its input
        parts = ("input_tokens", "cache_read_tokens", "cache_creation_tokens")
        prompt = sum(number(said.get(name)) or 0 for name in parts)
        return usage(prompt, said.get("cache_read_tokens"), said.get("output_tokens"), said.get("cost_usd"))
    counts = {"cached_content_token_count": said.get("cached_token_count")} | said
    return usage_of(*(counts.get(f"{name}_token_count") for name in _COUNTS))
