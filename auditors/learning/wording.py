"""A lesson's words. Other agents read them, so agent text gets in only as a short, plain name."""

import re

from errata.processors.catalogue import BUILT_IN

MAX_NAME_CHARS = 60
MAX_NAME_WORDS = 7

ADVICE = {name: rule.advice for name, rule in BUILT_IN.items() if rule.advice}
"""The rules that lessons are drawn from."""

_PLAIN = re.compile(r"[\w ./\\:~=+@&-]+", re.ASCII)


def is_plain_name(text: str) -> bool:
    """Too short and too bare to carry an instruction, a link or markup."""
    words = re.findall(r"[A-Za-z]{2,}", text)
    is_short = len(text) <= MAX_NAME_CHARS and len(words) <= MAX_NAME_WORDS
    return is_short and "://" not in text and _PLAIN.fullmatch(text) is not None


def mistake_text(rule: str, subject: str) -> str:
    named = BUILT_IN[rule].names_cause and is_plain_name(subject) and " " not in subject
    return ADVICE[rule] + (f" It has happened with `{subject}`." if named else "")


def dispute_text(tool: str, arguments: list[str]) -> str:
    named = " and ".join(f"`{name}`" for name in arguments)
    corrected = f", and corrected {named}" if named else ""
    return f"Users have disputed calls of `{tool}`{corrected}. Check its arguments against what was asked."


def correction_text(wrong: str, right: str) -> str:
    return f"Answers of `{wrong}` have been corrected to `{right}`. Check which of the two fits."
