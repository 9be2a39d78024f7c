"""The events of OpenHands' SDK, which its CLI uses from version 1 (`~/.openhands/conversations`)."""

from collections.abc import Iterable, Iterator

from errata.ingest.importers.calls import exit_failure, failure, instance_tags
from errata.ingest.importers.transcript import HELD_ACTIONS, Transcript
from errata.schemas.loose_json import Record, first, record, records, string, text_of
from errata.schemas.usage import usage

RANK = -1  # its observations look like the older ones

_KINDS = ("SystemPromptEvent", "MessageEvent", "ActionEvent", "ObservationEvent")
_RESULTS = ("ObservationEvent", "AgentErrorEvent", "UserRejectObservation")
_STILL_RUNNING = -1


def recognises(item: Record) -> bool:
    return any(event.get("kind") in _KINDS for event in _events(item))


def understands(item: Record) -> bool:
    return "workspace" in item or any("kind" in event for event in _events(item))


def read(items: Iterable[Record]) -> Iterator[Record]:
    log = Transcript("openhands")
    spent: dict[str, Record] = {}
    for item in items:
        if "history" in item:  # an evaluation's output has a whole run on each line
            yield from log.rows()
            log = Transcript("openhands")
            log.tags = instance_tags(item)
        if "workspace" in item and "kind" not in item:
            spent = _read_state(log, item)
        for event in _events(item):
            log.session_id = log.session_id or string(event.get("id"))
            log.time = event.get("timestamp")
            _read_event(log, event)
            log.spent(spent.pop(string(event.get("llm_response_id")), {}))
            yield from log.rows(keep=HELD_ACTIONS)
    yield from log.rows()


def _events(item: Record) -> list[Record]:
    return records(first(item, "history", "events", "items")) or [item]


def _read_state(log: Transcript, state: Record) -> dict[str, Record]:
    """`base_state.json`. Returns the tokens of each reply, which no event has."""
    log.session_id, log.model = string(state.get("id")), string(record(state, "agent", "llm").get("model"))
    log.cwd = string(record(state, "workspace").get("working_dir"))
    meters = record(state, "stats", "usage_to_metrics").values()
    return {
        string(reply["response_id"]): usage(
            reply.get("prompt_tokens"), reply.get("cache_read_tokens"), reply.get("completion_tokens")
        )
        for meter in meters
        for reply in records(record(meter).get("token_usages"))
        if string(reply.get("response_id"))
    }


def _read_event(log: Transcript, event: Record) -> None:
    kind, words = event.get("kind"), text_of(record(event, "llm_message").get("content"))
    if kind == "MessageEvent" and event.get("source") == "agent":
        log.said(words, string(event.get("id")))
    elif kind == "MessageEvent" and event.get("source") == "user":
        log.told(words, string(event.get("id")), by_person=not event.get("sender"))
    elif kind == "ActionEvent":
        log.thought(text_of(event.get("reasoning_content")))
        log.thought(text_of(event.get("thought")))
        arguments = event.get("action") or record(event, "tool_call").get("arguments")
        call = log.called(string(event.get("tool_call_id")), string(event.get("tool_name")), arguments)
        call.fields["action_id"] = string(event.get("id")) or call.fields["action_id"]
    elif kind in _RESULTS:
        _read_result(log, event, record(event, "observation"))
    elif kind in ("PauseEvent", "InterruptEvent"):
        log.heard("", interrupted=True)


def _read_result(log: Transcript, event: Record, seen: Record) -> None:
    text = text_of(first(seen, "content", "output") or first(event, "error", "rejection_reason"))
    code = (record(seen, "metadata") | seen).get("exit_code")
    error = exit_failure(None if code == _STILL_RUNNING else code, text)
    has_failed = seen.get("is_error") or seen.get("error") or event["kind"] != "ObservationEvent"
    if call := log.answered(string(event.get("tool_call_id"))):
        call.finish(text, error=error or (failure(text) if has_failed else None))
    log.cwd = string(record(seen, "metadata").get("working_dir")) or log.cwd
    if event["kind"] == "UserRejectObservation" and event.get("rejection_source", "user") == "user":
        log.heard("", interrupted=True)
