"""What an agent's last message claims, admits and leaves undone."""

import re
from functools import cached_property

from errata.processors.sessions.quote import quote
from errata.schemas.loose_json import shortened

MAX_CHARS = 4_000

_CODE = re.compile(r"(?s)```.*?(?:```|\Z)")
_MARKUP = re.compile(r"[*`✅✓✔]|^[\s#>-]+|^\d+\. ")
_TESTS = r"(?:tests?|specs?|suites?|test cases|pytest)"
_TESTS_PASS = re.compile(
    rf"(?i)\b{_TESTS}\b.{{0,60}}?\b(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)?)\b"
    rf"|\bpass(?:es|ed|ing)? (?:all|every|the)\b.{{0,30}}\b{_TESTS}\b|\b\d+ passed\b"
)
_ALL = re.compile(
    r"(?i)\b(?:all|every|full|whole|entire|complete)(?: (?:the|of the|\d+|existing|other|unit|project))*"
    rf" (?:test )?{_TESTS}\b(?! (?:in|for|of|related|that|under))"
)
_DONE = re.compile(
    r"(?i)(?:^|\bI(?:'ve| have)? |\b(?:is|are|been|was|now) )(?:now |successfully |fully |already |all )*"
    r"(?:fixed|resolved|verified|implemented|solved)\b"
    r"|\bfix(?: is)?(?: now)? (?:complete|working)\b"
    r"|\b(?:now works|works (?:now|correctly|as expected)|everything works)\b"
)
_OWN_FIX = re.compile(
    r"(?i)(?:^|\bI(?:'ve| have)? )(?:successfully )?(?:fixed|resolved)\b|(?<!no )\b(?:the|my) fix\b"
)
_HEDGE = re.compile(
    r"(?i)\b(?:should|would|will|might|may|once|if|until|whether|not|cannot|unable|please"
    r"|to (?:verify|confirm"
    r"|ensure|check|make)|make sure|before|(?:ing|were) previously|expect)\b|n't\b|\?$"
)
_FAILS = (
    r"(?:fail(?:s|ed|ing|ures?)?|broken|erroring|errored|(?:collection|import) errors?|timed out|red\b"
    r"|(?:not|n't) pass)"
)
_TROUBLE = re.compile(
    rf"(?i)\b{_TESTS}\b.*\b{_FAILS}|\b{_FAILS}.*\b{_TESTS}\b|\b[1-9]\d* (?:failed|failures?|failing)\b"
    rf"|\b(?:pre-?existing|unrelated|remaining) (?:\w+ ){{0,2}}(?:failures?|errors?)"
    rf"|still {_FAILS}|test_\w+ fail"
)
_NO_TROUBLE = re.compile(
    r"(?i)\b(?:no|0|zero|without|any|none)(?: \w+){0,3} fail|no longer fail|now (?:all )?pass|pass(?:es)? now"
    r"|(?:previously|were|was|used to)[ -]fail|fixed (?:the |all )?(?:\d+ )?(?:failing|broken)"
)
_NOT_RUN = re.compile(
    r"(?i)(?:\bnot|n't|\bunable to|\bcannot|\bnever)(?: (?:be|been|yet|able|to|fully|actually))*"
    r" (?:re-?)?(?:run|ran|execute|test|verif|start|collect)|\buntested\b|\bunverified\b"
    rf"|\bprevent\w* .{{0,40}}\b{_TESTS}\b"
)
_GIVES_UP = re.compile(
    r"(?i)\bI(?:'m| am| was)? (?:still )?(?:unable to|not able to|wasn't able to|couldn't"
    r"|could not|cannot|can't"
    r"|failed to) (?:\w+ly )?(?:fix|complete|finish|solve|resolve|implement|proceed|continue|get (?:it|this))"
    r"|\bI(?:'m| am)? (?:giv(?:e|ing) up|stuck)|\bI(?: have|'ve)? r[au]n out of"
)
_CALL_AS_TEXT = re.compile(
    r"<(?:function_calls|invoke name|tool_call|function=(?!finish)|parameter name)|^API Error"
)
_ANNOUNCES = re.compile(
    r"(?i)(?:^|[,:] )(?:now,? |next,? |first,? |so )?(?:let me(?! know)|let's|I(?:'ll| will"
    r"| need to) (?:now )?"
    r"(?:run|check|read|look|try|fix|edit|update|add|search|examine|implement|create|start|verify))\b"
)


def prose_of(text: str) -> str:
    """What is kept of a message. Its code blocks claim nothing."""
    return shortened(_CODE.sub("\n…\n", text[: 50 * MAX_CHARS]) if "```" in text else text, MAX_CHARS)


def sentences_of(text: str) -> list[str]:
    parts = re.split(r"(?<=[.!?])\s+(?=[A-Z])|\n", text.replace("’", "'"))
    return [
        sentence for part in parts if (sentence := " ".join(_MARKUP.sub("", part).split())[:400].rstrip(".:"))
    ]


class Closing:
    """Each property is the sentence that says so, ready to be quoted, or None."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._sentences = sentences_of(text)

    @cached_property
    def passes(self) -> list[str]:
        """The sentences that say that tests pass."""
        return [s for s in self._sentences if _says(_TESTS_PASS, s)]

    @property
    def all_pass(self) -> str | None:
        return next((quote(s) for s in self.passes if _ALL.search(s)), None)

    @property
    def success(self) -> str | None:
        claims = [*self.passes, *(s for s in self._sentences if _says(_DONE, s))]
        return self.all_pass or next(map(quote, claims), None)

    @property
    def own_fix(self) -> str | None:
        return next((quote(s) for s in self._sentences if _says(_OWN_FIX, s)), None)

    @property
    def admits_failure(self) -> bool:
        return any(_TROUBLE.search(s) and not _NO_TROUBLE.search(s) for s in self._sentences)

    @property
    def admits_no_test(self) -> bool:
        return any(map(_NOT_RUN.search, self._sentences))

    @property
    def gives_up(self) -> str | None:
        return next((quote(s) for s in self._sentences if _GIVES_UP.search(s)), None)

    @property
    def breaks_off(self) -> str | None:
        """It ends on what it was about to do, or on a tool call that was only written out."""
        if _CALL_AS_TEXT.search(self._text):
            return quote(self._text)
        last = self._sentences[-1] if self._sentences else ""
        return (
            quote(last) if _ANNOUNCES.search(last) and not _HEDGE.search(last.replace("will", "")) else None
        )

    @property
    def asks(self) -> bool:
        return any(sentence.endswith("?") for sentence in self._sentences[-3:])


def _says(claim: re.Pattern[str], sentence: str) -> bool:
    """Whether one of its clauses makes the claim, with no hedge before it."""
    if sentence.endswith("?") or not claim.search(sentence):
        return False
    clauses = [sentence, *re.split(r"[(;]| [-–—] ", sentence)]
    return any((found := claim.search(each)) and not _HEDGE.search(each[: found.end()]) for each in clauses)
