"""`unsupported_claim`: does an answer keep to its context? No model is needed, and one can join in.

Each sign raises a doubt from 0 to 1. The score is the chance that any holds, as if they were independent.
"""

from collections.abc import Callable, Iterator
from math import prod
from typing import NamedTuple

from errata.processors.verification.claims import Answer, Passages
from errata.processors.verification.dates import find_dates
from errata.processors.verification.facts import Mentions, find_names, find_numbers, is_calendar_word
from errata.processors.verification.meanings import opposites
from errata.processors.verification.quality import answer_quality
from errata.processors.verification.result import Finding, Verification, Words, quoted
from errata.processors.verification.words import (
    FUNCTION_WORDS,
    NEGATIONS,
    SINGULAR_SELF,
    content_stems,
    is_english,
    stem,
    word_set,
    words_of,
)
from errata.schemas.events.actions import Action
from errata.schemas.settings.verification import VerificationSettings

MAX_FINDINGS = 5
MAX_DATES = 20
EVIDENCE_SENTENCES = 3

NUMBER_DOUBT = 0.8
DATE_DOUBT = 0.8
NAME_DOUBT = 0.6
NEGATION_DOUBT = 0.6
CONTRADICTION_DOUBT = 0.8
NEUTRAL_DOUBT = 0.15
"""Small models call fair paraphrase neutral so often that it counts for little."""
HALF_DOUBT_NOVELTY = 0.4
"""The share of new words at which the doubt that they raise is one half."""
PARAPHRASE_ALLOWANCE = 0.4
"""The share of a claim's new words that is forgiven when the model finds it entailed."""

_SHORT_CLAIM_PADDING = 4  # words; one new word in a claim of three proves little
_NEGATION_REACH_WORDS = 4
_NOT_A_DENIAL = word_set("only just doubt matter wonder")
_DENIALS = NEGATIONS | word_set("free lack lacks unable except excluding rather instead non refused failed")


class Support(NamedTuple):
    """A model's chances that the evidence entails a claim, and that it contradicts it."""

    entailed: float
    contradicted: float


Entailment = Callable[[str, str], Support]
"""From evidence and a claim."""


