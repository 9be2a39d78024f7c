"""The events of GitHub Copilot CLI (`~/.copilot/session-state`)."""

import re
from collections.abc import Iterable, Iterator
from functools import reduce

from errata.ingest.importers.calls import exit_failure, failure, subagent_session
from errata.ingest.importers.transcript import HELD_ACTIONS, Transcript
from errata.schemas.loose_json import Record, first, record, string, text_of
from errata.schemas.usage import add_usage, usage

AGENT = "copilot-cli"

_EVENTS = ("session.start", "user.message", "assistant.message", "tool.execution_start")
_USUAL_NAMES = {"view": "read", "create": "write"}
_EXIT_CODE = re.compile(r"<(?:shellId: [^<>]* completed|exited) with exit code (-?[0-9]+)>\s*\Z")
_COUNTS = ("inputTokens", "cacheReadTokens", "outputTokens")


def recognises(item: Record) -> bool:
    return item.get("type") in _EVENTS and "data" in item


def understands(item: Record) -> bool:
    return "type" in item and "data" in item


def read(items: Iterable[Record]) -> Iterator[Record]:
    main = Transcript(AGENT)
    logs = {"": main}
    unbilled: dict[str, Record] = {}
    for event in items:
        kind, data = string(event.get("type")), record(event, "data")
        agent = string(event.get("agentId")) or string(data.get("parentToolCallId"))
        if agent not in logs:
            logs[agent] = main.beside(subagent_session(main.session_id, agent), is_subagent=True)
            logs[agent].cwd, logs[agent].version = main.cwd, main.version
        log = logs[agent]
        log.time = event.get("timestamp")
        log.model = string(first(data, "model", "chosenModel", "newModel", "selectedModel")) or log.model
        _read_event(log, kind, data, string(event.get("id")))
        if kind == "assistant.message":
            unbilled[agent] = add_usage(unbilled.get(agent, {}), usage(None, None, data.get("outputTokens")))
        if kind == "tool.execution_start" or (kind == "assistant.message" and data.get("content")):
            log.spent(unbilled.pop(agent, {}))
        elif kind == "session.shutdown":
            main.spent_in_all(_own_total(data, [other for other in logs.values() if other is not main]))
        yield from log.rows(keep=HELD_ACTIONS)
    for log in logs.values():
        yield from log.rows()


def _read_event(log: Transcript, kind: str, data: Record, event_id: str) -> None:
    match kind:
        case "session.start" | "session.resume" | "session.context_changed":
            log.session_id = log.session_id or string(data.get("sessionId"))
            log.version = string(data.get("copilotVersion")) or log.version
            log.cwd = string((record(data, "context") or data).get("cwd")) or log.cwd
        case "user.message" if log.is_subagent or data.get("source") in (None, "user"):
            log.told(text_of(data.get("content")), event_id)
        case "assistant.message":
            log.thought(string(data.get("reasoningText")))
            log.said(text_of(data.get("content")), event_id)
        case "tool.execution_start":
            call_id, tool = string(data.get("toolCallId")), string(data.get("toolName"))
            log.called(
                call_id, tool, data.get("arguments"), trust_id=True, known_as=_USUAL_NAMES.get(tool, "")
            )
        case "tool.execution_complete":
            _read_result(log, data)
        case "abort":
            log.heard("", interrupted=True)


def _read_result(log: Transcript, data: Record) -> None:
    if not (call := log.answered(string(data.get("toolCallId")))):
        return
    text = text_of(record(data, "result").get("content") or record(data, "error").get("message"))
    error = failure(text) if data.get("success") is False else None
    if exited := _EXIT_CODE.search(text):  # the shell's number would make equal results look different
        text = text[: exited.start()].rstrip()
        error = exit_failure(exited[1], text) or error
    call.finish(text, error=error)
    if record(data, "error").get("code") == "rejected":
        log.heard("", interrupted=True)


def _own_total(shutdown: Record, subagents: list[Transcript]) -> Record:
    """Input is counted only when the program ends, and for all its agents together."""
    models = [record(model, "usage") for model in record(shutdown, "modelMetrics").values()]
    totals = [usage(*(model.get(name) for name in _COUNTS)) for model in models]
    others = [{name: -count for name, count in log.total.items()} for log in subagents]
    return reduce(add_usage, totals + others, {})
