"""Words that can only have been copied from somewhere: those with a digit, and codes in capitals."""

import re

MAX_IDENTIFIER_CHARS = 64_000
"""For one session."""

_WORD = re.compile(r"[^\W_]{3,80}(?:_\d\d?\b)?")
"""A small number, as in `card_1`, means nothing without its word."""
_NUMBER = re.compile(r"\d{4,}")


def codes_in(text: str) -> list[str]:
    words = dict.fromkeys(_WORD.findall(text))
    return [w.lower().replace("_", "") for w in words if not w.isalpha() or (len(w) >= 5 and w.isupper())]


def typed_in(text: str) -> list[str]:
    """A person may write a code in lower case, or in pieces as in `ab 12-34`."""
    words = re.findall(r"[^\W_]+", text.lower())
    near_digits = {at - back for at, word in enumerate(words) if not word.isalpha() for back in range(4)}
    starts = sorted(at for at in near_digits if at >= 0)
    pieces = ["".join(words[at : at + n]) for n in (2, 3, 4) for at in starts if at + n <= len(words)]
    return [
        *(w for w in words if 3 <= len(w) <= 80),
        *(p for p in pieces if len(p) <= 16 and not p.isalpha()),
    ]


def with_added(known: str, words: list[str]) -> str | None:
    if len(words) > 20:
        had = set(known.split())
        words = [word for word in words if word not in had]
    known += "".join(f"{word} " for word in dict.fromkeys(words) if f" {word} " not in known)
    return known if len(known) <= MAX_IDENTIFIER_CHARS else None


def is_known(code: str, known: str) -> bool:
    """An agent may add a prefix to a number, or leave it out, as with 52113 and W52113."""
    if code.isdigit():
        return f" {code} " in known or any(not each[-1:].isdigit() for each in known.split(f"{code} ")[:-1])
    number = _NUMBER.fullmatch(code.lstrip("abcdefghijklmnopqrstuvwxyz"))
    return f" {code} " in known or (number is not None and f" {number[0]} " in known)
