"""Trajectories of mini-swe-agent, versions 1 and 2."""

import re
from collections.abc import Iterable, Iterator

from errata.ingest.importers.calls import Call, exit_failure, failure, instance_tags
from errata.ingest.importers.chat import conversations
from errata.ingest.importers.transcript import Transcript
from errata.schemas.loose_json import Record, first, record, records, string, text_of
from errata.schemas.usage import provider_usage

_OPENING = re.compile(r"```(?:bash|mswea_bash_command)[ \t\r]*\n")
_RETURN_CODE = re.compile(
    r"(?:<exception>.*?</exception>\s*)?<returncode>(-?[0-9]+)</returncode>\n?", re.DOTALL
)
_TIMED_OUT = "</command> timed out and has been killed"
_SUBMITS = re.compile("COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT|MINI_SWE_AGENT_FINAL_OUTPUT")
_REFUSALS = ("Please always provide EXACTLY ONE", "Format error")


def recognises(item: Record) -> bool:
    if item.get("role") == "user":  # the first version saved a bare list of messages
        return bool(_RETURN_CODE.match(text_of(item.get("content"))))
    return "mini-swe" in string(item.get("trajectory_format")) or "mini_version" in record(item, "info")


def read(items: Iterable[Record]) -> Iterator[Record]:
    for run, messages in conversations(items):
        yield from _read_run(run, records(run.get("messages")) or list(messages))


def _read_run(run: Record, messages: list[Record]) -> Iterator[Record]:
    log, config = Transcript("mini-swe-agent"), record(run, "info", "config")
    log.tags = instance_tags(run)
    log.version = string(record(run, "info").get("mini_version"))
    log.model = string(record(config, "model").get("model_name"))
    log.cwd = string(record(config, "environment").get("cwd"))
    task = next((text_of(m.get("content")) for m in messages if m.get("role") == "user"), "")
    log.told(task, by_person=_TIMED_OUT not in task and not _RETURN_CODE.match(task))
    for place, message in enumerate(messages):
        if message.get("role") == "assistant" or "actions" in record(message, "extra"):
            _read_reply(log, message, messages[place + 1 : place + 100])
    return log.rows()


def _read_reply(log: Transcript, reply: Record, following: list[Record]) -> None:
    extra, text = record(reply, "extra"), text_of(reply.get("content"))
    response = record(extra, "response") or reply
    log.time = first(reply | extra, "timestamp") or response.get("created") or log.time
    commands = [string(action.get("command")) for action in records(extra.get("actions"))]
    commands = commands if "actions" in extra else _command_in(text, following)
    thought = _OPENING.split(text, maxsplit=1)[0].removeprefix("THOUGHT:").strip()
    if commands:
        log.thought(thought)
    else:
        log.said(text)  # a reply that the harness refused to run
    for place, command in enumerate(commands):
        call = log.called("", "bash", {"command": command})
        call.closing = thought if _SUBMITS.search(command) else ""
        if place < len(following) and following[place].get("role") != "assistant":
            _finish(call, following[place])
    log.spent(provider_usage(response.get("usage"), extra.get("cost")))


def _command_in(text: str, following: list[Record]) -> list[str]:
    """What came back says best whether the reply ran. Until then, one block of code will."""
    blocks = [part.partition("\n```") for part in _OPENING.split(text)[1:]]
    commands = [command.strip() for command, closed, _ in blocks if closed]
    answer = text_of(following[0].get("content")) if following else ""
    if _RETURN_CODE.match(answer) or _TIMED_OUT in answer:
        return commands[:1] or [text]
    return commands if len(commands) == 1 and not answer.startswith(_REFUSALS) else []


def _finish(call: Call, observation: Record) -> None:
    text = text_of(first(observation, "content", "output"))
    code = record(observation, "extra").get("returncode")
    if found := _RETURN_CODE.match(text):
        code, text = found[1], text[found.end() :].removeprefix("<output>\n").removesuffix("</output>")
    elif _TIMED_OUT in text:
        call.finish(text, error=failure(text, "Timed out"))
        return
    call.finish(text, error=exit_failure(code, text))
