"""Every rule of a few plain shapes that a call breaks."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from errata.auditors.outcomes.drafts.habits import MAX_FIELDS, Call, Habits, Lookup

MAX_CONDITIONS = 40

_ROUND_NUMBERS = [
    *range(10),
    *(round(first * 10**power) for power in range(1, 7) for first in (1, 1.5, 2, 2.5, 3, 4, 5, 7.5)),
]
_MAX_LIST_BOUND = 20


class Candidate(NamedTuple):
    name: str
    tools: tuple[str, ...]
    require: str
    message: str
    is_common_sense: bool = False
    """It would be a fair rule for any agent, and so needs less evidence."""
    leniency: float = 0
    """Of rules that the same sessions break, the one that forbids least is drafted, as no more is known."""


class _Condition(NamedTuple):
    cel: str
    words: str
    reads_record: bool
    share: float = 0.5
    """How often it holds."""


def broken_by(call: Call, earlier: Sequence[Call], habits: Habits) -> Iterator[Candidate]:
    """For a call that changes something."""
    if any(each.failed and (each.tool, each.args) == (call.tool, call.args) for each in earlier):
        yield _no_repeat(habits.changers())
    yield from _bounds(call)
    own = list(_choices(call.tool, "args", call.args, habits))
    yield from (_forbidding(call.tool, chosen) for chosen in _ones_and_pairs(own))
    for lookup in habits.lookups(call.tool):
        if lookup.key not in call.args:
            continue
        if not any(each.tool == lookup.tool and lookup.finds(each, call) for each in earlier):
            usual = habits.usually_after(lookup)
            yield _read_first(
                lookup, usual if call.tool in usual else (call.tool,), is_usual=call.tool in usual
            )
        sources = habits.sources(lookup)
        states = [each.result for each in earlier if each.tool in sources and lookup.finds(each, call)]
        if states and isinstance(record := states[-1], dict):
            conditions = [
                *own,
                *_choices(lookup.tool, "result", record, habits),
                *_comparisons(call, record, lookup),
            ]
            for chosen in _ones_and_pairs(conditions):
                if any(condition.reads_record for condition in chosen):
                    yield _forbidding(call.tool, chosen, _latest_record(lookup, sources))


def _no_repeat(tools: tuple[str, ...]) -> Candidate:
    require = "!calls.exists(c, c.failed && c.tool == action.tool && c.args == args)"
    message = "This very call has failed before. Read its error, and change the call or tell the user."
    return Candidate("no_repeat_of_a_failed_call", tools, require, message, is_common_sense=True)


def _read_first(lookup: Lookup, tools: tuple[str, ...], *, is_usual: bool) -> Candidate:
    require = f"calls.exists(c, c.tool == {_literal(lookup.tool)} && {_same_record(lookup)})"
    name = f"{lookup.tool}_first" if is_usual else f"{lookup.tool}_before_{tools[0]}"
    return Candidate(name, tools, require, f"Call {lookup.tool} with this {lookup.key} first.", is_usual)


def _bounds(call: Call) -> Iterator[Candidate]:
    for field, value in list(call.args.items())[:MAX_FIELDS]:
        place, name = _field("args", field), f"{call.tool}_{field}_limit"
        if isinstance(value, list):
            for most in range(1, min(len(value), _MAX_LIST_BOUND)):
                message = f"{call.tool} takes at most {most} in {field}."
                yield Candidate(name, (call.tool,), f"size({place}) <= {most}", message, leniency=most)
        elif _is_number(value) and not field.lower().endswith("id"):
            for most in (number for number in _ROUND_NUMBERS if number < value):
                message = f"The {field} of {call.tool} is at most {most:,}."
                yield Candidate(name, (call.tool,), f"{place} <= {most}", message, leniency=most)


def _choices(tool: str, part: str, fields: dict[str, Any], habits: Habits) -> Iterator[_Condition]:
    is_record = part == "result"
    for field, value in fields.items():
        place, whose = (
            _field("record" if is_record else "args", field),
            "the record's" if is_record else "its",
        )
        choices = habits.choices(tool, part, field)
        for choice in choices if value in choices else ():
            if choice == value or len(choices) > 2:
                sign, verb = ("==", "is") if choice == value else ("!=", "is not")
                shown, share = _literal(choice), habits.share(tool, part, field, choice)
                words = f"{whose} {field} {verb} {shown}"
                yield _Condition(
                    f"{place} {sign} {shown}", words, is_record, share if sign == "==" else 1 - share
                )


def _comparisons(call: Call, record: dict[str, Any], lookup: Lookup) -> Iterator[_Condition]:
    for field, value in list(call.args.items())[:MAX_FIELDS]:
        given, known, stored = _field("args", field), _field("record", field), record.get(field)
        if isinstance(value, list) and isinstance(stored, list) and len(value) != len(stored):
            yield _Condition(f"size({given}) != size({known})", f"it changes the number of {field}", True)
        elif isinstance(value, str) and isinstance(stored, str) and field != lookup.key:
            sign, verb = ("==", "keeps") if value == stored else ("!=", "changes")
            yield _Condition(f"{given} {sign} {known}", f"it {verb} the record's {field}", True)
        elif _is_number(value):
            for other, limit in list(record.items())[:MAX_FIELDS]:
                if _is_number(limit) and value > limit and not other.lower().endswith("id"):
                    words = f"its {field} is more than the record's {other}"
                    yield _Condition(f"{given} > {_field('record', other)}", words, True)


def _ones_and_pairs(conditions: list[_Condition]) -> Iterator[tuple[_Condition, ...]]:
    kept = sorted(conditions)[:MAX_CONDITIONS]
    return (chosen for size in (1, 2) for chosen in combinations(kept, size))


def _forbidding(tool: str, conditions: tuple[_Condition, ...], around: str = "@") -> Candidate:
    test = f"!({' && '.join(condition.cel for condition in conditions)})"
    message = f"Don't call {tool} when {' and '.join(condition.words for condition in conditions)}."
    fields = dict.fromkeys(
        re.findall(r"\w+", condition.cel.partition(" ")[0])[-1] for condition in conditions
    )
    leniency = -math.prod(condition.share for condition in conditions)
    head, _, tail = around.rpartition("@")
    return Candidate("_".join([tool, *fields]), (tool,), head + test + tail, message, leniency=leniency)


def _latest_record(lookup: Lookup, sources: tuple[str, ...]) -> str:
    """With an @ for what must hold of it."""
    tools = f"== {_literal(lookup.tool)}" if len(sources) == 1 else f"in {_literal(sources)}"
    return (
        f"cel.bind(seen, calls.filter(c, c.tool {tools}\n    && {_same_record(lookup)}),\n"
        "  size(seen) == 0 || cel.bind(record, seen[size(seen) - 1].result,\n    @))"
    )


def _same_record(lookup: Lookup) -> str:
    return f"!c.failed && {_field('c.args', lookup.own_key)} == {_field('args', lookup.key)}"


def _field(owner: str, name: str) -> str:
    return (
        f"{owner}.{name}"
        if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and name != "in"
        else f"{owner}[{_literal(name)}]"
    )


def _literal(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)
