"""DuckDB holds a whole row group in memory, so a group of long prompts must have few rows."""

import pytest

from errata.analytics import projection
from errata.analytics.reader import open_snapshot
from errata.analytics.snapshot import publish
from tests.support.builders import action

MB = 2**20
GROUPS = """SELECT sum(count) AS n FROM pragma_storage_info('raw.action')
    WHERE column_name = 'log_seq' AND segment_type != 'VALIDITY'
    GROUP BY row_group_id ORDER BY row_group_id"""


@pytest.fixture
def groups_after(home, monkeypatch):
    """Publishes some more actions, and gives the number of rows in each group."""
    monkeypatch.setattr(projection, "_BATCH_BYTES", 4 * MB)
    monkeypatch.setattr(projection, "_GROUP_BYTES", 4 * MB)

    def add(count, prompt_bytes):
        first, prompt = home.store.last_seq(), {"text": "x" * prompt_bytes}
        home.log.append([action(f"a-{first + n}", input=prompt) for n in range(count)])
        publish(home)
        with open_snapshot(home) as snapshot:
            return [row["n"] for row in snapshot.rows(GROUPS)]

    return add


def test_long_prompts_get_small_row_groups_that_later_updates_leave_apart(groups_after):
    assert groups_after(12, MB) == [4, 4, 4]
    assert groups_after(1, 10) == [4, 4, 4, 1]


def test_short_prompts_share_a_row_group_until_it_would_be_large(groups_after):
    groups_after(3, 10)
    assert groups_after(3, MB) == [6]
    assert groups_after(3, MB) == [3, 4, 2]  # the other file, which takes both updates at once


def test_many_small_groups_are_joined_by_a_rebuild(groups_after, monkeypatch):
    monkeypatch.setattr(projection, "_MOST_UNMERGED", 2)
    groups_after(5, MB)
    assert groups_after(1, 10) == [4, 1, 1]
    assert groups_after(1, 10) == [4, 1, 2]  # each of the two files counts its own updates
    assert groups_after(1, 10) == [4, 4]
