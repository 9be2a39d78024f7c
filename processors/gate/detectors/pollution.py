"""A test file among the sources, where its language doesn't keep tests."""

import re
from collections.abc import Iterator

from errata.processors.effects import UNKNOWN, Write
from errata.processors.effects.paths import TEST_FOLDERS, TEST_NAME, is_outside, language_of, name_of
from errata.processors.gate.detector import BLOCK, Case, GateRule, written
from errata.processors.gate.review import Finding, Fix

# Go, Rust and JavaScript keep tests beside the code, and so are absent.
_TEST_FOLDER = {
    "python": "tests",
    "elixir": "test",
    "ruby": "test",
    "java": "src/test",
    "php": "tests",
    "c": "tests",
    "perl": "t",
    "script": "tests",
}
_IN_PLACE = ("tests.py", "conftest.py")
"""Django and pytest look for these beside the code."""
_FRAMEWORK = re.compile(
    r"(?m)^[ \t]*+(?:use ExUnit\.Case\b(?!T)|use \w+\.(?:Data|Conn)Case|RSpec\.describe|@Test\b"
    r"|use Test::More|#include <gtest/|TEST(?:_F|_CASE)?\()|\[(?:Fact|Theory|Test|TestMethod)\]"
    r"|(?:\bextends|<) (?:Any\w+(?:Spec|Suite)|Specification|TestCase|\w+::Test(?:Case)?)\b"
)
_TESTS = re.compile(r"(?i)\btest|assert|unittest|\bexpect|describe|mock")
_RECORD = re.compile(r"(?m)^class \w+(?: < Application\w+|\(\w+\.Model\))|^ *use Ecto\.Schema")
"""The product's own model of a test, such as a lab's `TestResult`."""
_PYTHON_TEST = re.compile(r"(?m)^(?:async )?def test_|^class (?:\w+\([\w.]*TestCase\)|Test\w+:\s+def test)")


def find(case: Case) -> Iterator[Finding]:
    for write in case.effects.writes:
        is_new = (write.whole or write.path in case.effects.made) and write.path not in case.session.seen
        if not is_new or (is_outside(write.path) and case.session.root != "."):
            continue
        *folders, name = write.path.split("/")
        at = next((n for n, folder in enumerate(folders) if folder in case.settings.source_folders), None)
        in_tests = any(f.lower() in TEST_FOLDERS or f.endswith((".Tests", "Test")) for f in folders)
        if at is None or in_tests or write.path.startswith("/tmp/") or not _is_test(write):
            continue
        better = _proper_place(folders, at, name)
        is_file_action = case.action.action_type != "shell"
        yield Finding(
            "test_pollution",
            "critical",
            confidence=0.9,
            message=f"{write.path} is a test, in the source folder {folders[at]}/.",
            risk=BLOCK,
            guidance=f"It would be shipped with the product, and the test runner may miss it."
            f" Put it at {better}.",
            subject="/".join(folders[: at + 1]),
            path=write.path,
            fix=_move(write.path, better) if is_file_action else None,
        )


def _is_test(write: Write) -> bool:
    """By its name unless its text says otherwise, or by the framework that it uses."""
    name, language = name_of(write.path), language_of(write.path)
    if language not in _TEST_FOLDER or name in _IN_PLACE:
        return False
    if TEST_NAME.fullmatch(name) and not _RECORD.search(write.text):
        is_plain = name.startswith("test_") or name.endswith(("_test.exs", "_spec.rb", "_test.rb"))
        is_blank = write.text.strip() in ("", UNKNOWN)
        if language == "python" and name.endswith("_spec.py"):
            return _PYTHON_TEST.search(write.text) is not None
        return (
            is_plain
            or is_blank
            or _TESTS.search(write.text) is not None
            or _FRAMEWORK.search(write.text) is not None
            or (language == "java" and "Test." in name)
        )
    if language == "python":
        return "assert" in write.text and _PYTHON_TEST.search(write.source.bare) is not None
    return _FRAMEWORK.search(write.source.bare) is not None


def _proper_place(folders: list[str], at: int, name: str) -> str:
    language, below = language_of(name), folders[at + 1 :]
    if language == "java" and "main" in below:
        return "/".join([*("test" if folder == "main" else folder for folder in folders), name])
    if language == "elixir":  # `mix test` runs only `*_test.exs`
        name = name.rpartition(".")[0].removeprefix("test_").removesuffix("_test") + "_test.exs"
    home = "spec" if name.endswith("_spec.rb") else _TEST_FOLDER[language]
    return "/".join([*folders[:at], home, *below, name])


def _move(path: str, better: str) -> Fix:
    return Fix(path, lambda _: better)


RULE = GateRule(
    "test_pollution",
    "organisation",
    "block",
    meaning="A new test file is put in a source folder (`lib`, `src`, `app`), outside any `test`, `tests` or"
    " `spec` folder.",
    spares="Go, Rust and JavaScript, which keep tests beside the code; Maven's `src/test`; Django's"
    " `tests.py`; edits to a test that is already there.",
    example="a new `src/shop/test_cart.py`",
    advice="Put test files in the test folder, not among the sources.",
    repair="relocation",
    names_cause=True,
    certain=True,
    educates=True,
    proof=[written("src/shop/test_cart.py", "def test_empty(): ...\n")],
    find=find,
    watches="writes",
)
