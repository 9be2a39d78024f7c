"""Harbor's Agent Trajectory Interchange Format."""

from collections.abc import Iterable, Iterator

from errata.ingest.importers.calls import subagent_session
from errata.ingest.importers.chat import apparent_failure
from errata.ingest.importers.transcript import Transcript
from errata.schemas.jsons import digest
from errata.schemas.loose_json import Record, first, record, records, string, text_of
from errata.schemas.usage import usage


def recognises(item: Record) -> bool:
    return string(item.get("schema_version")).startswith("ATIF")


def read(items: Iterable[Record], parent: str = "") -> Iterator[Record]:
    for run in items:
        agent = record(run, "agent")
        log = Transcript(
            string(agent.get("name")) or "agent", string(first(run, "trajectory_id", "session_id"))
        )
        if parent:
            own_id = log.session_id or digest(run)
            log.session_id, log.is_subagent = subagent_session(parent, own_id), True
        log.version, log.model = string(agent.get("version")), string(agent.get("model_name"))
        steps = records(run.get("steps"))
        for step in steps:
            log.time = step.get("timestamp") or log.time
            if step.get("source") == "user":
                log.told(text_of(step.get("message")), by_person=not step.get("is_copied_context"))
            elif step.get("source") == "agent" or step.get("tool_calls"):
                _read_step(log, step, over=step is not steps[-1] or "final_metrics" in run)
        yield from log.rows()
        yield from read(records(run.get("subagent_trajectories")), parent or log.session_id)


def _read_step(log: Transcript, step: Record, *, over: bool) -> None:
    log.model = string(step.get("model_name")) or log.model
    log.thought(text_of(step.get("reasoning_content")))
    requests, results = records(step.get("tool_calls")), records(record(step, "observation").get("results"))
    (log.thought if requests else log.said)(text_of(step.get("message")))
    for request in requests:
        call_id = string(request.get("tool_call_id"))
        call = log.called(call_id, string(request.get("function_name")), request.get("arguments"))
        if request.get("function_name") in ("finish", "mark_task_complete"):
            call.closing = call.closing or text_of(step.get("message"))
        own = [result for result in results if result.get("source_call_id") == call_id]
        if not own and request is requests[-1]:  # one screen of output for several keystrokes
            own = [result for result in results if not result.get("source_call_id")]
        text = text_of([text_of(result.get("content")) for result in own])
        if results or over:
            call.finish(text if own else None, error=apparent_failure(text))
    counts = record(step, "metrics").get
    log.spent(
        usage(
            counts("prompt_tokens"), counts("cached_tokens"), counts("completion_tokens"), counts("cost_usd")
        )
    )
