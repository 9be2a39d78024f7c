"""Claude Code's transcripts (`~/.claude/projects`), and its `--output-format stream-json`."""

import re
from collections.abc import Iterable, Iterator

from errata.ingest.importers.chat import read_content
from errata.ingest.importers.claude_code_hooks import AGENT, session_of
from errata.ingest.importers.transcript import HELD_ACTIONS, Transcript
from errata.schemas.loose_json import Record, first, record, records, string, text_of
from errata.schemas.usage import provider_usage

_NOTES = ("file-history-snapshot", "queue-operation")
# What the program writes in the user's name.
_NOT_A_PROMPT = re.compile(
    r"\s*(<(local-command|command-|bash-|system-reminder|task-notification|ide_)|\[Request interrupted)"
)


def recognises(item: Record) -> bool:
    kind = item.get("type")
    in_session = "sessionId" in item or ("session_id" in item and "uuid" in item)
    spoken = kind in ("user", "assistant") and "role" in record(item, "message")
    return spoken or kind in _NOTES or "leafUuid" in item or (in_session and kind == "system")


def read(items: Iterable[Record]) -> Iterator[Record]:
    sessions: dict[str, Transcript] = {}
    for line in items:
        if line.get("type") in ("user", "assistant"):
            session_id = _session_id(line)
            log = sessions.get(session_id) or sessions.setdefault(session_id, Transcript(AGENT, session_id))
            _read_line(log, line, {"role": line["type"]} | record(line, "message"))
            yield from log.rows(keep=HELD_ACTIONS)
    for log in sessions.values():
        yield from log.rows()


def _session_id(line: Record) -> str:
    subagent = string(first(line, "agentId", "parent_tool_use_id"))
    subagent = subagent or ("subagent" if line.get("isSidechain") else "")
    return session_of(string(first(line, "sessionId", "session_id")), subagent)


def _read_line(log: Transcript, line: Record, message: Record) -> None:
    log.time, log.version = line.get("timestamp"), string(line.get("version"))
    log.cwd = string(line.get("cwd")) or log.cwd
    if message["role"] == "user":
        read_content(log, message | {"content": _from_the_user(line, message.get("content"))})
    elif message.get("model") != "<synthetic>":  # the program's own notices
        log.model = string(message.get("model"))
        read_content(log, message, line_id=string(line.get("uuid")))
        # One reply is spread over lines, each with the count so far. Thinking alone makes no action yet.
        if any("thinking" not in string(block.get("type")) for block in records(message.get("content"))):
            log.spent(provider_usage(message.get("usage"), line.get("costUSD")), string(message.get("id")))


def _from_the_user(line: Record, content: object) -> list[Record]:
    blocks = records(content) or [{"type": "text", "text": text_of(content)}]
    made_up = line.get("isMeta") or line.get("isCompactSummary")
    return [b for b in blocks if "text" not in b or not (made_up or _NOT_A_PROMPT.match(string(b["text"])))]
