"""Verifies one memory: the three levels, the hallucination rules and its quality."""

from collections.abc import Iterator
from datetime import date
from itertools import combinations
from math import prod
from typing import Any

from errata.processors.verification.certainty import check_certainty
from errata.processors.verification.date_rules import certain_date, check_dates, phrases_behind
from errata.processors.verification.entity_rules import (
    check_inventions,
    check_resolutions,
    is_surely_the_user,
)
from errata.processors.verification.history import (
    History,
    Remembered,
    check_history,
    check_mixing,
    digest_of,
    session_stems,
)
from errata.processors.verification.memory import MAX_TEXT_CHARS, Memory, period_of
from errata.processors.verification.quality import memory_quality
from errata.processors.verification.result import Finding, Verification, Words, quoted
from errata.processors.verification.rules import HALLUCINATIONS
from errata.processors.verification.schema import check_schema
from errata.processors.verification.statements import announces_change, find_statements
from errata.processors.verification.words import content_stems

MAX_FINDINGS = 20

_NEED_ENGLISH = (
    "date_fabrication",
    "inconsistent_date",
    "confidence_inflation",
    "false_verification",
    "unsupported_claim",
    "contradicts_history",
)
_NEED_TEXT = (*_NEED_ENGLISH, "entity_invention", "context_mixing")


def verify_memory(memory: Memory, history: History, max_history: int) -> Verification:
    """The memory then joins the `history`, which keeps its latest `max_history`."""
    skipped = _not_evaluated(memory)
    findings = [*check_schema(memory), *check_resolutions(memory)]
    digest = None
    if "entity_invention" not in skipped:
        digest = digest_of(memory)
        related = history.related(digest, memory.settings.history_days, content_stems(memory.content))
        findings += check_inventions(memory, session_stems(digest, related))
        findings += check_mixing(memory, digest, related)
        if memory.is_english:
            findings += [*check_dates(memory), *check_certainty(memory), *_check_reversals(memory)]
            findings += check_history(memory, digest, related)
        history.add(digest, max_history)
    findings = [finding for finding in findings if finding.rule not in memory.settings.disabled]
    return Verification(
        action_id=memory.action.action_id,
        findings=tuple(findings[:MAX_FINDINGS]),
        hallucination_score=1.0 - prod(1 - f.confidence for f in findings if f.rule in HALLUCINATIONS),
        quality_score=memory_quality(memory, _inner_contradictions(findings, digest)),
        dates=tuple(
            {"text": phrase.text, "value": str(day) if (day := phrase.reading.value) else None}
            for phrase in memory.dates
        ),
        not_evaluated=skipped,
        evaluated=digest is not None,
        correction=_correction(memory, findings) or None,
    )


def _not_evaluated(memory: Memory) -> dict[str, str]:
    if not memory.text:
        return dict.fromkeys(_NEED_TEXT, "there is no input.text")
    if len(memory.text) > MAX_TEXT_CHARS:
        return dict.fromkeys(_NEED_TEXT, f"input.text has over {MAX_TEXT_CHARS:,} characters")
    if not memory.is_english:
        return dict.fromkeys(_NEED_ENGLISH, "the text is not English")
    return {} if memory.user else {"contradicts_history": "there is no input.user or user_id"}


def _check_reversals(memory: Memory) -> Iterator[Finding]:
    """A restatement that drops or adds a "not" says what the input doesn't."""
    if not memory.restatements():
        return
    # "I quit smoking" is fairly "doesn't smoke", so after a change only the very same terms are compared.
    is_change = announces_change(memory.text)
    said = find_statements(memory.text, memory.user, memory.dates)
    for field, text in memory.restatements():
        for statement in find_statements(text, memory.user, memory.dates_in(text)):
            same_matter = [
                source
                for source in said
                if statement.is_about(source) and (not is_change or statement.terms == source.terms)
            ]
            if same_matter and all(statement.denied != source.denied for source in same_matter):
                message = f"{quoted(statement.text)} reverses {quoted(same_matter[0].text)}."
                yield Finding("unsupported_claim", message, Words.whole(field, statement.text), 0.85)


def _inner_contradictions(findings: list[Finding], digest: Remembered | None) -> int:
    statements = digest.statements if digest and not digest.announces_change else ()
    return sum(later.conflicts_with(first) for first, later in combinations(statements, 2)) + sum(
        finding.rule == "inconsistent_date" or finding.words.field.endswith(".resolved_value")
        for finding in findings
    )


def _correction(memory: Memory, findings: list[Finding]) -> dict[str, Any]:
    fired = {finding.rule for finding in findings}
    patch: dict[str, Any] = {}
    resolved: dict[int, str | None] = {}
    if "inconsistent_date" in fired:
        day = certain_date(memory.dates)
        if day and _is_another_day(memory.output.get("resolved_date"), day):
            patch["resolved_date"] = str(day)
        for entity in memory.entities:
            day = certain_date(phrases_behind(entity, memory)) if entity.is_date else None
            if day and _is_another_day(entity.resolved, day):
                resolved[entity.index] = str(day)
    if "unresolved_entity" in fired:
        resolved |= {e.index: memory.user for e in memory.entities if is_surely_the_user(e, memory)}
    if resolved:  # a merge patch replaces a list whole
        patch["entities"] = [
            entity | {"resolved_value": resolved[index]} if index in resolved else entity
            for index, entity in enumerate(memory.output["entities"])
        ]
    return patch


def _is_another_day(given: Any, day: date) -> bool:
    """The right day with a time of day is left as it is."""
    return given is not None and period_of(given) != (day, day)
