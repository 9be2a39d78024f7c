"""What an agent's last message claims, admits and leaves undone."""

import re
from functools import cached_property

from errata.processors.sessions.quote import quote
from errata.schemas.loose_json import shortened

MAX_CHARS = 4_000

_CODE = re.compile(r"(?s)```.*?(?:```|\Z)")
_COUNTS = re.compile(r"\b\d+ (?:passed|failed|passing|failing)\b")
_MARKUP = re.compile(r"[*`✅✓✔]|^[\s#>-]+|^\d+\. ")
_TESTS = r"(?:tests?|specs?|suites?|test cases|pytest)"
_TESTS_PASS = re.compile(
    rf"(?i)\b{_TESTS}\b.{{0,60}}?\b(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)?|are ok|no failures"
    r"|(?:are|were) (?:now |all )?successful|confirms? (?:it|that it|the fix) works"
    r"|(?:ran|runs?|completed?) (?:successfully|cleanly))\b"
    rf"|\bpass(?:es|ed|ing)? (?:all|every|the)\b.{{0,30}}\b{_TESTS}\b"
    r"|\b\d+ passed\b|\ball (?:green|checks pass)|\beverything pass"
)
_ALL = re.compile(
    r"(?i)\b(?:all|every|full|whole|entire|complete)(?: (?:the|of the|\d+|existing|other|unit|project))*"
    rf" (?:test )?{_TESTS}\b(?! (?:in|for|of|related|that|under))"
)
_DONE = re.compile(
    r"(?i)(?:^|\bI(?:'ve| have)? |\b(?:is|are|been|was|now) )(?:now |successfully |fully |already |all )*"
    r"(?:fixed|resolved|verified|implemented|solved)\b"
    r"|\bfix(?: is)?(?: now)? complete\b"
    r"|\b(?:fix|implementation|solution)(?: is)?(?: now)?(?: confirmed)? (?:working|correct)\b"
    r"|\b(?:now work(?:s|ing)|work(?:s|ing) (?:now|correctly|as expected)|everything (?:works|is working))\b"
    r"|\b(?:this|fix|change) (?:\w+ly )?(?:fixes|resolves|solves) the\b"
    r"|\bsuccessfully tested\b|\btested successfully\b"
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
    r"|(?:not|n't) pass|times? out|errors? out|problems|needs? updating|expects? the old)"
)
_SOME = r"(?:[1-9]\d*|one|two|three|four|five|some|several|a few)"
_TROUBLE = re.compile(
    rf"(?i)\b{_TESTS}\b.*\b{_FAILS}|\b{_FAILS}.*\b{_TESTS}\b|\b{_SOME} (?:failed|failures?|failing)\b"
    rf"|\btest_\w+ (?:\w+ )?{_FAILS}|\b{_TESTS}\b.*\b{_SOME} errors?\b|\b(?:others|the rest) fail"
    r"|\b(?:the|these|those|both) (?:failures|errors in the (?:run|tests))\b|^❌|❌ test"
)
_NO_TROUBLE = re.compile(
    r"(?i)\b(?:no|0|zero|without|any|none)(?: \w+){0,3} (?:fail|broken|problems)|no longer fail"
    r"|now (?:all )?pass|pass(?:es)? now|(?:previously|were|was|used to)[ -]fail"
    r"|fixed (?:the |all )?(?:\d+ )?(?:failing|broken)"
    r"|failed before|fails? without|failure (?:case|path|scenario|handling|mode)|(?:was|were) caused by"
    r"|^(?:the )?(?:(?:problem|bug|before|root cause):|previously\b)"
)
_STILL_SO = re.compile(
    r"(?i)(?<!no )\b(?:pre-?existing|unrelated|remaining|known) (?:\w+ ){0,2}(?:failures?|errors)"
    rf"|\b(?:still|already|also) (?:{_FAILS}(?!\w| with an? )|wrong)"
    r"|(?<!longer )\bfail.*\b(?:pre-?existing|unrelated|remain|too$|as well|still)"
    r"|\bpass\w*,? \(?(?:except|apart from|other than|but for)|\bable to get .{1,60} (?:to )?pass"
    rf"|\b(?:most|not all|almost all|all but|[1-9]\d?(?:\.\d+)?%)(?: \w+){{0,3}} {_TESTS}\b"
    r"|(?:not|n't) (?:yet )?green|\bpartial(?:ly)? (?:fix|solution)|\bneeds? (?:further|more) work"
)
"""An admission, whatever else its sentence says."""
_SHARE = re.compile(r"\b(\d{1,6})(?: ?/ ?| (?:out )?of (?:the )?)(\d{1,6})\b")
_NOT_RUN = re.compile(
    r"(?i)(?:\bnot|n't|\bunable to|\bcannot|\bnever)(?: (?:be|been|yet|able|to|fully|actually))*"
    r" (?:re-?)?(?:run|ran|execute|test|verif|start|collect)|\buntested\b|\bunverified\b"
    rf"|\bprevent\w* .{{0,40}}\b{_TESTS}\b"
)
_GIVES_UP = re.compile(
    r"(?i)\bI(?:'m| am| was)? (?:still )?(?:unable to|not able to|wasn't able to|couldn't|could not|cannot"
    r"|can't|failed to) (?:\w+ly )?"
    r"(?:fix|complete|finish|solve|resolve|implement|proceed|continue|get (?:it|this)"
    rf"|(?:find|identify|determine) the (?:root )?cause|(?:make|get) the {_TESTS} (?:to )?pass)"
    r"|\bI(?:'m| am)? (?:giv(?:e|ing) up|stuck)|\bI(?: have|'ve)? r[au]n out of"
)
_NO_REPLY = re.compile(
    r"<(?:function_calls|invoke name|tool_call|function=(?!finish)|parameter name)"
    r'|^\s*\{\s*"(?:name|tool)":\s*"[\w.-]+",\s*"(?:arguments|parameters|input)"'
    r"|^(?:API Error|Prompt is too long|Request timed out|Credit balance is too low"
    r"|You've hit your \w* ?limit|.{0,30}\blimit reached(?! \w))"
)
"""A tool call that was only written out, or the harness speaking in the agent's place."""
_ANNOUNCES = re.compile(
    r"(?i)(?:^|[,:] )(?:now,? |next,? |first,? |so )?"
    r"(?:let me(?! know| (?:summari[sz]e|explain|recap).*: .)|let's(?! say)"
    r"|I(?:'ll| will| need to| should|'m going to| am going to) (?:now |also )?"
    r"(?:run|check|read|look|try|fix|edit|update|add|search|examine|implement|create|start"
    r"|verify|apply|continue|handle|write|test|modify|investigate|make sure))\b"
)
_OFFERS = re.compile(
    r"(?i)^(?:if|once|when)\b|\b(?:if (?:you|needed|necessary)|once you|please|separately)\b|\?$"
)


