"""A data folder that can't be written to, such as a backup or an auditor's copy."""

import gzip
import shutil
from pathlib import Path

import pytest

from errata.analytics.snapshot import publish
from tests.support.builders import action
from tests.support.disks import read_only

FIRST_RELEASE = Path(__file__).parents[1] / "releases" / "0.1.0" / "log.sqlite.gz"
READING = [
    ("report", "--format", "jsonl"),
    ("query", "SELECT action_id, corrected_by FROM current_actions ORDER BY ALL"),
    ("explain", "billing-0"),
    ("lessons", "--all"),
    ("review", "list"),
    ("halt",),
    ("allow",),
    ("rules",),
    ("export", "chat"),
]
COUNT = ("query", "SELECT count(*) AS n FROM actions", "--format", "jsonl")


def test_a_folder_of_the_first_release_gives_what_a_writable_copy_gives(cli, home, tmp_path):
    home.path("log.sqlite").write_bytes(gzip.decompress(FIRST_RELEASE.read_bytes()))
    copy = shutil.copytree(home.folder, tmp_path / "copy")
    with read_only(home.folder):
        for words in READING:
            found = cli(*words)
            assert (found.status, found.out) == (0, cli(*words, "--home", copy).out), found.err


@pytest.mark.parametrize("left_out", [(), ("*-shm",)])
def test_a_copy_of_a_folder_in_use_has_what_its_snapshot_and_its_file_lack(cli, home, tmp_path, left_out):
    home.append([action()])
    publish(home)
    home.append([action()])
    copy = shutil.copytree(home.folder, tmp_path / "a copy?", ignore=shutil.ignore_patterns(*left_out))
    with read_only(copy):
        assert cli(*COUNT, "--home", copy).rows == [{"n": 2}]


def test_a_backup_that_was_put_in_the_logs_place_is_not_answered_from_a_later_snapshot(cli, home, tmp_path):
    home.append([action()])
    home.close()
    backup = shutil.copy(home.folder / "log.sqlite", tmp_path / "backup")
    home.append([action()])
    publish(home)
    home.close()
    shutil.copy(backup, home.folder / "log.sqlite")
    with read_only(home.folder):
        assert cli(*COUNT).rows == [{"n": 1}]


@pytest.mark.parametrize("words", [("prune",), ("snapshot",), ("audit",), ("halt", "router")])
def test_what_would_change_it_says_why_it_cannot(cli, home, words):
    home.append([action()])
    home.close()
    with read_only(home.folder):
        refused = cli(*words)
    assert refused.status == 2
    assert "is read-only" in refused.err
