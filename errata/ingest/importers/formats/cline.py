"""The `api_conversation_history.json` of a task of Cline, or of its fork Roo Code."""

import re
from collections.abc import Iterator

from errata.ingest.importers.calls import exit_failure, failure
from errata.ingest.importers.chat import messages_in
from errata.ingest.importers.formats import Items
from errata.ingest.importers.transcript import HELD_ACTIONS, Transcript
from errata.schemas.loose_json import Record, record, records, string, text_of

_TOOLS = (
    "execute_command|read_file|write_to_file|replace_in_file|apply_patch|apply_diff|insert_content|"
    "search_and_replace|search_files|list_files|list_code_definition_names|codebase_search|browser_action|"
    "use_mcp_tool|access_mcp_resource|load_mcp_documentation|web_fetch|web_search|ask_followup_question|"
    "attempt_completion|plan_mode_respond|act_mode_respond|new_task|new_rule|condense|summarize_task|"
    "report_bug|focus_chain|generate_explanation|use_skill|use_subagents|update_todo_list|switch_mode"
)
_CALL = re.compile(rf"<({_TOOLS})>(?=\s*<)(.*?)(?:</\1>|\Z)", re.DOTALL)
_ARGUMENT = re.compile(r"<(\w+)>(.*)</\1>", re.DOTALL)
_THOUGHT = re.compile(r"<thinking>(.*?)(?:</thinking>|\Z)", re.DOTALL)
_RESULT = re.compile(r"\[(\w+)(?: .*?)?\] Result:\n?", re.DOTALL)
_SAID = re.compile(r"<(task|feedback|answer|user_message)>(.*)</\1>", re.DOTALL)
_FOLDER = re.compile(r"# Current (?:Working|Workspace) Directory \((.+)\) Files")
_EXIT_CODE = re.compile(r"Command [^\n]*?[Ee]xit code:? (-?[0-9]+)")
_DIALOGUE = ("attempt_completion", "ask_followup_question", "plan_mode_respond")
_DENIED = "The user denied this operation"
_FAILED = ("The tool execution failed", "<error>", _DENIED)


def recognises(item: Record) -> bool:
    texts = (text_of(message.get("content")) for message in messages_in(item)[:2])
    return any("<environment_details>" in text or text.startswith("<task>\n") for text in texts)


def read(items: Items) -> Iterator[Record]:
    is_in_place = items.path.parent.parent.name == "tasks"
    log = Transcript("cline", items.path.parent.name if is_in_place else "")
    for message in (message for item in items for message in messages_in(item)):
        content = message.get("content")
        blocks = records(content) or [{"text": text_of(content)}]
        log.time = message.get("ts", log.time)
        log.model = string(record(message, "modelInfo").get("modelId")) or log.model
        if message.get("role") == "assistant":
            _read_reply(log, blocks)
        elif message.get("role") == "user":
            _read_answer(log, blocks)
        yield from log.rows(keep=HELD_ACTIONS)
    yield from log.rows()


def _read_reply(log: Transcript, blocks: list[Record]) -> None:
    while log.answered(""):  # a result comes in the very next message, or never
        pass
    text = text_of([block for block in blocks if "text" in block])
    for thought in _THOUGHT.findall(text) + [string(block.get("thinking")) for block in blocks]:
        log.thought(thought)
    text = _THOUGHT.sub("", text)
    words, interrupted, _ = _CALL.sub("", text).partition("[Response interrupted by user]")
    log.said(words.strip())
    for tool, written in _CALL.findall(text):
        log.called("", tool, {name: value.strip("\n") for name, value in _ARGUMENT.findall(written)})
    for use in (block for block in blocks if block.get("type") == "tool_use"):
        log.called(string(use.get("id")), string(use.get("name")), use.get("input"))
    if interrupted:
        log.heard("", interrupted=True)


def _read_answer(log: Transcript, blocks: list[Record]) -> None:
    """Results come in the user's name. A heading and its result may be two blocks, or one."""
    texts = iter(blocks)
    for block in texts:
        text = text_of(block.get("content") if "tool_use_id" in block else block)
        heading = _RESULT.match(text)
        if heading or "tool_use_id" in block:
            text = text[heading.end() :] or text_of(next(texts, None)) if heading else text
            _read_result(log, string(block.get("tool_use_id")), text)
            continue
        text, _, details = text.partition("<environment_details>")
        if folder := _FOLDER.search(details):
            log.cwd = folder[1]
        if said := _SAID.search(text):
            log.told(said[2])


def _read_result(log: Transcript, call_id: str, text: str) -> None:
    call = log.answered(call_id)
    said = _SAID.search(text)
    if call:
        exited = _EXIT_CODE.match(text)
        call.finish(
            text,
            error=failure(text) if text.startswith(_FAILED) else exit_failure(exited and exited[1], text),
        )
    if text.startswith(_DENIED):
        log.heard(said[2] if said else "", interrupted=True)
    elif said and (text.startswith("The user ") or (call and call.fields["tool"] in _DIALOGUE)):
        log.told(said[2])
