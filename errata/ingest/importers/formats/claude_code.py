"""Claude Code's transcripts (`~/.claude/projects`), and its `--output-format stream-json`."""

import re
from collections.abc import Iterable, Iterator

from errata.ingest.importers.chat import has_known_blocks, read_content
from errata.ingest.importers.claude_code_hooks import AGENT, NOT_A_PROMPT, session_of
from errata.ingest.importers.transcript import HELD_ACTIONS, Transcript
from errata.schemas.loose_json import Record, first, record, records, string, text_of
from errata.schemas.usage import add_usage, provider_usage

_NOTES = ("file-history-snapshot", "queue-operation")
_OF_A_SESSION = {"sessionId", "session_id"}
_STOPPED = ("[Request interrupted by user", "The user doesn't want to ")
_INSTEAD = re.compile(r"(?:the user said|reason for the rejection):\s*(.*)", re.DOTALL)
# A command that prompts the model opens so. One that the program answers itself opens with its name.
_COMMAND = re.compile(
    r"\s*<command-message>[^<]*</command-message>\s*<command-name>([^<]*)</command-name>"
    r"(?:\s*<command-args>(.*)</command-args>)?",
    re.DOTALL,
)
_FROM_A_PROGRAM = ("<teammate-message", "Stop hook feedback:", "This session is being continued from")


def recognises(item: Record) -> bool:
    kind = item.get("type")
    in_session = "sessionId" in item or ("session_id" in item and "uuid" in item)
    spoken = kind in ("user", "assistant") and "role" in record(item, "message")
    return spoken or kind in _NOTES or "leafUuid" in item or (in_session and kind == "system")


def understands(item: Record) -> bool:
    message = record(item, "message")
    if item.get("type") == "assistant":
        return "content" in message and has_known_blocks(message)
    return message.get("role") != "assistant" and (recognises(item) or bool(item.keys() & _OF_A_SESSION))


def read(items: Iterable[Record]) -> Iterator[Record]:
    whole = Transcript(AGENT)
    sessions: dict[str, Transcript] = {}
    totals: dict[str, Record] = {}
    for line in items:
        if line.get("subtype") == "init":  # a stream names its folder only here
            whole.cwd = string(line.get("cwd"))
            whole.agent = "qwen-code" if "qwen_code_version" in line else AGENT
        if whole.agent != AGENT:  # Qwen Code copies this stream, but its input includes the cache
            counts = record(record(line, "message") or line, "usage")
            counts["prompt_tokens"] = counts.get("input_tokens")
        if line.get("type") in ("user", "assistant", "attachment"):
            subagent = string(first(line, "agentId", "parent_tool_use_id"))
            subagent = subagent or ("subagent" if line.get("isSidechain") else "")
            session_id = session_of(string(first(line, "sessionId", "session_id")), subagent)
            if session_id not in sessions:
                sessions[session_id] = whole.beside(session_id, is_subagent=bool(subagent))
                sessions[session_id].cwd = whole.cwd
            log = sessions[session_id]
            _read_line(log, line, {"role": line["type"]} | record(line, "message"))
            yield from log.rows(keep=HELD_ACTIONS)
        elif line.get("type") == "result" and (session_id := string(line.get("session_id"))) in sessions:
            # A stream's replies hold a placeholder for their output. Here are the turn's tokens, and the
            # cost of all turns so far.
            total = add_usage(totals.get(session_id, {}), provider_usage(line.get("usage")))
            totals[session_id] = total | provider_usage({}, line.get("total_cost_usd"))
            sessions[session_id].spent_in_all(totals[session_id])
    for log in sessions.values():
        yield from log.rows()


def _read_line(log: Transcript, line: Record, message: Record) -> None:
    log.time, log.version = line.get("timestamp"), string(line.get("version"))
    log.cwd = string(line.get("cwd")) or log.cwd
    if message["role"] == "attachment":
        queued = record(line, "attachment")  # typed while the agent was at work
        if queued.get("type") == "queued_command" and queued.get("commandMode", "prompt") == "prompt":
            _read_turn(log, line | queued, _blocks(queued.get("prompt")))
    elif message["role"] == "user":
        blocks = _blocks(message.get("content"))
        read_content(log, message | {"content": _from_the_user(line, blocks)}, by_person=False)
        _read_turn(log, line, blocks)
    elif message.get("model") != "<synthetic>":  # the program's own notices
        log.model = string(message.get("model"))
        read_content(log, message, line_id=string(line.get("uuid")))
        # One reply is spread over lines, each with the count so far. Thinking alone makes no action yet.
        if any("thinking" not in string(block.get("type")) for block in _blocks(message.get("content"))):
            log.spent(provider_usage(message.get("usage"), line.get("costUSD")), string(message.get("id")))


def _blocks(content: object) -> list[Record]:
    return records(content) or [{"type": "text", "text": text_of(content)}]


def _read_turn(log: Transcript, line: Record, blocks: list[Record]) -> None:
    """Named by its line, which a resumed session repeats."""
    line_id = string(line.get("uuid"))
    if line.get("isSynthetic") or record(line, "origin").get("kind", "human") != "human":
        return
    for block in blocks:
        text = text_of(block.get("content") if block.get("is_error") else block.get("text"))
        if text.startswith(_STOPPED) and (block.get("is_error") or text.startswith("[")):
            instead = _INSTEAD.search(text)
            log.heard(instead[1] if instead else "", line_id and f"{line_id}/stop", interrupted=True)
        elif command := _COMMAND.match(text):
            log.heard(f"{command[1]} {command[2] or ''}", line_id)
    words = text_of([block for block in _from_the_user(line, blocks) if "text" in block])
    if not words.lstrip().startswith(_FROM_A_PROGRAM):
        log.heard(words, line_id)


def _from_the_user(line: Record, blocks: list[Record]) -> list[Record]:
    made_up = line.get("isMeta") or line.get("isCompactSummary")
    return [b for b in blocks if "text" not in b or not (made_up or NOT_A_PROMPT.match(string(b["text"])))]
