"""Whether a sentence looks back or ahead, which decides what "on Monday" means."""

from collections.abc import Sequence
from itertools import pairwise

from errata.processors.verification.dates.days import Tense
from errata.processors.verification.words import IRREGULAR_PASTS, word_set

_AHEAD = word_set("will won't shall gonna intend intends")
_AHEAD_WITH_TO = word_set("going plan plans planning want wants need needs hope hoping about")
_PRESENT = word_set(
    "is am are i'm we're let let's can need needs must please remind see due "
    "starts begins ends opens closes leaves arrives expires"
)
_MAKES_AN_ADJECTIVE = word_set("is am are be i'm get getting gets the a an my our")
_NOT_PAST = word_set("need speed feed indeed hundred seed red bed shed wed weed fred ted ed proceed")


def tense_of(words: Sequence[str]) -> Tense:
    pairs = list(pairwise(["", *words]))
    ahead = any(
        word in _AHEAD or word.endswith("'ll") or (word == "to" and before in _AHEAD_WITH_TO)
        for before, word in pairs
    )
    back = any(_is_past(word) and before not in _MAKES_AN_ADJECTIVE for before, word in pairs)
    if ahead != back:
        return "future" if ahead else "past"
    if not back and "since" in words:
        return "past"
    return "unknown" if back or _PRESENT.isdisjoint(words) else "present"


def _is_past(word: str) -> bool:
    return word in IRREGULAR_PASTS or (word.endswith("ed") and word not in _NOT_PAST)
