"""A lesson's words. Other agents read them, so agent text gets in only as a short, plain name."""

import re

from errata.processors.catalogue import catalogue
from errata.processors.rule import Rule
from errata.schemas.settings import Settings

MAX_NAME_CHARS = 60
MAX_NAME_WORDS = 7

_PLAIN = re.compile(r"[\w ./\\:~=+@&-]+", re.ASCII)


def is_plain_name(text: str) -> bool:
    """Too short and too bare to carry an instruction, a link or markup."""
    words = re.findall(r"[A-Za-z]{2,}", text)
    is_short = len(text) <= MAX_NAME_CHARS and len(words) <= MAX_NAME_WORDS
    return is_short and "://" not in text and _PLAIN.fullmatch(text) is not None


def teaching_rules(settings: Settings) -> dict[str, Rule]:
    """Those that lessons are drawn from, by name."""
    return {rule.name: rule for rule in catalogue(settings) if rule.advice}


def is_of_sessions(rule: Rule | None) -> bool:
    """Such a rule speaks when the work is over, so the gate can neither block by it nor ease it."""
    return rule is not None and rule.default == "flag" and rule.group in ("session", "policy")


def mistake_text(rule: Rule, subject: str) -> str:
    named = rule.names_cause and is_plain_name(subject) and " " not in subject
    return (rule.advice or "") + (f" It has happened with `{subject}`." if named else "")


def dispute_text(tool: str, arguments: list[str]) -> str:
    named = " and ".join(f"`{name}`" for name in arguments)
    corrected = f", and corrected {named}" if named else ""
    return f"Users have disputed calls of `{tool}`{corrected}. Check its arguments against what was asked."


def correction_text(wrong: str, right: str) -> str:
    return f"Answers of `{wrong}` have been corrected to `{right}`. Check which of the two fits."
