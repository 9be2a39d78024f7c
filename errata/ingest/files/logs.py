"""The rows of an agent's log, and word of whatever in it went unread."""

import re
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

from errata.ingest.files.json_lines import TOO_DEEP
from errata.ingest.files.row import CUT_OFF, Row
from errata.ingest.importers.formats import Format, Items
from errata.schemas.loose_json import Record

MAX_BAD_LINES = 1_000
"""So many of a log's unreadable lines are reported."""

_AGENTS_TURN = re.compile(
    r'"(role|type|from|source)":\s*"(assistant|model|gpt|gemini|agent)[".]|"(gen_ai|llm|ai)\.|"tool_?(name|calls?|use)"'
    r'|<tool_call>|"call_id"',
    re.IGNORECASE,
)
_NO_ACT = re.compile(
    r'"(<synthetic>|thinking|redacted_thinking|SystemPromptEvent|base_instructions)"|"action":\s*"system"'
)
_UNREAD = (
    "this looks like a log in the format {}, but none of the agent's turns in it could be read. "
    "It may be another program's, or a version that Errata doesn't know"
)
_STRANGE = (
    "this holds a turn of the agent's that the format {} doesn't have, so it was not read in full. "
    "If it is another program's, give it a file of its own"
)


def as_record(value: object) -> Record:
    return value if isinstance(value, dict) else {"messages": value}


def imported(format_: Format, rows: Iterator[Row], on_empty: Callable[[Path], None]) -> Iterator[Row]:
    """`on_empty` hears of a log that really holds no turn."""
    name, understands = format_.__name__.rpartition(".")[2], getattr(format_, "understands", None)
    unread: list[Row] = []
    strange: list[Row] = []
    last = first_row = next(rows)
    turn: Row | None = None
    types: set[str] = set()

    def values() -> Iterator[Record]:
        nonlocal last, turn
        for last in chain([first_row], rows):
            if not last.problem:
                turn = turn or (last if _is_agents_turn(last) else None)
                item = as_record(last.value)
                is_missed = understands and not understands(item) and _is_agents_turn(last)
                if is_missed and len(strange) < MAX_BAD_LINES:
                    strange.append(_refused(last, _STRANGE.format(name)))
                yield item
            elif last.problem != CUT_OFF and len(unread) < MAX_BAD_LINES:  # an agent at work is mid-line
                unread.append(_short(last))

    path = Path(first_row.source)
    try:
        for value in format_.read(Items(values(), path.absolute())):
            types.add(value.get("action_type", "outcome"))
            yield Row(first_row.source, last.line, value)
    except RecursionError:
        unread.append(Row(last.source, last.line, None, problem=TOO_DEEP))
    if turn and types <= {"user_message"}:
        strange = [_refused(turn, _UNREAD.format(name))]
    elif not (types or unread):
        on_empty(path)
    yield from unread + strange


def _is_agents_turn(row: Row) -> bool:
    """In any format, known or not. A thought alone, or a notice of the program's, is none."""
    return bool(_AGENTS_TURN.search(row.text)) and not _NO_ACT.search(row.text)


def _refused(row: Row, problem: str) -> Row:
    return _short(row)._replace(value=None, problem=problem)


def _short(row: Row) -> Row:
    return row._replace(text=row.text[: 2**16])
