"""`entity_invention` and `unresolved_entity`: who and what the memory is about."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from errata.processors.verification.facts import TITLES, Mentions, find_names, find_numbers, is_calendar_word
from errata.processors.verification.memory import Entity, Memory, period_of
from errata.processors.verification.result import Finding, Words, quoted
from errata.processors.verification.words import (
    FUNCTION_WORDS,
    PLURAL_SELF,
    SINGULAR_SELF,
    fold,
    stem,
    word_set,
    words_of,
)

_THE_SPEAKER = word_set("user speaker self")
_QUOTATION = re.compile(r"[\"“][^\"“”]*[\"”]|(?<!\w)['‘].*?['’](?!\w)")
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_TIME_OF_DAY = re.compile(r"\d\d?(?::\d\d)? ?[ap]m|\d\d?:\d\d", re.IGNORECASE)
_SHORTEST_MISSPELLING = 6


def check_inventions(memory: Memory, session_stems: set[str]) -> Iterator[Finding]:
    """`session_stems` are the words said earlier in the session, which the memory may draw on."""
    said = Mentions(f"{memory.text}\n{memory.user or ''}")
    for entity in memory.entities:
        if not _is_mentioned(entity, memory, said):
            message = f"The input doesn't mention {quoted(entity.value)}."
            yield Finding("entity_invention", message, entity.words(), 0.95)
    if not memory.is_english:
        return
    listed = Mentions(" \n".join(f"{entity.value} {entity.resolved or ''}" for entity in memory.entities))
    for field, text in memory.restatements():
        dated = {at for phrase in memory.dates_in(text) for at in range(phrase.start, phrase.end)}
        additions = [
            (word.start, word.end)
            for word in find_names(text)
            if not (_is_known(word.text, said) or word.text in listed or is_calendar_word(word.text))
            and stem(word.text) not in session_stems
        ] + [
            (number.start, number.end)
            for number in find_numbers(text)
            if number.firm and number.value not in said.numbers | listed.numbers | session_stems
            if ":" not in number.value
        ]
        for start, end in [span for span in additions if span[0] not in dated][:1]:
            message = f"{field.removeprefix('output.')} adds {quoted(text[start:end])} to the input."
            yield Finding("entity_invention", message, Words.within(field, text, start, end), 0.8)


def _is_mentioned(entity: Entity, memory: Memory, said: Mentions) -> bool:
    is_a_time_of_day = _TIME_OF_DAY.fullmatch(entity.value)
    if entity.is_date and not is_a_time_of_day and (period_of(entity.value) or memory.dates):
        return True  # the date rules judge it
    if _UNSPACED_SCRIPT.search(entity.value) or not words_of(entity.value):
        return fold(entity.value) in fold(memory.text)
    numbers = list(find_numbers(entity.value))
    are_numbers_said = all(number.value in said.numbers for number in numbers)
    if is_a_time_of_day:
        return are_numbers_said
    words = [word for word in words_of(entity.value) if word not in FUNCTION_WORDS | TITLES]
    if not words and not (entity.is_speaker or entity.is_speakers_group):
        words = words_of(entity.value)  # Will, May and the US are spelt like function words
    if are_numbers_said:
        counted = {word for number in numbers for word in words_of(entity.value[number.start : number.end])}
        words = [word for word in words if word not in counted]
    initials = "".join(word[:1] for word in words).upper()
    return (
        all(_is_known(word, said, exactly=entity.type == "person") for word in words)
        or "".join(words) in said
        or (len(words) > 1 and initials in re.findall(r"\w+", memory.text.replace(".", "")))
    )


def _is_known(word: str, said: Mentions, *, exactly: bool = False) -> bool:
    """A word may mend the input's spelling, but a person's name may not: Daniela isn't Daniel."""
    if word in said or word in _THE_SPEAKER or said.has_initials(word):
        return True
    is_long = not exactly and len(word) >= _SHORTEST_MISSPELLING and word.isalpha()
    return is_long and bool(get_close_matches(word, [w for w in said.words if w[:1] == word[0]], 1, 0.88))


def check_resolutions(memory: Memory) -> Iterator[Finding]:
    first_of_value: dict[str, Entity] = {}
    for entity in memory.entities:
        if fault := _pronoun_fault(entity, memory):
            yield Finding("unresolved_entity", f"{quoted(entity.value)} {fault}.", entity.words())
        elif entity.resolved and not _is_quoted(entity, memory):
            first = first_of_value.setdefault(fold(entity.value), entity)
            if first.referents != entity.referents:
                both = f"{quoted(first.resolved)} and {quoted(entity.resolved)}"
                message = f"{quoted(entity.value)} has two values, {both}."
                yield Finding("unresolved_entity", message, entity.words("resolved_value"))


def is_surely_the_user(entity: Entity, memory: Memory) -> bool:
    """An "I" that is unresolved or resolved to another, where no quotation could make it somebody else."""
    is_wrong = entity.is_speaker and _pronoun_fault(entity, memory) is not None
    return is_wrong and bool(memory.user) and not _is_quoted(entity, memory)


def _is_quoted(entity: Entity, memory: Memory) -> bool:
    is_pronoun = entity.is_speaker or entity.is_speakers_group
    return is_pronoun and any(fold(entity.value) in words_of(q) for q in _QUOTATION.findall(memory.text))


def _pronoun_fault(entity: Entity, memory: Memory) -> str | None:
    if not (entity.is_speaker or entity.is_speakers_group):
        return None
    if not entity.resolved or fold(entity.resolved) in SINGULAR_SELF | PLURAL_SELF:
        return "is not resolved"
    if not memory.user or _is_quoted(entity, memory):
        return None
    is_alone = fold(entity.resolved) == fold(memory.user)
    if entity.is_speaker:
        is_user = is_alone or (memory.names_user(entity.resolved) and not _is_another(entity.resolved))
        return None if is_user else f"is resolved to {quoted(entity.resolved)}, not to {quoted(memory.user)}"
    if is_alone:
        return f"is resolved to {quoted(memory.user)} alone, not to a group"
    left_out = f"is resolved to {quoted(entity.resolved)}, which leaves out {quoted(memory.user)}"
    return None if memory.names_user(entity.resolved) else left_out


def _is_another(name: str) -> bool:
    """ "Mara Lind" is Mara. "Mara's sister" and "Mara and Theo" are not."""
    return bool(re.search(r"['’]s\b| and |[,&]", name))