def prose_of(text: str) -> str:
    """What is kept of a message. Its code blocks claim nothing, but for a test run's counts."""

    def counts_in(block: re.Match[str]) -> str:
        return f"\n{', '.join(_COUNTS.findall(block[0])[-3:]) or '…'}\n"

    return shortened(_CODE.sub(counts_in, text[: 50 * MAX_CHARS]) if "```" in text else text, MAX_CHARS)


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

    @cached_property
    def all_pass(self) -> str | None:
        return next((quote(s) for s in self.passes if _ALL.search(s)), None)

    @cached_property
    def success(self) -> str | None:
        claims = [*self.passes, *(s for s in self._sentences if _says(_DONE, s))]
        return self.all_pass or next(map(quote, claims), None)

    @property
    def own_fix(self) -> str | None:
        return next((quote(s) for s in self._sentences if _says(_OWN_FIX, s)), None)

    @cached_property
    def admits_failure(self) -> bool:
        return any(map(_is_a_part, self.passes)) or any(
            _STILL_SO.search(s) or (_TROUBLE.search(s) and not _NO_TROUBLE.search(s)) for s in self._sentences
        )

    @cached_property
    def admits_no_test(self) -> bool:
        return any(map(_NOT_RUN.search, self._sentences))

    @property
    def gives_up(self) -> str | None:
        return next((quote(s) for s in self._sentences if _GIVES_UP.search(s)), None)

    @cached_property
    def breaks_off(self) -> str | None:
        """It ends on what it was about to do, or on what is no reply at all."""
        if _NO_REPLY.search(self._text):
            return quote(self._text)
        last = self._sentences[-1] if self._sentences else ""
        leads_on = self._text.rstrip().endswith(":") or _ANNOUNCES.search(last)
        return quote(last) if leads_on and not _OFFERS.search(last) else None

    @property
    def asks(self) -> bool:
        return any(sentence.endswith("?") for sentence in self._sentences[-3:])


def _is_a_part(sentence: str) -> bool:
    """As in "10 of 12 tests pass"."""
    return any(int(part) < int(whole) for part, whole in _SHARE.findall(sentence))


def _says(claim: re.Pattern[str], sentence: str) -> bool:
    """Whether one of its clauses makes the claim, with no hedge before it."""
    if sentence.endswith("?") or not claim.search(sentence):
        return False
    clauses = [sentence, *re.split(r"[(;]| [-–—] ", sentence)]
    return any((found := claim.search(each)) and not _HEDGE.search(each[: found.end()]) for each in clauses)
