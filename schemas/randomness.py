"""Telling a value that was generated from a word or a name."""

import re
from itertools import pairwise

_SYLLABLES = re.compile(r"[A-Za-z][a-z]{2,}|[A-Z]{3,}(?![a-z])")
_UNSPEAKABLE = re.compile(r"(?i)^[^aeiouy]+$|^[^aeiouy]{4}|[^aeiouy]{5}|q[^u]|j[^aeiou]")


def looks_generated(value: str, *, shortest: int) -> bool:
    """Names and words keep to one class of character for long runs, and secrets don't."""
    classes = ["d" if c.isdigit() else "u" if c.isupper() else "l" if c.islower() else "s" for c in value]
    letters = [kind for kind, c in zip(classes, value, strict=True) if c not in "_-."]
    changes = sum(a != b and (a, b) != ("u", "l") for a, b in pairwise(letters))
    return len(value) >= shortest and changes >= max(3, len(letters) / 6)


def looks_random(value: str, *, shortest: int = 8) -> bool:
    """Stricter than `looks_generated`, which a name in camel case can pass."""
    spoken = sum(len(run) for run in _SYLLABLES.findall(value[:200]) if not _UNSPEAKABLE.search(run))
    return spoken < 0.7 * sum(map(str.isalnum, value[:200])) and looks_generated(value, shortest=shortest)
