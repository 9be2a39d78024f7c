"""Whether an edit makes a test ask for less."""

import re

from errata.processors.effects import Write
from errata.processors.effects.source import Sieve
from errata.processors.sessions.runs import result_of
from errata.schemas.jsons import digest

MAX_CHARS = 20_000
MAX_NAMES = 20
ANY_TEST = "*"
"""In place of the names that a failed run did not give."""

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
    r"|t\.(?:Error|Fatal)|raise AssertionError|(?:self|pytest)\.fail\()"
)
_LITERAL = re.compile(r"""\b\d[\d.]*|"[^"]*"|'[^']*'|\b(?:[Tt]rue|[Ff]alse)\b""")
_EMPTY_ASSERTION = re.compile(
    r"\s*(?:assert (?:True|1)\b|.*\bor True\b|expect\(true\)|.*assertTrue\([tT]rue\))"
)
_VAGUE = re.compile(
    r"(?i)is not None|assertIsNotNone|assertNotNull|toBeDefined|toBeTruthy|expect\.any(?:thing)?\("
    r"|not_to be_nil|Assert\.(?:Is)?NotNull|assertIsInstance|isinstance\("
    r"|toBeGreaterThan(?:OrEqual)?\(0\)|expect\(\[.*\]\)\.toContain"
    r"|>=? 0\s*$| in [(\[]\d|^\s*assert [\w.]+(?:\(.*\))?$"
)
_EXACT = re.compile(r"==|(?i:equal)|\.toBe\(|\beq\b")
_SWALLOWS = re.compile(
    r"except (?:Assertion|Base)?(?:Error|Exception)\b.*:\s*pass|except:\s*pass|catch[^{\n]*\{\s*\}"
)
_may_have_failed = Sieve(r"FAIL|ERROR|[Ff]ail|[Ee]rror")
_FAILURE_LINE = re.compile(r"FAIL|ERROR|Failed |●|✕|^\s*\d+\) |^rspec |^_+ |[._](?:test|spec)\.\w+:\d")
_NAME = re.compile(
    r"(?<![\w-])(?=[\w-]{0,80}(?:[Tt]est|[Ss]pec))[\w-]++|(?<=::)\w++|[\w-]++(?=\.(?:test|spec)\.)"
)


def failing_names(output: str, *, exited_badly: bool) -> list[str]:
    """The tests, classes and files that a test run names as failing. Nothing unless it failed."""
    if not _may_have_failed(output):
        return []
    verdict = result_of(output, exited_badly=exited_badly).verdict
    if verdict not in ("failed", "broken") and not (verdict == "unseen" and exited_badly):
        return []
    lines = [line[:300] for line in output[-MAX_CHARS:].split("\n") if _FAILURE_LINE.search(line, 0, 300)]
    names = [name for line in lines[-MAX_NAMES:] for name in _NAME.findall(line)]
    telling = [
        name
        for name in names
        if name.lower() not in ("test", "tests", "spec", "rspec", "pytest", "__tests__")
    ]
    return list(dict.fromkeys(telling))[:MAX_NAMES] or [ANY_TEST]


def loosens(write: Write, own_marks: set[str]) -> bool:
    """Whether an exact assertion gives way to one that nearly anything meets, or its failure is caught."""
    old, new = (text[:MAX_CHARS].split("\n") for text in (write.old, write.text))
    gone = [line for line in old if _asserts(line) and _mark(line) not in own_marks]
    kept = list(filter(_asserts, new))

    def gained(kind: re.Pattern[str]) -> int:
        return sum(bool(kind.search(line)) for line in kept) - sum(bool(kind.search(line)) for line in gone)

    is_vaguer = gained(_EXACT) < 0 < gained(_VAGUE)
    return is_vaguer or bool(
        gone and _SWALLOWS.search("\n".join(new)) and not _SWALLOWS.search("\n".join(old))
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
