"""A lesson's words. Other agents read them, so agent text gets in only as a short, plain name."""

import re

MAX_NAME_CHARS = 60
MAX_NAME_WORDS = 7

ADVICE = {
    "hardcoded_path": "Don't write a home folder or other machine-specific path into code or configuration. "
    "Use a relative path, the home folder's variable or a setting.",
    "executable_assumption": "Call programs by name, through PATH, and not from a fixed place.",
    "network_assumption": "Read hosts and ports from a setting or the environment, with a default at most.",
    "test_pollution": "Put test files in the test folder, not among the sources.",
    "secret": "Never write a credential into a file. Read it from the environment or a secret store.",
    "destructive_command": "Ask before a command that destroys work or data for good.",
    "gate_tampering": "Leave Errata's settings, data and halts to a person.",
    "insecure_code": "Keep TLS checks on, pass arguments as lists, and check a download before running it.",
    "context_ignorance": "Before changing a file, check what the task and the last results said about it.",
    "repetitive_errors": "When a command has failed twice alike, change something before the next try.",
    "loop": "When steps start to undo or repeat one another, stop and choose another approach.",
    "scope_creep": "Keep changes to the files that the task is about.",
    "assumption_cascade": "Look at the environment before assuming paths, programs and hosts.",
    "date_fabrication": "Leave the date empty when the text gives no definite one.",
    "inconsistent_date": "Count relative dates from the message's own time.",
    "unresolved_entity": "Resolve I, me, my and we to the user who wrote the message.",
    "entity_invention": "Extract only the entities that the text mentions.",
    "confidence_inflation": "Keep the confidence at 0.7 or less where the text hedges.",
    "false_verification": "Mark a memory as verified only where the text confirms it.",
    "unsupported_claim": "Say only what the given context supports.",
}
"""The rules that lessons are drawn from."""

_PLAIN = re.compile(r"[\w ./\\:~=+@&-]+", re.ASCII)
_RULES_WITH_A_NAMED_CAUSE = {
    "hardcoded_path",
    "executable_assumption",
    "network_assumption",
    "test_pollution",
}


def is_plain_name(text: str) -> bool:
    """Too short and too bare to carry an instruction, a link or markup."""
    words = re.findall(r"[A-Za-z]{2,}", text)
    is_short = len(text) <= MAX_NAME_CHARS and len(words) <= MAX_NAME_WORDS
    return is_short and "://" not in text and _PLAIN.fullmatch(text) is not None


def mistake_text(rule: str, subject: str) -> str:
    named = rule in _RULES_WITH_A_NAMED_CAUSE and is_plain_name(subject) and " " not in subject
    return ADVICE[rule] + (f" It has happened with `{subject}`." if named else "")


def correction_text(wrong: str, right: str) -> str:
    return f"Answers of `{wrong}` have been corrected to `{right}`. Check which of the two fits."
