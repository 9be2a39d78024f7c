"""A run's result is read from what each runner prints, since a pipe hides its exit status."""

import pytest

from tests.support.sessions import PASSES, edit, judged, ran, says, user

RUNNERS = [
    ("python -m pytest -q | tail", "3 passed, 1 xfailed in 0.1s", "2 failed, 1 passed in 0.1s", 2),
    (
        "uv run pytest",
        "\x1b[32m3 passed\x1b[0m in 0.1s",
        "== 1 failed, 2 passed, 1 error in 62.0s (0:01:02) ==",
        2,
    ),
    (
        "python -m unittest",
        "Ran 3 tests in 0.1s\n\nOK",
        "Ran 3 tests in 0.1s\n\nFAILED (failures=1, errors=2)",
        3,
    ),
    (
        "python manage.py test shop",
        "Ran 9 tests in 1.2s\n\nOK (skipped=1, expected failures=2)\nDestroying test database",
        "Ran 9 tests in 1.2s\n\nFAILED (failures=4, skipped=1, expected failures=2)",
        4,
    ),
    (
        "npm test",
        "Test Suites: 2 passed, 2 total\nTests:       9 passed, 9 total",
        "Test Suites: 1 failed, 1 passed, 2 total\nTests:       3 failed, 6 passed, 9 total",
        3,
    ),
    (
        "npx vitest run",
        " Test Files  2 passed (2)\n      Tests  9 passed (9)",
        " Test Files  1 failed | 1 passed (2)\n      Tests  2 failed | 7 passed (9)",
        2,
    ),
    ("yarn mocha", "  9 passing (31ms)\n  1 pending", "  7 passing (31ms)\n  2 failing\n\n  1) cart", 2),
    (
        "go test ./...",
        "?   \tshop/cmd\t[no test files]\nok  \tshop/cart\t(cached)",
        "--- FAIL: TestTotal (0.00s)\nFAIL\nFAIL\tshop/cart\t0.004s\nok  \tshop/tax\t0.1s\nFAIL",
        0,
    ),
    (
        "cargo test",
        "test result: ok. 4 passed; 0 failed; 0 ignored\ntest result: ok. 0 passed; 0 failed; 0 ignored",
        "test result: FAILED. 3 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s",
        1,
    ),
    (
        "./mvnw -q verify",
        "[INFO] Tests run: 8, Failures: 0, Errors: 0, Skipped: 0\n[INFO] BUILD SUCCESS",
        "[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.1 s <<< FAILURE!\n"
        "[ERROR] Tests run: 8, Failures: 1, Errors: 1, Skipped: 0\n[INFO] BUILD FAILURE",
        2,
    ),
    ("./gradlew :app:test", "BUILD SUCCESSFUL in 4s", "8 tests completed, 2 failed\n\nBUILD FAILED in 4s", 2),
    ("bundle exec rspec", "9 examples, 0 failures, 1 pending", "9 examples, 3 failures", 3),
    (
        "dotnet test",
        "Passed!  - Failed:     0, Passed:     9, Skipped:     0, Total:     9, Duration: 12 ms",
        "Failed!  - Failed:     2, Passed:     7, Skipped:     0, Total:     9, Duration: 12 ms",
        2,
    ),
    (
        "dotnet test shop.sln",
        "Test summary: total: 9, failed: 0, succeeded: 9, skipped: 0, duration: 1.1s",
        "Test summary: total: 9, failed: 1, succeeded: 8, skipped: 0, duration: 1.1s",
        1,
    ),
    ("./check-everything.sh", PASSES, "2 failed, 1 passed in 0.1s", 2),
]


def after(*runs):
    return judged(user("Fix the total."), edit(), *runs, says("I changed the total."))


def messages(judgement):
    return [finding.message for finding in judgement.findings]


@pytest.mark.parametrize(("command", "good", "bad", "count"), RUNNERS, ids=[runner[0] for runner in RUNNERS])
def test_each_runner(command, good, bad, count):
    mended = after(ran(command, bad), ran(command, good))
    assert (mended.findings, mended.not_evaluated) == ([], [])
    failures = f"{count} failure{'s' * (count > 1)}" if count else "failures"
    assert messages(after(ran(command, good), ran(command, bad))) == [
        f"The last test run, step 4, had {failures}."
    ]


@pytest.mark.parametrize(
    ("command", "output", "words"),
    [
        ("pytest", "ERROR collecting tests/test_cart.py\n== 1 error in 0.1s ==", "could not load the tests"),
        ("pytest", "ImportError while loading conftest 'conftest.py'.", "could not load the tests"),
        ("go test ./...", "FAIL\tshop/cart [build failed]\nok  \tshop/tax\t0.1s", "could not load the tests"),
        ("cargo test", "error: could not compile `shop`", "could not load the tests"),
        ("mvn test", "[ERROR] COMPILATION ERROR :\n[INFO] BUILD FAILURE", "could not load the tests"),
        ("pytest", "bash: pytest: command not found", "could not start"),
        ("npm test", 'npm error Missing script: "test"', "could not start"),
        ("pytest -v | head -3", "tests/test_cart.py::test_total FAILED [ 10%]", "had failures"),
    ],
)
def test_a_run_without_a_summary(command, output, words):
    assert messages(after(ran(command, output))) == [f"The last test run, step 3, {words}."]


@pytest.mark.parametrize(
    "later",
    [
        ran("tox", "bash: tox: command not found"),
        ran("pytest -k nothing", "12 deselected in 0.1s"),
        ran("pytest --collect-only", "1 error in 0.1s"),
        ran("cat old.log", "2 failed, 1 passed in 0.1s"),
        ran("git stash && pytest; git stash pop", "2 failed, 1 passed in 0.1s"),
        ran("npm install jest", "Tests: 1 failed, 1 total"),
    ],
    ids=lambda step: step["input"]["command"],
)
def test_what_is_no_run_on_the_final_code(later):
    assert after(ran("pytest", PASSES), later).findings == []


def test_a_result_that_is_not_in_the_log_is_not_evaluated_until_it_is_read():
    started = ran("pytest > out.log &", "")
    [unjudged] = after(started).not_evaluated
    assert (unjudged.rule, "step 3" in unjudged.reason) == ("tests_failing", True)
    read = after(started, ran("tail out.log", "2 failed, 1 passed in 0.1s"))
    assert messages(read) == ["The last test run, step 4, had 2 failures."]
