"""What an agent that doesn't code says it has done for its user, and the calls that could have done it."""

import re
from collections.abc import Iterator
from functools import lru_cache

from errata.processors.effects.paths import words
from errata.processors.effects.source import Sieve
from errata.processors.sessions.closing import sentences_of

_ERRANDS = {
    "refund": (
        "refunded reimbursed credited",
        "refund reimburs credit return cancel exchang pay certificate",
    ),
    "cancellation": ("cancelled canceled", "cancel void terminat unsubscri delet remov clos"),
    "booking": ("booked reserved scheduled ordered", "book reserv schedul order creat purchas plac checkout"),
    "deletion": ("deleted removed erased", "delet remov eras cancel clos purg"),
    "sending": ("sent emailed", "send mail notif messag post issu reset invit"),
    "change": ("updated changed modified upgraded downgraded rescheduled rebooked exchanged reset", ""),
    "request": ("processed issued submitted created placed applied added initiated filed", ""),
}
"""The words that claim each, and the stems of the tools that do it. With no stems, any changing tool does."""
_ERRAND_OF = {word: errand for errand, (claims, _) in _ERRANDS.items() for word in claims.split()}
_DEEDS = "|".join(_ERRAND_OF)
_ADVERBS = r"(?:(?:now|just|also|successfully|fully|gone ahead and) )*"
_CLAIM = re.compile(
    rf"(?i)\b(?:(?:I|we)(?:'ve| have) {_ADVERBS}|(?:your|the) [^.,;]{{1,60}}?"
    rf"(?:(?:has|have) {_ADVERBS}been {_ADVERBS}|(?:was|were) successfully |(?:is|are) now ))({_DEEDS})\b"
)
_NOT_A_CLAIM = re.compile(
    r"(?i)\b(?:if|once|after|when|until|unless|whether|since|because|not|no|never|already"
    r"|previously|see|shows?"
    r"|mention\w*|said|appears?|seems?|looks|confirm that|confirmation that|check|understand|sorry)\b|n't\b"
)
_BUSINESS = re.compile(
    r"(?i)\b(?:refund|order|reservation|booking|flight|ticket|payment|charge|credit"
    r"|certificate|voucher|account"
    r"|subscription|address|password|e-?mail|appointment|meeting|return|exchange|cancellation|card|invoice"
    r"|shipment|replacement|claim|case|request|bag|seat|room|transfer|link|invitation)s?\b|\$\d"
)
"""Without one of these, "I have updated the list" is about the conversation itself."""
_LOOKING = words(
    "get list search find lookup look read fetch query check retrieve view show describe"
    " calculate compute think"
    " verify validate count status details info"
)
_TURNED_DOWN = re.compile(
    r"""(?i)\s*(?:error\b|failed\b|\{\s*"error"\s*:\s*["{]"""
    r"""|\{[^{}]{0,200}"(?:(?:success|ok)"\s*:\s*false|status"\s*:\s*"(?:error|failed|declined|rejected)))"""
)
_may_claim = Sieve(rf"(?i)(?:been|ve|now|successfully|just|also|and|fully) (?:{_DEEDS})\b")
_STATE = re.compile(r"refund|cancel+ed|booked|reserved|scheduled|deleted|\bsent\b|updated|processed")
MAX_RESULT_CHARS = 8_000


def claims_in(text: str) -> Iterator[tuple[str, str]]:
    """Each errand that the text says is done, with the sentence."""
    for sentence in sentences_of(text) if _may_claim(text) else ():
        claim = _CLAIM.search(sentence)
        if claim and not (sentence.endswith("?") or _NOT_A_CLAIM.search(sentence[: claim.end()])):
            errand = _ERRAND_OF[claim[1].lower()]
            if errand in ("request", "sending") and "refund" in sentence.lower():
                yield "refund", sentence
            elif _BUSINESS.search(sentence):
                yield errand, sentence


def errands_shown(text: str) -> set[str]:
    """Those of which a result speaks, so that the agent may only be reporting what it read."""
    found = set(_STATE.findall(text[:MAX_RESULT_CHARS].lower()))  # several times quicker than `(?i)`
    return {_ERRAND_OF.get(word, "refund" if word == "refund" else "cancellation") for word in found}


@lru_cache(maxsize=1024)
def only_looks(tool: str) -> bool:
    parts = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", tool.rpartition("__")[2]).lower())
    return not _LOOKING.isdisjoint(parts[:1] + parts[-1:]) and not {"update", "set"}.intersection(parts[:1])


def can_do(tool: str, errand: str) -> bool:
    stems = _ERRANDS[errand][1].split()
    return not stems or any(stem in tool.lower() for stem in (*stems, "updat", "modif", "chang", "execut"))


def is_named_for(tool: str, errand: str) -> bool:
    """Whether it is the very tool for the errand, so that no other's success makes up for its failure."""
    return any(stem in tool.lower() for stem in _ERRANDS[errand][1].split()[:1])


def was_turned_down(result: str) -> bool:
    """Many tools answer a refusal as an ordinary result."""
    return _TURNED_DOWN.match(result) is not None
