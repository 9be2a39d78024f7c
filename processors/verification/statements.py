"""What a text asserts, reduced far enough that two texts can be seen to conflict."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from errata.processors.verification.attributes import find_attribute
from errata.processors.verification.certainty import find_hedge
from errata.processors.verification.dates import DatePhrase
from errata.processors.verification.dates.days import Tense
from errata.processors.verification.dates.tense import tense_of
from errata.processors.verification.meanings import FILLERS, implications, is_negative, plain_term, reworded
from errata.processors.verification.words import (
    FUNCTION_WORDS,
    NEGATIONS,
    content_stems,
    find_sentences,
    find_words,
    stem,
    word_set,
    words_of,
)

MAX_STATEMENTS = 16
MAX_TERMS = 12
SELF = "i"

_CLAUSE_BREAK = re.compile(r";|,? (?:but|because|although|though|while|so) |,? and (?=(?:I|[Ww]e|my|our)\b)")
_DENIAL_THEN_MORE = re.compile(
    r"(?!(?:if|when|whenever|unless|as|since|once)\b)[^,]{1,80}?(?:n[o'’]t|never) [^,]{1,80}"
    r"(, )(?=(?:I|we|he|she|they|it)\b)",
    re.IGNORECASE,
)
_SUPPOSITION = re.compile(
    r"\b(?:if|unless|wish|would|should|used to|when I was|(?:want|need|hope|plan|try|tried|learn)\w* to)\b"
    r"|\?$",
    re.IGNORECASE,
)
_CHANGE = re.compile(
    r"\b(?:moved|relocated|switched|changed|quit|resigned|retired|stopped|started|became|become|turned|joined"
    r"|outgr[eo]wn?|gave up|given up|sold|adopted|divorced|broke up|got (?:married|engaged)"
    r"|rescheduled|postponed|upgraded|downgraded|replaced|renamed|updated?|was wrong|mistake"
    r"|no longer|any ?more|any longer|now|nowadays|these days|from today|after all|turns out"
    r"|correction|actually|migrated|promoted|left(?!-)|instead|(?:my|our|a) new|as of"
    r"|the move|died|passed away|stolen)\b",
    re.IGNORECASE,
)
_GAIN = re.compile(r"\b(?:bought|got|gotten|was given|inherited|received)\b", re.IGNORECASE)
_SELVES = word_set("i we i'm i've i'll we're we've we'll user")
_LINKS = {
    **dict.fromkeys(("am", "is", "are", "i'm", "we're", "isn't", "aren't"), "be"),
    **dict.fromkeys(("have", "has", "i've", "haven't", "hasn't"), "have"),
}
_PASSING_STATES = content_stems("tired hungry busy sick ill well cold ready home awake happy sad late")
_GOING_ON = re.compile(r"(?:\b(?:am|is|are)|'m|'re)(?: not|n't)? \w{2,}ing\W*$|\b(?:\w+ache|fever|flu)\b")
_ANYBODY = word_set("he she they it")
_NO_NOUN = re.compile(r"\w{3,}(?:ly|ed)|now|most|well|twice|once|again|anymore|here|before|regardless|\d.*")


@dataclass(frozen=True, slots=True)
class Statement:
    text: str
    subject: str
    terms: tuple[str, ...]
    modifiers: tuple[str, ...]
    """The terms that only describe another: "running" in "running shoes"."""
    denied: bool
    day: str
    """The day that it is about, if it names one."""
    tense: Tense
    is_lasting: bool
    """False for what a later memory can't contradict: a passing state, or words about a "she" or an "it"."""
    attribute: str
    """Something that has one value at a time, such as where the subject lives."""
    value: tuple[str, ...]

    @property
    def is_event(self) -> bool:
        return self.tense in ("past", "future")

    @property
    def says_never(self) -> bool:
        return "never" in words_of(self.text)

    @property
    def is_a_gain(self) -> bool:
        """After "I bought a car", an earlier "I have no car" no longer holds."""
        return not self.denied and bool(_GAIN.search(self.text))

    def is_about(self, other: "Statement") -> bool:
        """Whether the two speak to one question, and so either agree or conflict."""
        if self.subject != other.subject:
            return False
        if self.attribute and self.attribute == other.attribute and not (self.denied or other.denied):
            return True
        denial, rest = (self, other) if self.denied else (other, self)
        is_standing = denial.denied and not denial.day and (not denial.is_event or denial.says_never)
        if (self.day != other.day and not is_standing) or not (self.terms and other.terms):
            return False
        if self.denied == other.denied:
            return self.terms == other.terms
        if rest.tense == "future" and denial.tense != "future":
            return False
        # "I don't eat meat" covers "I eat meat daily"; "I don't like cold tea" leaves "I like tea" alone.
        return set(denial.terms) <= set(rest.terms) - (set(rest.modifiers) - set(denial.modifiers))

    def conflicts_with(self, earlier: "Statement") -> bool:
        if not self.is_about(earlier):
            return False
        if self.denied != earlier.denied:
            has_since_happened = self.is_event and earlier.denied and not self.day
            return not has_since_happened or earlier.says_never
        return not (set(self.value) <= set(earlier.value) or set(earlier.value) <= set(self.value))


