"""Calls and results as tags in a message's text, which is how Hermes and Qwen models write them."""

import re

from errata.ingest.importers.chat import finish_by_appearance
from errata.ingest.importers.transcript import Transcript
from errata.schemas.jsons import dump_json
from errata.schemas.loose_json import Record, decoded, first, record, string, text_of

_THOUGHT = re.compile(r"<think>(.*?)(?:</think>|\Z)", re.DOTALL)
_CALL = re.compile(r"""<tool_call>\s*(\{(?:"(?:[^"\\\n]|\\.)*+"|.)*?)(?:</tool_call>|\Z)""", re.DOTALL)
_RESULT = re.compile(r"<tool_response>(.*?)(?:</tool_response>\s*(?=<tool_response>|\Z)|\Z)", re.DOTALL)
_NAME = re.compile(r"""["']name["']\s*:\s*["']([\w.-]+)""")


def has_tags(message: Record) -> bool:
    text = text_of(message.get("content"))
    if message.get("role") == "assistant":
        return not message.get("tool_calls") and bool(_CALL.search(text))
    return message.get("role") in ("tool", "user") and text.lstrip().startswith("<tool_response>")


def read_tagged(log: Transcript, role: str, text: str) -> None:
    (_read_reply if role == "assistant" else _read_results)(log, text)


def _read_reply(log: Transcript, text: str) -> None:
    for thought in _THOUGHT.findall(text):
        log.thought(thought)
    text = _THOUGHT.sub("", text)
    log.said(_CALL.sub("", text).strip())
    for written in _CALL.findall(text):
        if request := record(decoded(written)):
            log.called("", string(request.get("name")), first(request, "arguments", "parameters"))
        else:  # the model wrote broken JSON
            log.called("", "".join(_NAME.findall(written)[:1]), written.strip())


def _read_results(log: Transcript, text: str) -> None:
    """They come in the order of their calls, which have no ids."""
    for written in _RESULT.findall(text) or [text]:
        result = record(decoded(written))
        is_wrapped = "content" in result and ("name" in result or "tool_call_id" in result)
        if call := log.answered(""):
            content = result["content"] if is_wrapped else written.strip()
            finish_by_appearance(call, content if isinstance(content, str) else dump_json(content))
