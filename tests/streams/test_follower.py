import pytest

from errata.operations.metrics.tally import Tally
from errata.streams.follower import JsonFile, Position


@pytest.mark.parametrize(
    "text", ["", "[]", '{"store": "other", "seq": 7}', '{"store": "log", "seq": 7, "version": 2}']
)
def test_what_is_damaged_or_of_another_store_or_version_is_void(tmp_path, text):
    (tmp_path / "state").write_text(text)
    assert JsonFile(tmp_path / "state", Position).read("log") is None


def test_the_bookmarks_and_counters_of_the_first_release_are_honoured(tmp_path):
    path = tmp_path / "state"
    path.write_text('{"version": 1, "store": "log", "seq": 7}')
    assert JsonFile(path, Position).read("log") == Position("log", 7)
    path.write_text('{"store":"log","seq":7,"series":{"actions":{"a":3.0}},"findings":{},"verdicts":{}}')
    assert JsonFile(path, Tally).read("log") == Tally("log", 7, series={"actions": {"a": 3}})
