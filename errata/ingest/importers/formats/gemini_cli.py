"""Gemini CLI's chats (`~/.gemini/tmp`): one object, or lines that each add or rewrite a message."""

import re
from collections.abc import Iterable, Iterator

from errata.ingest.importers.calls import call_action_id, subagent_session
from errata.ingest.importers.formats import Items
from errata.ingest.importers.google_parts import finish, usage_of, words_in
from errata.ingest.importers.transcript import HELD_ACTIONS, Transcript
from errata.schemas.loose_json import Record, first, record, records, string, text_of

RANK = -1

_FOLDER = re.compile(r"Workspace Directories:\*\*\s+- (.+)")
_COUNTS = ("input", "cached", "output", "thoughts", "total")


def recognises(item: Record) -> bool:
    return ("sessionId" in item and "projectHash" in item) or item.get("type") == "gemini"


def understands(item: Record) -> bool:
    return recognises(item) or "$set" in item or item.get("type") in ("user", "info", "error", "warning")


def read(items: Items) -> Iterator[Record]:
    log = Transcript("gemini-cli")
    for message in _latest(_messages(items, log)):
        log.time = message.get("timestamp")
        if message.get("type") == "gemini":
            _read_reply(log, message)
        elif message.get("type") == "user":
            log.told(words_in(first(message, "displayContent", "content")), _id_of(log, message))
        elif words_in(message.get("content")).startswith("Request cancelled"):
            log.heard("", interrupted=True)
        yield from log.rows(keep=HELD_ACTIONS)
    yield from log.rows()


def _messages(items: Items, log: Transcript) -> Iterator[Record]:
    """What a rewind took back stays, since it did happen."""
    has_begun = False
    called: set[str] = set()
    for item in items:
        if "projectHash" in item and not log.session_id:
            log.session_id, log.is_subagent = string(item.get("sessionId")), item.get("kind") == "subagent"
            if log.is_subagent:  # its file lies in a folder named after its parent
                log.session_id = subagent_session(items.path.parent.name, log.session_id)
        listed = records((record(item, "$set") or item).get("messages"))
        opening = text_of((listed or [item])[0].get("content"))
        if opening.startswith("<session_context>") and (folder := _FOLDER.search(opening)):
            log.cwd = folder[1]
        # Later lists are the model's view of the history, with summaries and new ids.
        for message in [item] if "id" in item else listed:
            calls = {string(call.get("id")) for call in records(message.get("toolCalls"))}
            if not has_begun or message is item or calls - called:
                yield message
            called |= calls
        has_begun |= "id" in item


def _latest(messages: Iterable[Record]) -> Iterator[Record]:
    """A message is written again as its tokens and calls come in."""
    held: dict[str, Record] = {}
    for message in messages:
        earlier = held.get(name := string(message.get("id")), {})
        calls = {string(c.get("id")): c for m in (earlier, message) for c in records(m.get("toolCalls"))}
        held[name] = earlier | message | {"toolCalls": list(calls.values())}
        if len(held) > HELD_ACTIONS:
            yield held.pop(next(iter(held)))
    yield from held.values()


def _read_reply(log: Transcript, reply: Record) -> None:
    log.model = string(reply.get("model")) or log.model
    for thought in records(reply.get("thoughts")):
        log.thought(string(thought.get("description")))
    # The first action bears the tokens: it may be stored before the others are written.
    spent = usage_of(*(record(reply, "tokens").get(name) for name in _COUNTS))
    if (words := words_in(reply.get("content"))).strip():
        log.said(words, _id_of(log, reply))
        log.spent(spent)
        spent = {}
    for request in reply["toolCalls"]:
        call_id, tool = string(request.get("id")), string(request.get("name"))
        call = log.called(call_id, tool, request.get("args"), trust_id=True)
        if request.get("status") in ("success", "error", "cancelled"):
            finish(log, call, request.get("result"), request["status"])
        log.spent(spent)
        spent = {}
    log.spent(spent)


def _id_of(log: Transcript, message: Record) -> str:
    name = string(message.get("id"))
    return name and call_action_id(log.session_id, name)
