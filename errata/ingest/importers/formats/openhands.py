"""OpenHands' event logs: a list of actions and the observations that they cause."""

from collections.abc import Iterable, Iterator

from errata.ingest.importers.calls import Call, exit_failure, failure, instance_tags
from errata.ingest.importers.transcript import HELD_ACTIONS, Transcript
from errata.schemas.loose_json import Record, first, record, records, string, text_of
from errata.schemas.usage import provider_usage

_STILL_RUNNING = -1
_STOPPED_BY_USER = ("paused", "user_rejected")
_NUDGE = "Please continue working on the task on whatever approach"  # an evaluation's stand-in for a user


def recognises(item: Record) -> bool:
    return any("source" in e and ("args" in e or "observation" in e) and "id" in e for e in _events(item))


def understands(item: Record) -> bool:
    return any("action" in event or "observation" in event for event in _events(item))


def read(items: Iterable[Record]) -> Iterator[Record]:
    log = Transcript("openhands")
    for item in items:
        if "history" in item:  # an evaluation's output has a whole run on each line
            yield from log.rows()
            log = Transcript("openhands")
            log.tags = instance_tags(item)
        for event in _events(item):
            log.time = event.get("timestamp")
            (_read_action if "action" in event else _read_observation)(log, event)
            yield from log.rows(keep=HELD_ACTIONS)
    yield from log.rows()


def _events(item: Record) -> list[Record]:
    return records(first(item, "history", "trajectory", "events")) or [item]


def _read_action(log: Transcript, event: Record) -> None:
    about, given = record(event, "tool_call_metadata"), record(event, "args")
    if event["action"] == "message" and not about:
        text = text_of(given.get("content"))
        if event.get("source") == "agent":
            log.said(text)
        else:
            log.told(text, by_person=event.get("source") == "user" and not text.startswith(_NUDGE))
    elif event["action"] == "change_agent_state" and given.get("agent_state") in _STOPPED_BY_USER:
        log.heard("", interrupted=True)
    elif event["action"] == "finish" and not about:
        log.closed(string(first(given, "final_thought", "thought")))
    elif about or (event.get("source") == "agent" and event["action"] in ("run", "read", "write", "edit")):
        response = record(about, "model_response")
        log.model = string(response.get("model")) or log.model
        log.thought(string(given.get("thought")))
        tool = string(about.get("function_name")) or string(event["action"]).replace("run", "execute_bash")
        call = log.called(string(event.get("id")), tool, _arguments(about) or given)
        call.fields["tool"] = tool if about else ""  # an agent without function calling names no tool
        if event["action"] == "finish":
            call.finish(text_of(event.get("message")))
            call.closing = call.closing or string(first(given, "final_thought", "thought"))
        log.spent(provider_usage(response.get("usage")), string(response.get("id")))


def _arguments(about: Record) -> object:
    """As the model wrote them; the event's own have been translated for the runtime."""
    for choice in records(record(about, "model_response").get("choices")):
        for request in records(record(choice, "message").get("tool_calls")):
            if request.get("id") == about.get("tool_call_id"):
                return record(request, "function").get("arguments")
    return None


def _read_observation(log: Transcript, event: Record) -> None:
    cause = string(event.get("cause"))
    if cause and event.get("observation") != "agent_state_changed" and (call := log.answered(cause)):
        _finish(call, event)
        log.cwd = string(record(event, "extras", "metadata").get("working_dir")) or log.cwd


def _finish(call: Call, event: Record) -> None:
    text, error = text_of(event.get("content")), None
    code = (record(event, "extras") | record(event, "extras", "metadata")).get("exit_code")
    if event.get("observation") == "error" or event.get("success") is False:
        waited = failure(text, "Still running when the wait for it ended")
        error = waited if code == _STILL_RUNNING else exit_failure(code, text) or failure(text)
    elif "success" not in event and code != _STILL_RUNNING:
        error = exit_failure(code, text)
    call.finish(text, error=error)
