"""What has one value at a time, such as a home or a birthday, so that two values conflict."""

import re
from typing import NamedTuple

from errata.processors.verification.dates import DatePhrase
from errata.processors.verification.facts import find_names, find_numbers, is_calendar_word
from errata.processors.verification.meanings import COUNTRIES, FILLERS, plain_term
from errata.processors.verification.words import FUNCTION_WORDS, word_set, words_of

MAX_WORDS = 12

_OF_A_PERSON = {
    "home": r"(?:lives?|living|resides?|based|moved|relocated) (?:in|at|to|on)",
    "employer": r"(?:works?|working|employed) (?:at|for|by)",
    "job": r"(?:works?|working) as",
    "birth": r"born (?:in|on)",
    "childhood": r"(?:grew up|was raised) in",
    "origin": r"(?:am|is|i'm|comes?) from",
    "spouse": r"married to",
    "wedding": r"got married (?:in|on)",
    "school": r"(?:study|studies|studying) at",
    "car": r"drives? an?",
    "size": r"(?:wears?|takes?) (?:a )?size",
    "kin": r"is my(?= (?:brother|sister|cousin|son|daughter|mother|father|aunt|uncle|wife|husband)\W*$)",
    "name": r"(?:is|am|i'm) (?:called|named)",
}
_CHANGES_OF = {
    "home": "moved|relocated|house|flat|apartment|address",
    "employer": "jobs?|quit|resigned|joined|employers?",
    "job": "jobs?|quit|promoted|careers?|role",
    "spouse": "divorced|married",
}
_NAMED = re.compile("|".join(rf"\b(?P<{name}>{words})(?= )" for name, words in _OF_A_PERSON.items()), re.I)
_EQUATION = re.compile(
    r"\bis (?:written|hosted|located|built) (?:in|on|with)\b"
    r"|\b(?:is|are|am|have|has|costs?|weighs?|earns?|owns?)\b|'m\b"
    r"|\b(?P<verb>starts|begins|ends|opens|closes|leaves|departs|arrives|expires|listens|runs)\b",
    re.IGNORECASE,
)
_ONE_AMONG_OTHERS = word_set("also other another second")
_LEADS_WITH_A_NAME = re.compile(r"(?:in |at |on )?[A-Z]")
_ADDRESS = re.compile(r"[^\s@]+@[^\s@]+")
_COLOURS = word_set("black white grey gray red orange yellow green blue purple pink brown silver")
_ONE_OF_MANY = word_set("friend colleague sister brother son daughter cousin neighbour neighbor aunt uncle")
_ONE_OF_A_KIND = word_set("favourite favorite name colour color type")
_STREETS = word_set("road street lane avenue drive rd")
_NOT_COUNTED = word_set("pm years old st nd rd th")


class Attribute(NamedTuple):
    name: str = ""
    value: tuple[str, ...] = ()
    """Two values agree when one holds the other: "Ghent" and "Ghent, Belgium"."""


def changed_attributes(text: str) -> list[str]:
    """ "I moved" names no home, and voids the old one all the same."""
    return [name for name, words in _CHANGES_OF.items() if re.search(rf"\b(?:{words})\b", text, re.I)]


def find_attribute(clause: str, when: DatePhrase | None, *, is_event: bool, user: list[str]) -> Attribute:
    """`clause` is without its date, which is `when`.

    Mostly only a name, a number or a day is a value: "in a flat" and "in Paris" are both true of one home.
    """
    named = _NAMED.search(clause)
    match = named or (None if is_event else _EQUATION.search(clause))
    if not match or not _ONE_AMONG_OTHERS.isdisjoint(words_of(clause)):
        return Attribute()
    head, tail = words_of(clause[: match.start()]), clause[match.end() :].strip()
    matter = match.lastgroup if named else match["verb"]
    owner = [plain_term(word) for word in _substance(head) if word not in user]
    rest, numbers = _substance(words_of(tail)), list(find_numbers(tail))
    # The words around it keep a name at the start from passing for a sentence's capital, or a headline.
    names = [name.text for name in find_names(f"so {tail} too early") if not is_calendar_word(name.text)]
    if not _ONE_OF_MANY.isdisjoint(head) and not (named or numbers):
        return Attribute()
    if matter in ("job", "name") or (matter == "kin" and owner) or not _ONE_OF_A_KIND.isdisjoint(head):
        kind, value = "word", [plain_term(word) for word in rest or words_of(tail)]
    elif owner and _ADDRESS.fullmatch(tail.rstrip(".")):
        kind, value = "address", [tail.rstrip(".").lower()]
    elif numbers and (numbers[0].start == 0 or not match[0].lower().startswith("ha")):
        kind, value = "number", [number.value for number in numbers]
        counted = [word for word in rest if not any(find_numbers(word)) and word not in _NOT_COUNTED]
        owner += [] if named else map(plain_term, counted)
        owner += [str(when.reading.value)] if when else []
    elif names and (named or (owner and _LEADS_WITH_A_NAME.match(tail))):
        kind, value = _kind_of_name(names), names
    elif named and clause.islower() and len(rest) == len(words_of(tail)) == 1:
        kind, value = _kind_of_name(rest), rest  # as in "i live in oslo"
    elif owner and len(rest) == 1 and rest[0] in _COLOURS:
        kind, value = "colour", rest
    elif when and (matter in ("birth", "wedding") or (owner and not rest)):
        kind, value = "day", _calendar_parts(when)
    else:
        return Attribute()
    return Attribute(" ".join([*sorted(owner)[:MAX_WORDS], matter or "is", kind]), tuple(value[:MAX_WORDS]))


def _kind_of_name(names: list[str]) -> str:
    """One home is in a street, a town and a country at once."""
    return "country" if COUNTRIES.issuperset(names) else "name" if _STREETS.isdisjoint(names) else "street"


def _substance(words: list[str]) -> list[str]:
    return [word for word in words if word not in FUNCTION_WORDS and word not in FILLERS]


def _calendar_parts(when: DatePhrase) -> list[str]:
    """Those that all its days share, so that "in May" agrees with "on 3 May"."""
    first, last = when.reading.periods[0]
    has_year = str(first.year) in when.text
    forms = ("year %Y", "month %m", "day %d")[0 if has_year else 1 :]
    return [f"{first:{form}}" for form in forms if f"{first:{form}}" == f"{last:{form}}"]
