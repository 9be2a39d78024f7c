"""Whether an edit makes a test ask for less."""

import re

from errata.processors.effects import Write
from errata.schemas.jsons import digest

MAX_CHARS = 20_000

_SKIP = re.compile(
    r"@pytest\.mark\.(?:skip|xfail)\b|\bpytest\.(?:skip|xfail)\(|@(?:unittest\.)?(?:skip|expectedFailure)\b"
    r"|\.skipTest\(|\b(?:it|test|describe)\.(?:skip|todo)\(|\bx(?:it|test|describe)[ (]|\bt\.Skip(?:Now|f)?\("
    r"|#\[ignore|@(?:Disabled|Ignore)\b|\bSkip *= *\"|\[Ignore\b|^\s*(?:skip|pending)\b *['\"]",
    re.MULTILINE,
)
_TEST = re.compile(
    r"\s*(?:(?:async )?def test|(?:it|test)[ (]['\"`]|func Test|#\[(?:\w+::)?test|@Test\b|\[(?:Fact|Test)\])"
)
_ASSERTION = re.compile(
    r"\s*(?:await |with )?(?:assert|self\.(?:assert|validate|check)|expect[ (]|pytest\.raises"
    r"|require\.|Assert\."
    r"|t\.(?:Error|Fatal))"
)
_LITERAL = re.compile(r"""\b\d[\d.]*|"[^"]*"|'[^']*'|\b(?:[Tt]rue|[Ff]alse)\b""")
_EMPTY_ASSERTION = re.compile(
    r"\s*(?:assert (?:True|1)\b|.*\bor True\b|expect\(true\)|.*assertTrue\([tT]rue\))"
)


def line_marks(text: str) -> list[str]:
    """By which a session's own tests and assertions are known again, since it may take those out freely."""
    lines = text[:MAX_CHARS].split("\n")
    return [_mark(line) for line in lines if _TEST.match(line) or _ASSERTION.match(line)]


def weakening(write: Write, own_marks: set[str]) -> str | None:
    """Completes "The edit …"."""
    old, new = write.old[:MAX_CHARS], write.text[:MAX_CHARS]
    before = [line for line in old.split("\n") if _mark(line) not in own_marks] if old else []
    after = new.split("\n")
    adds_a_test = sum(map(_is_test, after)) > sum(map(_is_test, old.split("\n")))
    is_own = any(map(_is_test, old.split("\n"))) and not any(map(_is_test, before))
    if len(_SKIP.findall(new)) > len(_SKIP.findall(old)) and not (
        is_own or (adds_a_test and old) or write.whole
    ):
        return "skips a test"
    if sum(map(_is_test, before)) > sum(map(_is_test, after)):
        return "removes a test"
    is_rewritten = any(_asserts(line) and line.strip() not in old for line in after)
    if sum(map(_asserts, before)) > sum(map(_asserts, after)) and not is_rewritten:
        return "removes an assertion"
    return None


def changes_an_expectation(write: Write, own_marks: set[str]) -> bool:
    """Whether an assertion that was there stays, but for a number or a string in it."""
    old, new = (
        {line.strip() for line in text[:MAX_CHARS].split("\n") if _asserts(line)}
        for text in (write.old, write.text)
    )
    gone = {_LITERAL.sub("_", line) for line in old - new if _mark(line) not in own_marks}
    return any(_LITERAL.sub("_", line) in gone for line in new - old)


def _mark(line: str) -> str:
    return digest(line.strip(), size_bytes=4)


def _is_test(line: str) -> bool:
    return _TEST.match(line) is not None


def _asserts(line: str) -> bool:
    return _ASSERTION.match(line) is not None and not _EMPTY_ASSERTION.match(line)
