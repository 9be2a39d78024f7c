"""The rollouts of OpenAI's Codex (`~/.codex/sessions`)."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from errata.ingest.importers.calls import Call, exit_failure, failure, seconds_of, subagent_session
from errata.ingest.importers.chat import is_message, read_response_item
from errata.ingest.importers.transcript import HELD_ACTIONS, Transcript
from errata.schemas.loose_json import Record, decoded, number, record, string, text_of
from errata.schemas.usage import provider_usage

_EXIT_CODE = re.compile(r"^(?:Exit code:|Process exited with code) (-?[0-9]+)", re.MULTILINE)
_WALL_TIME = re.compile(r"^Wall time:? ([0-9.]+) seconds", re.MULTILINE)
_AT_ONCE_S = 0.5
_REFUSED = re.compile(r"(exec command |patch )?rejected by user")
# What the program writes in the user's name.
_NOT_A_PROMPT = re.compile(r"\s*(<[a-z]+_[a-z_]+>|<skill>|# AGENTS\.md instructions)")


def recognises(item: Record) -> bool:
    wrapped = item.get("type") in ("session_meta", "response_item", "turn_context") and "payload" in item
    return wrapped or item.get("record_type") == "state"


def understands(item: Record) -> bool:
    """An item with no wrapper is of the first rollouts."""
    if "payload" in item and item.get("type") != "response_item":
        return True
    inner = record(item, "payload") or item
    return is_message(inner) or string(inner.get("type")).endswith("_output")


def read(items: Iterable[Record]) -> Iterator[Record]:
    log, counted, replay = Transcript("codex"), None, _Replay()
    commands: list[Record] = []
    for line in items:
        item = record(line, "payload") or line  # the first rollouts had no wrapper
        log.time = line.get("timestamp", log.time)
        if line.get("type") in ("session_meta", "turn_context", None):
            _read_settings(log, item)
        elif line.get("type") != "event_msg":  # those repeat the calls and the messages
            _read_item(log, item, commands)
        elif record(item, "item").get("type") == "CommandExecution":
            commands.append(item["item"])
        elif item.get("type") == "turn_aborted" and item.get("reason", "interrupted") == "interrupted":
            log.heard("", interrupted=True)
        elif (total := record(item, "info", "total_token_usage")) and total != counted:
            counted = total
            log.spent(provider_usage(record(item, "info", "last_token_usage")))
        if replay.holds(line, item):
            log.discard()
        yield from log.rows(keep=HELD_ACTIONS)
    yield from log.rows()


class _Replay:
    """The copy of its parent's history with which a fork opens.

    Its lines have their old times, or were all written at once. The first that took a while is the fork's.
    """

    def __init__(self) -> None:
        self._is_first = True
        self._written_s: float | None = None
        self._own_from: float | None = None

    def holds(self, line: Record, item: Record) -> bool:
        time_s = seconds_of(line.get("timestamp"))
        if self._is_first:
            self._is_first, self._own_from = False, number(item.get("subagent_history_start_ordinal"))
            self._written_s = time_s if item.get("forked_from_id") and not item.get("history_base") else None
        if self._own_from is not None and (place := number(line.get("ordinal"))) is not None:
            return place < self._own_from
        if self._written_s is None or time_s is None or time_s - self._written_s > _AT_ONCE_S:
            self._written_s = None
            return False
        self._written_s = max(self._written_s, time_s)
        # A prompt that nothing answers at once is the fork's own.
        is_work = line.get("type") == "response_item" and item.get("role") in (None, "assistant")
        return is_work or item.get("type") == "turn_aborted"


def _read_settings(log: Transcript, item: Record) -> None:
    if not log.session_id:  # a fork repeats its parent's afterwards
        log.session_id = string(item.get("id"))
        if parent := string(record(item, "source", "subagent", "thread_spawn").get("parent_thread_id")):
            log.session_id, log.is_subagent = subagent_session(parent, log.session_id), True
    log.cwd = string(item.get("cwd")) or log.cwd
    log.model = string(item.get("model")) or log.model
    log.version = string(item.get("cli_version")) or log.version


def _read_item(log: Transcript, item: Record, commands: list[Record]) -> None:
    """`commands` are those that ended since the last result. Only they tell a script's exit codes."""
    text = text_of(item.get("content"))
    if item.get("role") == "assistant":
        log.said(text)
    elif item.get("role") == "user":
        log.told("" if _NOT_A_PROMPT.match(text) else text)
    elif not string(item.get("type")).endswith("_output"):
        read_response_item(log, item, trust_id=True)
    elif call := log.answered(string(item.get("call_id"))):
        finish(call, item.get("output"), next((c["exit_code"] for c in commands if c.get("exit_code")), None))
        commands.clear()
        if _REFUSED.match(text_of(item.get("output"))):
            log.heard("", interrupted=True)


def finish(call: Call, output: Any, scripts_code: Any = None) -> None:
    """The header goes: its chunk id and time would make equal results look different."""
    text = text_of(output)
    opening = text.partition("\n")[0]
    if about := record(decoded(text), "metadata"):
        text = text_of(record(decoded(text)).get("output", text))
        code, seconds = about.get("exit_code"), number(about.get("duration_seconds"))
    else:
        header, found, body = text.partition("\nOutput:")
        exited, timed = _EXIT_CODE.search(header), _WALL_TIME.search(header)
        code, seconds = exited and exited[1], number(timed and timed[1])
        text = body.removeprefix("\n") if found and (exited or timed) else text
    error = exit_failure(code or (scripts_code if opening.startswith("Script ") else None), text)
    error = error or (failure(text, opening) if opening == "Script failed" else None)
    call.finish(text, error=error, duration_ms=seconds and seconds * 1000)
