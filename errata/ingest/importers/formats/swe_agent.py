"""SWE-agent's `.traj` files."""

import shlex
from collections.abc import Iterable, Iterator

from errata.ingest.importers.calls import failure, instance_tags
from errata.ingest.importers.chat import apparent_failure
from errata.ingest.importers.tools import Effect, effects_of
from errata.ingest.importers.transcript import Transcript
from errata.schemas.loose_json import Record, decoded, number, record, records, string, text_of
from errata.schemas.usage import usage

_OWN_TOOLS = ("goto", "scroll_up", "scroll_down", "find_file", "search_dir", "search_file", "submit")
_FAILURES = (
    "Your proposed edit has introduced new syntax error",
    "EXECUTION TIMED OUT",
    "No replacement was",
)
_MAX_SPLIT_CHARS = 200_000


def recognises(item: Record) -> bool:
    return any("action" in step and "observation" in step for step in records(item.get("trajectory")))


def read(items: Iterable[Record]) -> Iterator[Record]:
    for run in items:
        log, info = Transcript("swe-agent"), record(run, "info")
        log.tags = instance_tags(run)
        log.version = string(info.get("swe_agent_version"))
        log.model = string(record(decoded(run.get("replay_config")), "agent", "model").get("name"))
        prompts = (m for m in records(run.get("history")) if m.get("role") == "user" and not m.get("is_demo"))
        log.told(text_of(next(prompts, {}).get("content")))
        open_file = ""
        for step in records(run.get("trajectory")):
            open_file = _read_step(log, step, open_file)
        if info.get("exit_status"):  # only the whole run's totals are known, and they grow until it ends
            totals = record(info, "model_stats")
            sent, received = totals.get("tokens_sent") or None, totals.get("tokens_received") or None
            log.spent(usage(sent, None, received, totals.get("instance_cost")))
        yield from log.rows()


def _read_step(log: Transcript, step: Record, open_file: str) -> str:
    """Returns the file that is open in the agent's editor afterwards."""
    action, text = string(step.get("action")).strip(), text_of(step.get("observation"))
    state = record(decoded(step.get("state")))
    log.cwd = string(state.get("working_dir")) or log.cwd
    if not action:
        log.said(text_of(step.get("thought")))
        return open_file
    log.thought(text_of(step.get("thought")))
    tool, seconds = action.split(maxsplit=1)[0], number(step.get("execution_time"))
    effects = _effects(tool, action, string(state.get("open_file")).removeprefix("n/a") or open_file)
    error = failure(text) if text.lstrip().startswith(_FAILURES) else apparent_failure(text)
    call = log.acted(effects, tool=tool)
    call.finish(text, error=error, duration_ms=seconds and seconds * 1000)
    call.closing = text_of(step.get("thought")).strip() if tool == "submit" else ""
    return string(effects[0][1].get("path")) or open_file


def _effects(tool: str, action: str, open_file: str) -> list[Effect]:
    line, _, body = action.partition("\n")
    if tool == "edit" and "\nend_of_edit" in action:
        return effects_of("edit", {"path": open_file, "new": body.rpartition("end_of_edit")[0]})
    if tool in _OWN_TOOLS:
        return effects_of(tool, line.removeprefix(tool).strip())
    if tool not in ("open", "create", "edit", "insert", "str_replace_editor"):
        return [("shell", {"command": action})]
    words = _words(action)[1:]
    one, two, *_ = *words, "", ""
    match tool:
        case "open":
            return effects_of("read", {"path": one} | ({"line": two} if two else {}))
        case "create":
            return effects_of("write", {"path": one})
        case "edit" | "insert":
            old, new = (one, two) if tool == "edit" else ("", one)
            return effects_of("edit", {"path": open_file, "old": old, "new": new})
    options = {name.removeprefix("--"): value for name, value in zip(words[2::2], words[3::2], strict=False)}
    return effects_of(tool, options | {"command": one, "path": two})


def _words(action: str) -> list[str]:
    try:
        return shlex.split(action) if len(action) < _MAX_SPLIT_CHARS else action.split(maxsplit=2)
    except ValueError:
        return action.split(maxsplit=2)
