"""What a text asserts, reduced far enough that two texts can be seen to conflict."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from errata.processors.verification.certainty import find_hedge
from errata.processors.verification.dates import DatePhrase
from errata.processors.verification.dates.tense import tense_of
from errata.processors.verification.facts import find_names, find_numbers, is_calendar_word
from errata.processors.verification.meanings import implications
from errata.processors.verification.words import (
    FUNCTION_WORDS,
    NEGATIONS,
    find_sentences,
    stem,
    word_set,
    words_of,
)

MAX_STATEMENTS = 16
MAX_TERMS = 12
SELF = "i"

_CLAUSE_BREAK = re.compile(r";|,? (?:but|because|although|though|while|so) |,? and (?=(?:I|[Ww]e|my|our)\b)")
_SUPPOSITION = re.compile(
    r"\b(?:if|unless|wish|would|should|used to|when I was|(?:want|need|hope|plan|try|tried)\w* to)\b|\?$",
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
_FILLERS = word_set(
    "always usually often definitely absolutely totally ever even currently actually got every yes "
    "severely highly strongly completely user"
)
_SELVES = word_set("i we i'm i've i'll we're we've we'll user")


def _meanings(table: dict[str, str]) -> dict[str, str]:
    return {stem(word): stem(meaning) for meaning, words in table.items() for word in words.split()}


_SYNONYMS = _meanings(
    {
        "like": "love enjoy adore stand",
        "child": "children kid",
        "go": "visit travel",
        "drink": "drunk",
        "eat": "eaten",
        "afraid": "scared frightened terrified",
    }
)
_OPPOSITES = _meanings(
    {
        "like": "hate dislike detest loathe despise",
        "married": "single unmarried",
        "open": "closed shut",
        "alive": "dead",
        "employed": "unemployed jobless",
        "able": "unable",
        "enabled": "disabled",
        "passed": "failed",
        "won": "lost",
        "accepted": "rejected declined",
        "available": "unavailable",
        "smoker": "nonsmoker",
        "valid": "invalid",
        "active": "inactive",
        "online": "offline",
    }
)
_ONE_AT_A_TIME = {
    "home": r"(?:lives?|living|resides?|based|moved|relocated) (?:in|at|to|on)",
    "employer": r"(?:works?|working|employed) (?:at|for|by)",
    "job": r"(?:works?|working) as",
    "birth": r"born (?:in|on)",
    "origin": r"(?:am|is|i'm|comes?) from",
    "spouse": r"married to",
    "school": r"(?:study|studies|studying) at",
    "car": r"drives? an?",
    "kin": r"is my(?= (?:brother|sister|cousin|son|daughter|mother|father|aunt|uncle|wife|husband)\W*$)",
    "name": r"(?:is|am|i'm) (?:called|named)",
}
_CHANGES_OF = {
    "home": "moved|relocated|house|flat|apartment|address",
    "employer": "jobs?|quit|resigned|joined|employers?",
    "job": "jobs?|quit|promoted|careers?|role",
    "spouse": "divorced|married",
}
_ATTRIBUTE = re.compile("|".join(rf"\b(?P<{name}>{words}) " for name, words in _ONE_AT_A_TIME.items()), re.I)
_EQUATION = re.compile(r"\b(?:is|are|am|have|has|costs?|runs on|weighs?|earns?|owns?)\b|'m\b", re.IGNORECASE)
_LEADS_WITH_A_NAME = re.compile(r"x (?:in |at )?[A-Z]")
_COLOURS = word_set("black white grey gray red orange yellow green blue purple pink brown silver")
_ONE_OF_MANY = word_set("friend colleague sister brother son daughter cousin neighbour neighbor aunt uncle")
_PASSING_STATES = _meanings({"state": "tired hungry busy sick ill well cold ready home awake happy sad late"})
_PROFESSIONS = (
    "nurse|doctor|dentist|vet|surgeon|pharmacist|teacher|lawyer|accountant|architect|engineer|pilot|chef"
    "|plumber|electrician|carpenter|mechanic|librarian|firefighter|journalist"
)
_REWORDINGS = (
    (re.compile(r"^No, | and never (?:have|has|did|will)\W*$"), ""),
    (re.compile(r"'s name is\b"), " is called"),
    (re.compile(r"\b[Mm]y name is\b"), "I am called"),
    (re.compile(rf"(?:'m| am| is) (not )?an? (?=(?:{_PROFESSIONS})\W*$)"), r" \1work as "),
    (re.compile(r"(?:'m| am| is) (not )?a smoker\b"), r" \1smoke"),
    (re.compile(r"(?<!not )\bright-handed"), "not left-handed"),
    (re.compile(r"\bbeen to\b"), "went to"),
    (re.compile(r"\b(?:have|has) (?:an? |any |(no ))?(\w+ )?allerg(?:y|ies)\b"), r"is \1\2allergic"),
    (re.compile(r"\b(?:am|is|are) (not )?(?:a (?:big )?fan|fond) of\b"), r"\1like"),
    (re.compile(r"\b[Mm]y home is (?=in|at)"), "I live "),
    (re.compile(r"\bowns?\b"), "have"),
)
_LINKS = {
    **dict.fromkeys(("am", "is", "are", "i'm", "we're", "isn't", "aren't"), "be"),
    **dict.fromkeys(("have", "has", "i've", "haven't", "hasn't"), "have"),
}
_ONE_OF_A_KIND = word_set("favourite favorite name colour color type")


@dataclass(frozen=True, slots=True)
class Statement:
    text: str
    subject: str
    terms: tuple[str, ...]
    denied: bool = False
    day: str = ""
    """The day that it is about, if it names one."""
    is_event: bool = False
    attribute: str = ""
    """Something that has one value at a time, such as where the subject lives."""
    value: tuple[str, ...] = ()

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
        # "I don't eat meat" covers "I eat meat daily"; "I don't like cold tea" leaves "I like tea" alone.
        return (
            set(denial.terms) <= set(rest.terms) if self.denied != other.denied else self.terms == other.terms
        )

    def conflicts_with(self, earlier: "Statement") -> bool:
        if not self.is_about(earlier):
            return False
        if self.denied != earlier.denied:
            has_since_happened = self.is_event and earlier.denied and not self.day
            return not has_since_happened or earlier.says_never
        return not (set(self.value) <= set(earlier.value) or set(earlier.value) <= set(self.value))


def announces_change(text: str) -> bool:
    return bool(_CHANGE.search(text))


def changed_attributes(text: str) -> list[str]:
    """ "I moved" names no home, and voids the old one all the same."""
    return [name for name, words in _CHANGES_OF.items() if re.search(rf"\b(?:{words})\b", text, re.I)]


def find_statements(text: str, user: str | None, dates: Sequence[DatePhrase]) -> list[Statement]:
    """Questions, suppositions and hedged words assert nothing."""
    statements = []
    for start, end in list(_clauses(text))[:MAX_STATEMENTS]:
        clause = text[start:end].strip().replace("’", "'")
        if words_of(clause) and not (_SUPPOSITION.search(clause) or find_hedge(clause)):
            inside = [phrase for phrase in dates if start <= phrase.start < end]
            statements.append(said := _statement(clause, words_of(user or ""), inside))
            if not said.denied:
                statements += [replace(_statement(s, [], []), text=said.text) for s in implications(clause)]
    return statements


def _clauses(text: str) -> Iterator[tuple[int, int]]:
    for start, end in find_sentences(text):
        for match in _CLAUSE_BREAK.finditer(text, start, end):
            yield start, match.start()
            start = match.end()
        yield start, end


def _statement(clause: str, user: list[str], dates: list[DatePhrase]) -> Statement:
    undated = clause
    for phrase in dates:
        undated = undated.replace(phrase.text, " ")
    for wording, plainer in _REWORDINGS:
        undated = wording.sub(plainer, undated)
    words = words_of(undated)
    stems = [stem(word) for word in words if word not in FUNCTION_WORDS | _FILLERS and word not in user]
    # "I don't drink, nor smoke" is one denial, and "I never go without it" is two.
    negations = NEGATIONS.intersection(words)
    flips = len({word == "without" for word in negations}) + sum(term in _OPPOSITES for term in stems)
    terms = [_OPPOSITES.get(term) or _SYNONYMS.get(term, term) for term in stems]
    day = next((str(phrase.reading.value) for phrase in dates if phrase.reading.value), "")
    subject = _subject(clause, words, user, stems)
    is_event = tense_of(words) != "unknown"
    # The link keeps "I have no dog" apart from "I like dogs".
    if not is_event and stem("like") not in terms:
        terms += [_LINKS[word] for word in words if word in _LINKS][:1]
    if subject == SELF and len(stems) == 1 and stems[0] in _PASSING_STATES and not day:
        terms = []
    attribute, value = _attribute(undated, day, is_event, user)
    return Statement(
        clause[:160],
        subject,
        tuple(sorted(set(terms))[:MAX_TERMS]),
        flips % 2 == 1,
        day,
        is_event,
        attribute,
        value,
    )


def _subject(clause: str, words: list[str], user: list[str], stems: list[str]) -> str:
    if re.match(r"(?:the )?[\w-]+'s ", clause, re.IGNORECASE) and stems:
        return stems[0]
    opening = next(
        (word for word in words if word not in FUNCTION_WORDS - _SELVES | _FILLERS - _SELVES), SELF
    )
    is_pronoun = words[:1] in (["he"], ["she"], ["they"], ["it"])
    return words[0] if is_pronoun else SELF if opening in _SELVES or opening in user else stem(opening)


def _attribute(clause: str, day: str, is_event: bool, user: list[str]) -> tuple[str, tuple[str, ...]]:
    """Only a name, a number or a day is a value: "in a flat" and "in Paris" are both true of one home."""
    match = _ATTRIBUTE.search(clause) or (None if is_event else _EQUATION.search(clause))
    if not match:
        return "", ()
    head, tail = words_of(clause[: match.start()]), "x " + clause[match.end() :].strip()
    rest = [word for word in words_of(tail)[1:] if word not in FUNCTION_WORDS | _FILLERS]
    owner = [stem(word) for word in head if word not in FUNCTION_WORDS | _FILLERS and word not in user]
    names, numbers = [name.text for name in find_names(f"so {tail} too early")], list(find_numbers(tail))
    names = [name for name in names if not is_calendar_word(name)]
    is_a_count = bool(numbers) and (numbers[0].start == 2 or not match[0].lower().startswith("ha"))
    if not _ONE_OF_MANY.isdisjoint(head) and not (match.lastgroup or numbers):
        return "", ()
    if (
        match.lastgroup in ("job", "name")
        or (match.lastgroup == "kin" and owner)
        or not _ONE_OF_A_KIND.isdisjoint(head)
    ):
        kind, value = "word", rest
    elif is_a_count:
        kind, value = "number", [number.value for number in numbers]
        counted = [
            word for word in rest if not any(find_numbers(word)) and word not in ("pm", "years", "old")
        ]
        owner += [_SYNONYMS.get(stem(word), stem(word)) for word in counted if not match.lastgroup]
        owner += [day] if day else []
    elif names and (match.lastgroup or (owner and _LEADS_WITH_A_NAME.match(tail))):
        kind, value = "name", names
    elif match.lastgroup and clause.islower() and len(rest) == len(words_of(tail)) - 1 == 1:
        kind, value = "name", rest  # typed without capitals: "i live in oslo"
    elif owner and len(rest) == 1 and rest[0] in _COLOURS:
        kind, value = "colour", rest
    elif day and (match.lastgroup == "birth" or (owner and not rest)):
        kind, value = "day", [day]
    else:
        return "", ()
    return " ".join([*owner[:MAX_TERMS], match.lastgroup or "is", kind]), tuple(value[:MAX_TERMS])
