import duckdb
import pytest

from errata.analytics.failures import CAUSE_SQL, cause_of

TRACEBACK = "Traceback (most recent call last):\n" + '  File "shop.py", line 3\n' * 300


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (TRACEBACK + "ValueError: first\r\nKeyError: 'customer_id'\r\n", "KeyError: 'customer_id'"),
        (TRACEBACK, "(cut off before its cause)"),
        ("Exit code 127\nbuilding\nsh: 1: pnpm: not found\n", "sh: 1: pnpm: not found"),
        ("<tool_use_error>Échec de la requête</tool_use_error>", "Échec de la requête"),
        ("==== 3 timed out ====", "timed out"),
        ("=== test session starts ===\na.py F.\n=== 1 failed, 1 passed in 1s ===", "pytest: 1 failed"),
        ("503", "503"),
        ("x" * 300, "x" * 200),
    ],
    ids=range(8),
)
def test_python_and_sql_pick_the_line_that_says_why(error, cause):
    assert cause_of(error) == cause
    assert duckdb.execute(f"SELECT {CAUSE_SQL} FROM (SELECT ? AS error)", [error]).fetchall() == [(cause,)]
