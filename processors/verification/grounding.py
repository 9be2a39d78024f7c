"""`unsupported_claim`: does an answer keep to its context? No model is needed, and one can join in."""

from collections.abc import Callable, Iterator
from math import prod

from errata.processors.verification.claims import Answer, Passages
from errata.processors.verification.dates import find_dates
from errata.processors.verification.facts import Mentions, find_names, find_numbers, is_calendar_word
from errata.processors.verification.quality import answer_quality
from errata.processors.verification.result import Finding, Verification, Words, quoted
from errata.processors.verification.words import (
    FUNCTION_WORDS,
    NEGATIONS,
    SINGULAR_SELF,
    find_words,
    is_english,
    stem,
    word_set,
    words_of,
)
from errata.schemas.events.actions import Action
from errata.schemas.settings.verification import VerificationSettings

Entailment = Callable[[Answer], Finding | None]
"""A model's doubt: the claim that it finds least supported, with its score as the confidence."""

MAX_CLAIMS = 100
MAX_FINDINGS = 5

NUMBER_DOUBT = 0.8
DATE_DOUBT = 0.8
NAME_DOUBT = 0.6
NEGATION_DOUBT = 0.6
HALF_DOUBT_NOVELTY = 0.4
"""The share of new words at which the doubt that they raise is one half."""

_NEGATION_REACH_WORDS = 4
_NOT_A_DENIAL = word_set("only just doubt matter wonder")
_IMPLIED_DENIALS = word_set("free lack lacks unable except excluding rather instead non refused failed")


def verify_answer(
    action: Action, settings: VerificationSettings, entailment: Entailment | None = None
) -> Verification:
    answer = Answer.of(action)
    if obstacle := answer.obstacle:
        return Verification(
            action.action_id,
            quality_score=answer_quality(answer.text[:1000], 0, 0, settings),
            not_evaluated={"unsupported_claim": obstacle},
            evaluated=False,
        )
    in_english = is_english(answer.text) and is_english(answer.context[:2000])
    known = Mentions(f"{answer.context}\n{answer.query}")
    doubts = list(_new_numbers_and_dates(answer, known, action, settings))
    if in_english:
        doubts += [*_new_names(answer, known), *_reversals(answer)]
        doubts += _new_words(answer, known)
        doubts += [doubt] if entailment and (doubt := entailment(answer)) else []
    doubts.sort(key=lambda finding: -finding.confidence)
    score = 1.0 - prod(1 - finding.confidence for finding in doubts)
    fails = score >= settings.unsupported_score and "unsupported_claim" not in settings.disabled
    findings = [d for at, d in enumerate(doubts[:MAX_FINDINGS]) if fails and (not at or d.confidence >= 0.5)]
    return Verification(
        action.action_id,
        tuple(findings),
        hallucination_score=score,
        quality_score=answer_quality(answer.text, len(findings), 1 - score, settings),
        not_evaluated={} if in_english else {"unsupported_claim": "not English: only figures were compared"},
        evaluated=in_english or fails,
    )


def _doubt(answer: Answer, start: int, end: int, problem: str, confidence: float) -> Finding:
    words = Words.within("output.text", answer.text, start, end)
    return Finding("unsupported_claim", f"{quoted(words.quote)} {problem}.", words, confidence)


def _new_numbers_and_dates(
    answer: Answer, known: Mentions, action: Action, settings: VerificationSettings
) -> Iterator[Finding]:
    day_first = settings.date_order == "day_first"
    dated: set[int] = set()
    stated = [p for p in find_dates(answer.text, action.local_time, day_first=day_first) if p.reading.value]
    passages = Passages(answer.context) if stated else None
    for phrase in stated[:MAX_CLAIMS]:
        words = [word for word in words_of(phrase.text) if word.isdigit() or is_calendar_word(word)]
        if passages and phrase.reading.value and words:
            dated.update(range(phrase.start, phrase.end))
            nearby = " \n".join([*passages.evidence(phrase.text, 8), answer.query])[:4000]
            sources = find_dates(nearby, action.local_time, day_first=day_first)
            is_the_same_day = any(
                source.reading.allows(phrase.reading.value) and source.reading.certain for source in sources
            )
            if not (is_the_same_day or all(word in known for word in words)):
                yield _doubt(answer, phrase.start, phrase.end, "is not a date in the context", DATE_DOUBT)
    for number in find_numbers(answer.text):
        if number.firm and number.value not in known.numbers and number.start not in dated:
            in_figures = answer.text[number.start].isdigit()  # "three features" may be the answer's own count
            weight = NUMBER_DOUBT if in_figures else NUMBER_DOUBT / 2
            yield _doubt(answer, number.start, number.end, "is not a number in the context", weight)


def _new_names(answer: Answer, known: Mentions) -> Iterator[Finding]:
    for name in {name.text: name for name in find_names(answer.text)}.values():
        if not (name.text in known or known.has_initials(name.text) or is_calendar_word(name.text)):
            yield _doubt(answer, name.start, name.end, "is not a name in the context", NAME_DOUBT)


def _denied_stems(text: str) -> list[str]:
    """For each negation, the first word of substance after it."""
    words = words_of(text)
    denied = []
    for at, word in enumerate(words):
        following = [w for w in words[at + 1 : at + 1 + _NEGATION_REACH_WORDS] if w not in FUNCTION_WORDS]
        if word in NEGATIONS and following and _NOT_A_DENIAL.isdisjoint(words[at + 1 : at + 2]):
            denied.append(stem(following[0]))
    return denied


def _reversals(answer: Answer) -> Iterator[Finding]:
    passages = Passages(answer.context)
    for start, end in list(answer.claims())[:MAX_CLAIMS]:
        claim = answer.text[start:end]
        said, denied = words_of(claim), _denied_stems(claim)
        source = " ".join(passages.evidence(claim, 3 if denied else 1))
        if denied and (NEGATIONS | _IMPLIED_DENIALS).isdisjoint(words_of(source)):
            yield _doubt(answer, start, end, "denies what the context doesn't", NEGATION_DOUBT)
        elif (NEGATIONS | _IMPLIED_DENIALS).isdisjoint(said):
            stems = {stem(word) for word in said if word not in FUNCTION_WORDS}
            source_stems = [stem(word) for word in words_of(source)]
            is_close = 2 * len(stems.intersection(source_stems)) > len(stems)
            if is_close and any(s in stems and source_stems.count(s) == 1 for s in _denied_stems(source)):
                yield _doubt(answer, start, end, f"is denied by {quoted(source)}", NEGATION_DOUBT)


def _new_words(answer: Answer, known: Mentions) -> Iterator[Finding]:
    """Words from the question are no support, and an "I" that the context lacks is the agent's own story."""
    context = Mentions(answer.context) if answer.query else known
    weighed = []
    for start, end in answer.sentences():
        words = [word.text for word in find_words(answer.text[start:end])]
        weights = [(_weight(word), word not in context) for word in words]
        weighed.append((sum(w for w, is_new in weights if is_new), sum(w for w, _ in weights), start, end))
    if new := sum(sentence[0] for sentence in weighed):
        novelty = new / (sum(sentence[1] for sentence in weighed) + 1)
        *_, start, end = max(weighed)
        confidence = novelty**2 / (novelty**2 + HALF_DOUBT_NOVELTY**2)
        yield _doubt(answer, start, end, "has little footing in the context", confidence)


def _weight(word: str) -> float:
    return 2 if word in SINGULAR_SELF else 0.5 if word in FUNCTION_WORDS else 1