def verify_answer(
    action: Action, settings: VerificationSettings, model: Entailment | None = None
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
    signs = _Signs(answer, action, settings)
    doubts = list(signs.new_figures())
    if in_english:
        support = signs.ask(model) if model else {}
        doubts += [*signs.new_names(), *signs.reversals(), *signs.new_words(support), *signs.least(support)]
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


Span = tuple[int, int]


class _Signs:
    def __init__(self, answer: Answer, action: Action, settings: VerificationSettings) -> None:
        self._text, self._query = answer.text, answer.query
        self._claims = {(start, end): answer.text[start:end] for start, end in answer.claims}
        self._passages = Passages(answer.context)
        self._context, self._asked = Mentions(answer.context), Mentions(answer.query)
        self._said_at, self._day_first = action.local_time, settings.date_order == "day_first"

    def _doubt(self, span: Span, problem: str, confidence: float) -> Finding:
        words = Words.within("output.text", self._text, *span)
        return Finding("unsupported_claim", f"{quoted(words.quote)} {problem}.", words, confidence)

    def _is_given(self, word: str) -> bool:
        return word in self._context or word in self._asked

    def new_figures(self) -> Iterator[Finding]:
        dated: set[int] = set()
        for phrase in find_dates(self._text, self._said_at, day_first=self._day_first)[:MAX_DATES]:
            words = [word for word in words_of(phrase.text) if word.isdigit() or is_calendar_word(word)]
            if not (words and (day := phrase.reading.value)):
                continue
            dated.update(range(phrase.start, phrase.end))
            if all(map(self._is_given, words)) and len(words) == 1:
                continue
            nearby = "\n".join([*self._passages.evidence(f"{phrase.text} {day:%B %Y %m %d}", 4), self._query])
            sources = find_dates(nearby[:4000], self._said_at, day_first=self._day_first)
            days = [source.reading for source in sources if source.names_a_day]
            if not any(phrase.reading.overlaps(reading) for reading in days) and (
                (days and phrase.names_a_day) or not all(map(self._is_given, words))
            ):
                yield self._doubt((phrase.start, phrase.end), "is not a date in the context", DATE_DOUBT)
        given = self._context.currencies
        for span, claim in self._claims.items():
            if given and Mentions(claim).currencies - given - self._asked.currencies:
                yield self._doubt(span, "is in another currency than the context", NAME_DOUBT)
        known = self._context.numbers | self._asked.numbers
        for number in find_numbers(self._text):
            if number.firm and number.value not in known and number.start not in dated:
                known.add(number.value)
                # "Three features" may be the answer's own count.
                weight = NUMBER_DOUBT if self._text[number.start].isdigit() else NUMBER_DOUBT / 2
                yield self._doubt((number.start, number.end), "is not a number in the context", weight)

    def new_names(self) -> Iterator[Finding]:
        for word, name in {name.text: name for name in find_names(self._text)}.items():
            if not (self._is_given(word) or self._context.has_initials(word) or _is_a_date(word)):
                yield self._doubt((name.start, name.end), "is not a name in the context", NAME_DOUBT)

    def reversals(self) -> Iterator[Finding]:
        for span, claim in self._claims.items():
            stems, denied = content_stems(claim), _denied_stems(claim)
            source = " ".join(self._passages.evidence(claim, EVIDENCE_SENTENCES if denied else 1))
            source_words = words_of(source)
            if opposite := _opposite_in(source, claim):
                # "It isn't open" agrees with "It is closed".
                if bool(denied) == bool(_denied_stems(source)):
                    yield self._doubt(span, f"says the opposite of {quoted(opposite)}", NEGATION_DOUBT)
            elif denied and _DENIALS.isdisjoint(source_words):
                yield self._doubt(span, "denies what the context doesn't", NEGATION_DOUBT)
            elif _DENIALS.isdisjoint(words_of(claim)):
                source_stems = list(map(stem, source_words))
                is_close = 2 * len(stems.intersection(source_stems)) > len(stems)
                if is_close and any(s in stems and source_stems.count(s) == 1 for s in _denied_stems(source)):
                    yield self._doubt(span, f"is denied by {quoted(source)}", NEGATION_DOUBT)

    def new_words(self, support: dict[Span, Support]) -> Iterator[Finding]:
        """Over the whole answer or in its worst claim. Words from the question are no support."""
        sizes = {}
        for span, claim in self._claims.items():
            words = words_of(claim)
            new = sum(_weight(word) for word in words if word not in self._context)
            forgiven = PARAPHRASE_ALLOWANCE * support[span].entailed if span in support else 0
            sizes[span] = new * (1 - forgiven), sum(map(_weight, words))
        by_claim = {span: new / (size + _SHORT_CLAIM_PADDING) for span, (new, size) in sizes.items()}
        overall = sum(new for new, _ in sizes.values()) / (sum(size for _, size in sizes.values()) + 1)
        if overall:
            worst = max(by_claim, key=by_claim.__getitem__)
            novelty = max(overall, by_claim[worst])
            doubt = novelty**2 / (novelty**2 + HALF_DOUBT_NOVELTY**2)
            yield self._doubt(worst, "has little footing in the context", doubt)

    def ask(self, model: Entailment) -> dict[Span, Support]:
        """A fragment such as "I know!" is not put to the model, which would call it a contradiction."""
        return {
            span: model(" ".join(self._passages.evidence(claim, EVIDENCE_SENTENCES)), claim)
            for span, claim in self._claims.items()
            if len(content_stems(claim)) > 1
        }

    def least(self, support: dict[Span, Support]) -> list[Finding]:
        doubts = []
        for span, (entailed, contradicted) in support.items():
            neutral = max(0.0, 1 - entailed - contradicted)
            problem = "is contradicted by" if contradicted > neutral else "doesn't follow from"
            doubt = CONTRADICTION_DOUBT * contradicted + NEUTRAL_DOUBT * neutral
            doubts.append(self._doubt(span, f"{problem} the context", doubt))
        return sorted(doubts, key=lambda finding: finding.confidence)[-1:]


def _is_a_date(word: str) -> bool:
    """`new_figures` judges these. "Tuesdays" names no day, so it counts as a name."""
    return is_calendar_word(word) and not word.endswith("days")


def _opposite_in(source: str, claim: str) -> str | None:
    """A word of the source that the claim has swapped for its opposite."""
    kept, given = set(map(stem, words_of(claim))), set(map(stem, words_of(source)))
    swapped = {other for word in words_of(claim) if stem(word) not in given for other in opposites(word)}
    return next((word for word in words_of(source) if stem(word) in swapped - kept), None)


def _denied_stems(text: str) -> list[str]:
    """For each negation, the first word of substance after it."""
    words, denied = words_of(text), []
    for at in (at for at, word in enumerate(words) if word in NEGATIONS):
        following = [w for w in words[at + 1 : at + 1 + _NEGATION_REACH_WORDS] if w not in FUNCTION_WORDS]
        if following and words[at + 1] not in _NOT_A_DENIAL:
            denied.append(stem(following[0]))
    return denied


def _weight(word: str) -> float:
    """An "I" that the context lacks begins the agent's own story."""
    return 2 if word in SINGULAR_SELF else 0.5 if word in FUNCTION_WORDS else 1
