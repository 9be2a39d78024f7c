"""What `opencode export` prints."""

from collections.abc import Iterable, Iterator

from errata.ingest.importers.calls import exit_failure, failure, subagent_session
from errata.ingest.importers.transcript import Transcript
from errata.schemas.loose_json import Record, first, number, record, records, string, text_of
from errata.schemas.usage import usage


def recognises(item: Record) -> bool:
    return "info" in item and any("info" in m and "parts" in m for m in records(item.get("messages")))


def read(items: Iterable[Record]) -> Iterator[Record]:
    for session in items:
        about = record(session, "info")
        session_id, parent = string(about.get("id")), string(about.get("parentID"))
        session_id = subagent_session(parent, session_id) if parent else session_id
        log = Transcript("opencode", session_id, is_subagent=bool(parent))
        log.cwd, log.version = string(about.get("directory")), string(about.get("version"))
        for message in records(session.get("messages")):
            info, parts = record(message, "info"), records(message.get("parts"))
            log.time = record(info, "time").get("created")
            if info.get("role") == "user":
                log.told(text_of(list(filter(_is_spoken, parts))), string(info.get("id")))
            else:
                _read_reply(log, info, parts)
        yield from log.rows()


def _is_spoken(part: Record) -> bool:
    return part.get("type") == "text" and not (part.get("synthetic") or part.get("ignored"))


def _read_reply(log: Transcript, info: Record, parts: list[Record]) -> None:
    log.model = string(info.get("modelID")) or log.model
    log.cwd = string(record(info, "path").get("cwd")) or log.cwd
    for part in parts:
        log.time = record(record(part, "state") or part, "time").get("start", log.time)
        if part.get("type") == "reasoning":
            log.thought(string(part.get("text")))
        elif part.get("type") == "tool":
            _read_call(log, part, record(part, "state"))
        elif _is_spoken(part) and not info.get("summary"):
            log.said(string(part.get("text")), string(part.get("id")))
    # A message keeps the tokens of its last step only.
    for step in [part for part in parts if part.get("type") == "step-finish"] or [info]:
        log.spent(_usage(record(step, "tokens"), step.get("cost")))
    if record(info, "error").get("name") == "MessageAbortedError":
        log.heard("", interrupted=True)


def _read_call(log: Transcript, part: Record, state: Record) -> None:
    call = log.called(string(part.get("callID")), string(part.get("tool")), state.get("input"), trust_id=True)
    if state.get("status") not in ("completed", "error"):
        return
    text = text_of(first(state, "error", "output"))
    error = failure(text) if state["status"] == "error" else None
    start, end = (number(record(state, "time").get(name)) for name in ("start", "end"))
    took = end - start if start and end and end >= start else None
    call.finish(
        text, error=error or exit_failure(record(state, "metadata").get("exit"), text), duration_ms=took
    )
    if error and "The user rejected permission" in error:
        log.heard("", interrupted=True)


def _usage(tokens: Record, cost: object) -> Record:
    """Its input leaves out the cache. Its output leaves out the reasoning, unless the total says not."""
    counts = tokens | record(tokens, "cache")
    fresh, read, written, output, reasoning = (
        number(counts.get(name)) or 0 for name in ("input", "read", "write", "output", "reasoning")
    )
    prompt = fresh + read + written
    is_within = tokens.get("total") == prompt + output
    return usage(prompt, read, output + (0 if is_within else reasoning), cost) if tokens else {}
