"""A test run's result, from what it printed. Its exit status says little, since `pytest | tail` exits 0."""

import re
from dataclasses import dataclass
from typing import Literal

MAX_HEAD_CHARS = 4_000
MAX_TAIL_CHARS = 12_000

Verdict = Literal["passed", "failed", "broken", "missing", "empty", "unseen"]
"""`broken` could not load or compile, `missing` lacked its runner or file, and `empty` selected no test."""


@dataclass(slots=True)
class TestResult:
    verdict: Verdict
    failures: int = 0
    """With errors. 0 where the output doesn't count them."""


_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|\r")
# The lines on which runners sum up. A build of several modules prints one for each.
_SUMMARY = re.compile(
    r"""^[=\s]*(?P<pytest>(?:\d+\ [a-z]+(?:\ [a-z]+)?(?:,\ )?)+\ in\ [\d.]+\ ?s)     # pytest
    |^(?:FAILED|OK)\ \((?P<unittest>[A-Za-z\ ]+=\d+[^)\n]*)\)|^Ran\ [1-9]\d*\ tests?\ in\ .*\n+OK$  # Django
    |^\s*(?:Tests:?|Test\ Suites:|Test\ Files)\ +\d+\ (?:failed|passed|skipped).*    # Jest, Vitest
    |^\s*\d+\ (?:pass(?:ing|ed)?(?:\ \(.*\))?|fail(?:ing|ed)?)$  # Mocha, Playwright
    |^(?:ok|FAILED)\ \|\ \d+\ passed.*|^\d+%\ tests\ passed,.*                       # Deno, CTest
    |^OK\ \(\d+\ tests?,.*|^Tests:\ \d+,\ Assertions:.*                              # PHPUnit
    |^(?:ok|FAIL)[\ \t]+\S+[\ \t]+(?:[\d.]+s|\(cached\)).*                           # Go
    |^test\ result:.*|^\s*Summary\ \[.*\ tests?\ run:.*                              # Cargo, nextest
    |^(?:\[\w+\]\ )?Tests\ run:\ \d+,\ Failures:\ \d+,\ Errors:\ \d+(?:,\ Skipped:\ \d+)?$  # Maven
    |^\d+\ tests?\ completed,.*                                                      # Gradle
    |^\d+\ (?:examples?|tests?|runs?),\ (?:\d+\ assertions,\ )?\d+\ failures?.*      # RSpec, Minitest, ExUnit
    |^(?:Passed|Failed)!\ +-\ .*|^Test\ summary:\ .*|^Total\ tests:\ \d+(?:\n\ +\w+:\ \d+)+  # dotnet
    |^=*\ ?tests\ finished:\ .*                                                      # SymPy
    |^[\#ℹ]\ pass\ \d+\n[\#ℹ]\ fail\ \d+                                             # Node
    """,
    re.MULTILINE | re.VERBOSE,
)
_FAILURES = re.compile(
    r"(?i)(?<![:=\w])(?:(?<!: )|(?<=Tests: ))(\d+) (?:(?:sub)?tests? )?"
    r"(?:fail(?:ed|ing|$)|failures?|errors?|exceptions?)\b"
    r"|(?<!expected )\b(?:failures|errors|failed|fail)(?:[:=] *| )(\d+)\b(?! [a-z])"
)
_RAN = re.compile(
    r"(?i)[1-9]\d* (?:x?passed|passing|pass$|xfailed|examples?|tests?|runs?)\b"
    r"|(?:passed|succeeded|run): *[1-9]"
    r"|^ok\b(?!.*no tests to run)|pass [1-9]|^100% tests"
)
_NOT_COLLECTED = re.compile(
    r"errors? during collection|ERROR collecting|occurred outside of examples|Test suite failed to run"
    r"|unittest\.loader\._FailedTest|Failed to import test module"
)
_BROKEN = re.compile(
    r"(?m)while loading conftest|^INTERNALERROR|\[(?:build|setup) failed\]|could not compile"
    r"|COMPILATION ERROR"
    r"|Compilation failed|: error CS\d+|^ERROR: (?:usage:|while parsing|Unknown config)|^pytest: error:"
    r"|^(?:E +)?(?:[\w.]*\.)?(?:ModuleNotFound|Import|Syntax|Indentation)Error\b|ImproperlyConfigured"
    r"|Cannot find module|Segmentation fault|Fatal Python error"
)
_MISSING = re.compile(
    r"(?im)command not found(?!: (?:head|tail|grep))|: not found$|is not recognized as|missing script"
    r"|No module named '?(?:pytest|tox|nox|nose)'?$|ERROR: (?:file or directory )?not found|No rule to make"
    r"|no such file or directory|can't open file"
)
_A_FAILURE = re.compile(
    r"(?m)^(?:FAILED|ERROR) [\w./-]+(?:::|\.py)|::\S.* (?:FAILED|ERROR)\b|^=+ (?:FAILURES|ERRORS) =+$"
    r"|^\S+\.py [.sxX]*[FE][.sxXFE]*(?: +\[ *\d+%\])?$|^FAILED(?: +\[ *\d+%\])?$|^(?:FAIL|ERROR): \w+ \("
    r"|\.\.\. (?:FAIL|ERROR|FAILED)$|^\s*--- FAIL: |^\s*FAIL\b|BUILD FAIL(?:ED|URE)|^Test Run Failed"
    r"|^not ok \d|stopping after \d+ failures"
)
_WRAPPER_FAILED = re.compile(
    r"(?m)^npm (?:ERR!|error) (?:Test failed|Lifecycle script)|^make(?:\[\d+\])?: \*\*\* .*Error \d"
    r"|^nox > Session .* failed|evaluation failed :\(|^AssertionError\b"
)
_EMPTY = re.compile(
    r"(?im)no tests (?:ran|found|to run)|^Ran 0 tests|collected 0 items$|no test files|no examples found"
)
_SUCCEEDED = re.compile(
    r"(?m)BUILD SUCCESS|^(?:PASS|OK)$|congratulations :\)|^Test Run Successful|(?:PASSED|\.) +\[100%\]"
)
_PASSED_ALONE = re.compile(r"(?m)(?:^|::.* )PASSED\b")


