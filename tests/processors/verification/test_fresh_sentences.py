import pytest

from tests.support.fresh_sentences import TUNED, is_right


@pytest.mark.parametrize("line", [line for lines in TUNED.values() for line in lines])
def test_weeks_apart_from_their_days_short_years_and_plain_negations(line):
    assert is_right(line)
