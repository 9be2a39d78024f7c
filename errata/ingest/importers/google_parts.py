"""What Gemini CLI and its fork Qwen Code share: the parts of a message, and their shell's report."""

import re
from typing import Any

from errata.ingest.importers.calls import Call, exit_failure, failure
from errata.ingest.importers.transcript import Transcript
from errata.schemas.loose_json import Record, first, number, record, records, text_of
from errata.schemas.usage import usage

_EXIT_CODE = re.compile(r"^Exit Code: (-?[0-9]+)(?=\n(?:Signal|Background PIDs|Process Group)|\s*\Z)", re.M)
_OPENING = re.compile(
    r"(?:Command: .*?\nDirectory: [^\n]*\n)?(?:Output|Stdout): (?:\(empty\)$)?", re.S | re.M
)
_CLOSING = re.compile(
    r"(?:Error|Stderr): \((?:none|empty)\)|(?:Exit Code|Signal|Background PIDs|Process Group PGID): .*"
)
# What the program writes in the user's name.
_NOT_A_PROMPT = ("<session_context>", "<system-reminder>", "<state_snapshot>", "<hook_context>", "System: ")


def words_in(content: Any) -> str:
    """Without thoughts, calls and results."""
    parts = content if isinstance(content, list) else [content]
    spoken = (
        part.get("text") if isinstance(part, dict) and not part.get("thought") else part for part in parts
    )
    return "\n".join(text for text in spoken if isinstance(text, str) and not text.startswith(_NOT_A_PROMPT))


def finish(log: Transcript, call: Call, parts: Any, status: Any) -> None:
    """A command that exits with 1 has the status `success` too."""
    response = next((r for part in records(parts) if (r := record(part, "functionResponse", "response"))), {})
    text = text_of(first(response, "error", "output") or response or words_in(parts))
    text, error = result_of(text, is_command=call.effects[0][0] == "shell")
    has_failed = status in ("error", "cancelled") or response.get("error")
    call.finish(text, error=error or (failure(text) if has_failed else None))
    if status == "cancelled":
        log.heard("", interrupted=True)


def result_of(report: str, *, is_command: bool) -> tuple[str, str | None]:
    text = report.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    return command_result(text) if is_command else (text, None)


def command_result(report: str) -> tuple[str, str | None]:
    """What a command printed, and its error.

    The labels around it go: they would hide a test runner's first line, and a process's number would make
    equal results look different.
    """
    opening = _OPENING.match(report)
    lines = report[opening.end() if opening else 0 :].split("\n")
    while lines and _CLOSING.fullmatch(lines[-1]):
        lines.pop()
    text = "\n".join(lines)
    return text, exit_failure(next(reversed(_EXIT_CODE.findall(report)), None), text)


def usage_of(prompt: Any, cached: Any, output: Any, thoughts: Any, total: Any) -> Record:
    """Google counts thoughts beside the output and other providers within it. The total tells which."""
    asked, written, thought, in_all = (number(count) or 0 for count in (prompt, output, thoughts, total))
    is_within = in_all == asked + written
    return usage(prompt, cached, output if is_within or not thought else written + thought)