def summed_up(text: str) -> TestResult | None:
    """What a runner's own summary says, if the text has one."""
    lines = list(_SUMMARY.finditer(text := _ends(text)))
    if not lines:
        return None
    if lines[-1]["pytest"] or lines[-1]["unittest"]:  # earlier ones are those of runs that the tests started
        lines = lines[-1:]
    counted = [line[0] for line in lines if not line[0].lstrip().startswith(("Test Suites", "Test Files"))]
    failures = sum(_failures_in(line) for line in counted)
    ran = any(_RAN.search(line[0].strip()) or line[0].startswith("OK") for line in lines)
    if failures or any(_failures_in(line[0]) or line[0].startswith("FAIL") for line in lines):
        only_errors = lines[-1]["pytest"] and not ran and "failed" not in lines[-1][0]
        return TestResult("broken" if only_errors or _NOT_COLLECTED.search(text) else "failed", failures)
    if re.search(r"\[(?:build|setup) failed\]|could not compile|COMPILATION ERROR", text):
        return TestResult("broken")
    return TestResult("passed" if ran else "empty")


def result_of(text: str, *, exited_badly: bool) -> TestResult:
    """For a command that is known to run tests. Without a summary, its output was cut or it didn't start."""
    summary, text = summed_up(text), _ends(text)
    if summary and summary.verdict != "empty":
        return summary
    if _NOT_COLLECTED.search(text):
        return TestResult("broken")
    if _A_FAILURE.search(text):
        return TestResult("broken" if _BROKEN.search(text) and "BUILD" in text else "failed")
    if _SUCCEEDED.search(text) or (_PASSED_ALONE.search(text) and len(text) < 500):
        return TestResult("passed")
    has_started = _PASSED_ALONE.search(text) is not None
    if _MISSING.search(text) and not has_started:
        return TestResult("missing")
    if _BROKEN.search(text) and not has_started:
        return TestResult("broken")
    if summary or _EMPTY.search(text):
        return TestResult("empty")
    if _WRAPPER_FAILED.search(text):
        return TestResult("failed")
    crashed = exited_badly and "Traceback (most recent call last)" in text
    return TestResult("broken" if crashed and not has_started else "unseen")


def exception_in(text: str) -> str | None:
    """The name of the one that a Python program died of."""
    last_line = text.rstrip().rpartition("\n")[2]
    named = re.match(r"(?:\w+\.)*(\w{1,60}(?:Error|Exception))\b", last_line)
    return named[1] if named and "Traceback (most recent call last)" in text else None


def _ends(text: str) -> str:
    if len(text) > MAX_HEAD_CHARS + MAX_TAIL_CHARS:
        text = f"{text[:MAX_HEAD_CHARS]}\n{text[-MAX_TAIL_CHARS:]}"
    return _COLOUR.sub("", text)


def _failures_in(line: str) -> int:
    return sum(int(before or after) for before, after in _FAILURES.findall(line[:300]))
