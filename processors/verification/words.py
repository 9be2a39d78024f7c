"""Words as the rules compare them: whole, and without case, accents or endings."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

_WORD = re.compile(r"\d+(?:[.,:]\d+)*|[^\W\d_]+(?:['’][^\W\d_]+)?")
_SENTENCE = re.compile(r"\S.*?(?:(?<!\b[A-Z])(?<!\b[DM]r)(?<!\bMrs)(?<!\bMs)(?<!\bSt)[.!?]+(?=\s)|$)", re.M)
_ENDINGS = {"ies": "y", "ied": "y", "ings": "", "ing": "", "ed": "", "ss": "ss", "s": ""}
_PLAIN_LETTERS = str.maketrans({"’": "'", "ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "ı": "i"})


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


SINGULAR_SELF = word_set("i me my mine myself i'm i've i'll i'd")
PLURAL_SELF = word_set("we us our ours ourselves we're we've we'll we'd")
NEGATIONS = word_set(
    "not no never none nobody nothing neither nor without cannot can't don't doesn't didn't isn't aren't "
    "wasn't weren't won't wouldn't couldn't shouldn't haven't hasn't hadn't ain't dont doesnt didnt cant isnt"
)
FUNCTION_WORDS = (
    word_set(
        "a an the and or but so if as of in on at to for from by with about into over up out than then that "
        "this these those there here it its he him his she her they them their you your is am are was were "
        "be been being do does did have has had having will would shall should can could may might must "
        "who whom which what when where while how why also too very just really quite still both each any "
        "all some such they're you're they've you've you'll they'll s t"
    )
    | SINGULAR_SELF
    | PLURAL_SELF
    | NEGATIONS
)
IRREGULAR_PASTS = dict(
    pair.split(":")
    for pair in word_set(
        "was:be were:be wasn't:be weren't:be did:do didn't:do had:have went:go saw:see met:meet sent:send "
        "bought:buy took:take came:come got:get gave:give made:make left:leave ate:eat ran:run flew:fly "
        "drove:drive wrote:write said:say told:tell paid:pay found:find lost:lose won:win sold:sell "
        "spoke:speak began:begin broke:break built:build caught:catch felt:feel fell:fall forgot:forget "
        "heard:hear held:hold kept:keep knew:know slept:sleep spent:spend swam:swim taught:teach "
        "thought:think woke:wake wore:wear drank:drink rode:ride sang:sing brought:bring chose:choose "
        "became:become grew:grow threw:throw rang:ring lent:lend quit:quit stole:steal drew:draw"
    )
)

_ENGLISH = FUNCTION_WORDS - word_set("a an in on no me so as do am was will also her i to by for is he s t")
_FOREIGN = word_set(
    "ich und nicht der das ist habe ein eine mit wir gestern heute morgen bin mein meine zum auf den "
    "je j'ai les des une est pas nous avec hier demain dans pour suis mon le du et au chez "
    "el los las una que con ayer hoy manana por para fui mi del es y al estoy tengo la en de "
    "il sono ho ieri domani che di della non nao eu ontem amanha um uma com ao fomos "
    "ik het een niet gisteren van naar heb jag och inte igar att jeg ikke jest nie wczoraj sie bir ve dun"
)
_ALSO_OPENS_ENGLISH = word_set("al del mon eu la um bin")


class Word(NamedTuple):
    text: str
    """Folded."""
    start: int
    end: int


@lru_cache(maxsize=8192)
def _fold_word(word: str) -> str:
    return fold(word).removesuffix("'s")


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold()).translate(_PLAIN_LETTERS)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def find_words(text: str) -> list[Word]:
    return [Word(_fold_word(match[0]), *match.span()) for match in _WORD.finditer(text)]


def words_of(text: str) -> list[str]:
    return [_fold_word(word) for word in _WORD.findall(unicodedata.normalize("NFC", text))]


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    """Crude, and only ever compared with itself: "bakes", "baked" and "baking" are one word."""
    word = IRREGULAR_PASTS.get(word, word)
    for ending, replacement in _ENDINGS.items():
        if word.endswith(ending) and len(word) - len(ending) >= 3 - len(replacement):
            word = word.removesuffix(ending) + replacement
            break
    word = word.removesuffix("e") if len(word) > 3 else word
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] and word[-1].isalpha() else word


def content_stems(text: str) -> set[str]:
    return {stem(word) for word in words_of(text) if word not in FUNCTION_WORDS}


def spaced(text: str) -> str:
    """Its words with a space on each side, so that `in` finds only whole words, in their order."""
    return f" {' '.join(words_of(text))} "


def find_sentences(text: str) -> list[tuple[int, int]]:
    return [match.span() for match in _SENTENCE.finditer(text)]


def is_english(text: str) -> bool:
    """Short text with no sign of another language counts as English."""
    words = find_words(text)
    if sum(not word.text.isascii() for word in words) * 2 > len(words):
        return False
    english = sum(word.text in _ENGLISH or text[word.start : word.end] == "I" for word in words)
    # A capital inside a sentence is a name: "Rio de Janeiro" and "La Scala" occur in English too.
    foreign = sum(
        word.text in _FOREIGN and (text[word.start].islower() or not (at or word.text in _ALSO_OPENS_ENGLISH))
        for at, word in enumerate(words)
    )
    return foreign <= english or (foreign == 1 and len(words) > 6)
