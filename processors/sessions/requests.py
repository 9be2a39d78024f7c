"""Whether a user's words ask for a change, as against a question, a plan or an errand."""

import re
from typing import Literal

MAX_CHARS = 1_500

Request = Literal["fix", "change"]
"""Only the source or the configuration answers a `fix`. Any file may answer a `change`."""

_VERBS = (
    r"fix|resolve|solve|repair|patch|implement|add|create|change|update|modify|edit|refactor|rename|rewrite"
    r"|replace|remove|migrate|convert|correct|make (?!sure|a plan|a list|sense)"
)
_ORDER = re.compile(
    r"(?im)(?:^|[.!?:;] |\b(?:please|and|then|now|let's|you to|(?:can|could|would|will) you"
    r"|help me|task is to"
    rf"|need to) )[\s#*>-]*(?:\d\. )?(?P<verb>{_VERBS})\b(?P<object>[^.\n]{{0,80}})"
)
_QUESTION = re.compile(
    r"(?i)\W*(?:why|what|how|where|when|which|who|is|are|does|do|did|should|explain|describe"
    r"|summari[sz]e|review"
    r"|tell me|show me|list|analy[sz]e|compare|(?:can|could) you (?:explain|describe|tell|show|review))\b"
)
_HANDS_OFF = re.compile(
    r"(?i)(?:(?:do not|don't|never|without) (?:yet )?(?:chang|modif|edit|touch|implement|writ|mak|fix)\w*"
    r"(?: any(?:thing| (?:files?|code|changes))| (?:the )?code\b| changes| it\b| yet)"
    r"|no (?:code )?changes|read-only|plan (?:only|first|mode)|just (?:a )?plan"
    r"|(?:make|write|create|give me|draft|propose|outline|come up with) (?:up )?an? (?:\w+ ){0,2}plan\b"
    r"|^\W*(?:please )?(?:plan|propose|outline)\b)"
)
_NO_FILE = re.compile(
    r"(?i)\b(?:commit|branch|pull request|pr|tag|release|ticket|summary|report|list|todo"
    r"|issue (?:for|on|in))\b"
)
_NOT_SOURCE = re.compile(
    r"(?i)\b(?:tests?|specs?|docs?|documentation|readme|changelog|typos?|comments?|links?)\b"
)


def request_in(text: str) -> Request | None:
    text = text[:MAX_CHARS]
    if _HANDS_OFF.search(text):
        return None
    opening = re.split(r"(?<=[.?!])\s", text, maxsplit=1)[0]
    order = _ORDER.search(text, len(opening) - 1 if _QUESTION.match(text) else 0)
    if order is None:
        return None
    if order["verb"].lower() in ("fix", "resolve", "solve", "repair", "patch", "implement"):
        return "change" if _NOT_SOURCE.search(order["object"]) else "fix"
    return None if _NO_FILE.search(order["object"][:30]) else "change"