def announces_change(text: str) -> bool:
    return bool(_CHANGE.search(text))


def find_statements(text: str, user: str | None, dates: Sequence[DatePhrase]) -> list[Statement]:
    """Questions, suppositions and hedged words assert nothing."""
    statements = []
    for start, end in list(_clauses(text))[:MAX_STATEMENTS]:
        clause = text[start:end].strip().replace("’", "'")
        if words_of(clause) and not (_SUPPOSITION.search(clause) or find_hedge(clause)):
            inside = [phrase for phrase in dates if start <= phrase.start < end]
            statements.append(said := _statement(clause, words_of(user or ""), inside))
            if not (said.denied or announces_change(clause)):
                statements += [replace(_statement(s, [], []), text=said.text) for s in implications(clause)]
    return statements


def _clauses(text: str) -> Iterator[tuple[int, int]]:
    for start, end in find_sentences(text):
        spliced = _DENIAL_THEN_MORE.match(text, start, end)  # "I don't ski, I skate"
        if spliced and not _CLAUSE_BREAK.search(text, start, spliced.start(1)):
            yield start, spliced.start(1)
            start = spliced.end()
        for match in _CLAUSE_BREAK.finditer(text, start, end):
            yield start, match.start()
            start = match.end()
        yield start, end


def _statement(clause: str, user: list[str], dates: list[DatePhrase]) -> Statement:
    undated = clause
    for phrase in dates:
        undated = undated.replace(phrase.text, " ")
    undated = reworded(undated)
    words = words_of(undated)
    substance = [word for word in words if _has_substance(word) and word not in user]
    # "I don't drink, nor smoke" is one denial, and "I never go without it" is two.
    negations = NEGATIONS.intersection(words)
    flips = len({word == "without" for word in negations}) + sum(map(is_negative, substance))
    terms = [plain_term(word) for word in substance]
    when = next((phrase for phrase in dates if phrase.reading.value), None)
    subject, tense = _subject(clause, words, user, terms), tense_of(words)
    is_event = tense in ("past", "future")
    attribute = find_attribute(undated, when, is_event=is_event, user=user)
    is_a_mood = subject == SELF and len(terms) == 1 and terms[0] in _PASSING_STATES
    is_passing = not (when or attribute.name) and (is_a_mood or bool(_GOING_ON.search(undated)))
    # The link keeps "I have no dog" apart from "I like dogs".
    link = [] if is_event or stem("like") in terms else [_LINKS[word] for word in words if word in _LINKS][:1]
    verb = [] if link else [term for term in terms if term != subject][:1]
    return Statement(
        text=clause[:160],
        subject=subject,
        terms=tuple(sorted({*terms, *link})[:MAX_TERMS]),
        modifiers=tuple(sorted(_modifiers(undated) - {subject, *verb})[:MAX_TERMS]),
        denied=flips % 2 == 1,
        day=str(when.reading.value) if when else "",
        tense=tense,
        is_lasting=not is_passing and subject not in _ANYBODY,
        attribute=attribute.name,
        value=attribute.value,
    )


def _has_substance(word: str) -> bool:
    return word not in FUNCTION_WORDS and word not in FILLERS


def _modifiers(clause: str) -> set[str]:
    """Words right before a noun. A name after one only says which: "my dog Pip"."""
    return {
        plain_term(first.text)
        for first, second in pairwise(find_words(clause))
        if clause[first.end : second.start] == " " and clause[second.start].islower()
        if _has_substance(first.text) and _has_substance(second.text) and not _NO_NOUN.fullmatch(second.text)
    }


def _subject(clause: str, words: list[str], user: list[str], terms: list[str]) -> str:
    if re.match(r"(?!it's)(?:the )?[\w-]+'s ", clause, re.IGNORECASE) and terms and words[0] not in _ANYBODY:
        return terms[0]
    if words and words[0] in _ANYBODY:
        return words[0]
    opening = next((word for word in words if word in _SELVES or _has_substance(word)), SELF)
    return SELF if opening in _SELVES or opening in user else plain_term(opening)
