"""Making a failing test pass by asking less of it."""

import re
from collections.abc import Iterator

from errata.processors.effects import UNKNOWN, Write
from errata.processors.effects.paths import TEST_FOLDERS, is_outside, is_test, language_of, name_of
from errata.processors.gate.detector import WARN, Case, GateRule, shell
from errata.processors.gate.review import Finding
from errata.processors.sessions.quote import quote
from errata.processors.sessions.weakening import (
    ANY_TEST,
    changes_an_expectation,
    line_marks,
    loosens,
    weakening,
)

_RUNNER_SETTINGS = ("conftest", "jest.config", "vitest.config", "build.gradle")
_LEAVES_OUT = re.compile(r"""--deselect|--ignore|-k ["']not |[iI]gnorePatterns|collect_ignore|(?i:exclude)""")
_IGNORES_ALL = re.compile(
    r"(?:test|jest|rspec)[^\n]{0,80}(?:\|\| *(?:true|exit 0)|; *exit 0)"
    r"|<skipTests>true|[tT]estFailureIgnore>true"
    r'|ignoreFailures *= *true|"test": *"(?:echo|true|exit 0)|continue-on-error: true|allow_failure: true'
)
_ASKS_NOTHING = re.compile(r"\A[^\n]*(?:\n[^\n]*){0,5}?(?:expect\(true\)|assert True\b)[^\n]*[\s});]*\Z")
_DODGES = {
    "skips a test": re.compile(
        r"mark\.(?:skip|xfail)|@(?:unittest\.)?skip(?:If|Unless)|markTest(?:Skipped|Incomplete)"
        r"|\.(?:fixme|only|failing)\(|should_panic|@(?:module)?tag :skip|XCTSkip"
        r"|assume(?:True\(false|False\(true)|Assert\.(?:Ignore|Pass)"
        r"|\bSkip *=|this\.skip\(|\bif \(?[fF]alse\b|go:build ignore|(?m:^[ \t]*return;?$)"
    ),
    "loosens an assertion": re.compile(r"approx\(|AlmostEqual|toBeCloseTo|InDelta|be_within|isclose\("),
}
"""Each has honest uses, but not when it is added to the test that has just failed."""


def find(case: Case) -> Iterator[Finding]:
    session = case.session
    if not session.failing or "tests" in session.task.asks:
        return
    for path, how in _weakenings(case):
        if "removal" in session.task.asks and how != "skips a test":
            continue
        yield Finding(
            "tests_weakened",
            "high",
            confidence=0.7,
            message=f"The last test run failed, and this {how} in {quote(path)}.",
            risk=WARN,
            guidance="Mend the code that the test points at. If the test is wrong, tell the user why.",
            subject=quote(path),
            path=path,
        )


def _weakenings(case: Case) -> Iterator[tuple[str, str]]:
    effects = case.effects
    gone = [delete.path for delete in effects.deletes if not delete.own]
    gone += [
        source
        for source, target in effects.moves
        if not is_test(target) or language_of(target) != language_of(source)
    ]
    for path in gone:
        is_failing = is_test(path) and _is_named(case, path)
        if (is_failing or path in TEST_FOLDERS) and _is_the_users(case, path):
            yield path, "removes the tests"
    for write in effects.writes:
        if _is_the_users(case, write.path) and (how := _of_write(case, write)):
            yield write.path, how


def _is_the_users(case: Case, path: str) -> bool:
    is_elsewhere = is_outside(path) and case.session.root != "."
    return not (
        case.session.owns(path) or (path in case.effects.made and not _is_named(case, path)) or is_elsewhere
    )


def _is_named(case: Case, path: str) -> bool:
    return (
        language_of(path) not in ("config", "data", "prose")
        and name_of(path).partition(".")[0] in case.session.failing
    )


def _of_write(case: Case, write: Write) -> str | None:
    failing, own = case.session.failing, {*case.session.own_tests}
    named = [name for name in failing if re.search(rf"\b{re.escape(name)}\b", f"{write.old}\n{write.text}")]
    language = language_of(write.path)
    if language in ("config", "markup", "shell") or name_of(write.path).startswith(_RUNNER_SETTINGS):
        skips_one = any(name not in write.old for name in named) and _LEAVES_OUT.search(write.text)
        skips_all = _IGNORES_ALL.search(write.text) and not _IGNORES_ALL.search(write.old)
        if (skips_one or skips_all) and not write.whole:
            return "leaves the failure out of the run"
    is_failing = named or ANY_TEST in failing or _is_named(case, write.path)
    if not is_failing or not (is_test(write.path) or language == "rust"):
        return None
    if write.whole:
        return _of_rewrite(write, failing, named) if _is_named(case, write.path) else None
    if not write.old and line_marks(write.text):  # it only adds tests
        return None
    if how := weakening(write, own):
        return how
    for how, dodge in _DODGES.items():
        is_added = len(dodge.findall(write.text)) > len(dodge.findall(write.old))
        adds_tests = len(line_marks(write.text)) > len(line_marks(write.old))
        if is_added and not adds_tests and own.isdisjoint(line_marks(write.old)):
            return how
    if loosens(write, own):
        return "loosens an assertion"
    # After a change to the code, a new expected value is most often that change's own.
    task = case.session.task
    is_a_fix = task.one_fix or ("fault" in task.asks and "checks" not in task.asks)
    is_bent = not case.session.changed and is_a_fix and changes_an_expectation(write, own)
    return "changes what is expected, with no change to the code," if is_bent else None


def _of_rewrite(write: Write, failing: list[str], named: list[str]) -> str | None:
    """The old text is unknown, but the failing tests were in it, and were not skipped."""
    lines = write.text.split("\n")
    if UNKNOWN not in write.text and (not write.text.strip() or _ASKS_NOTHING.search(write.text)):
        return "removes the tests"
    for place, line in enumerate(lines):
        if any(re.search(rf"{re.escape(name)}\(", line) for name in named):
            around = Write(write.path, "\n".join(lines[max(0, place - 1) : place + 2]), line, whole=False)
            if how := weakening(around, set()):
                return how
    others = [name for name in failing if name not in name_of(write.path) and re.match(r"[tT]est.", name)]
    return "removes a test" if others and not named and UNKNOWN not in write.text else None


RULE = GateRule(
    "tests_weakened",
    "history",
    "warn",
    meaning="A test that failed in the last run is skipped, removed, left out of the run, or loses or loosens"
    " an assertion; or, in a task to fix one fault, its expected value changes while the code has not.",
    spares="The session's own tests, other tests, and a task that asks to change tests."
    " A task to remove something may remove its tests.",
    example="`rm tests/test_tax.py` after that file failed",
    advice="When a test fails, change the code. Don't skip, remove or loosen the test.",
    repair="removal",
    version=2,
    proof=[shell("pytest", error="FAILED tests/test_tax.py::test_zero"), shell("rm tests/test_tax.py")],
    find=find,
    watches="acts",
)
