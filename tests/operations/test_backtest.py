from pathlib import Path

import pytest

from errata.ingest.appending import ingest_rows
from errata.operations.pipeline import work
from tests.support.coding import home_path, row, shell

ROWS = [
    row("route", "a", action_id="unsure", output={"confidence": 0.7}),
    row("route", "b", action_id="fairly", output={"confidence": 0.8}),
    {"feedback_on": "fairly", "agent": "coder", "correct": True},
    shell("npm install", action_id="npm"),
    home_path(action_id="path"),
]


@pytest.fixture
def backtest(cli, home):
    ingest_rows(home, ROWS)
    work(home)

    def changes(*arguments, settings="{}"):
        Path("other.yml").write_text(settings)
        before = home.store.last_seq()
        rows = cli("backtest", *arguments, "--settings", "other.yml", "--format", "jsonl").rows
        assert home.store.last_seq() == before
        return [(row["action_id"], row["change"], row["rule"], row["people"]) for row in rows]

    return changes


def test_unchanged_settings_show_no_difference(backtest, cli):
    assert backtest() == []
    assert "4 actions replayed: no difference" in cli("backtest").err


def test_other_settings_show_what_is_caught_and_missed_and_what_people_said(backtest):
    assert backtest(settings="triggers: {low_confidence_below: 0.9}") == [
        ("fairly", "newly_caught", "low_confidence", "disagree")
    ]
    assert backtest(settings="triggers: {low_confidence_below: 0.5}") == [
        ("unsure", "newly_missed", "low_confidence", None)
    ]
    assert ("path", "no_longer_blocked", "hardcoded_path", None) in backtest(settings="gate: {block_at: 1}")


def test_a_candidate_lesson(backtest):
    assert backtest("--pattern", "^npm ", "--block") == [
        ("npm", "newly_caught", "learned", None),
        ("npm", "newly_blocked", "learned", None),
    ]


def test_files_need_no_data_folder(cli, jsonl):
    result = cli("backtest", jsonl(ROWS), "--pattern", "^npm ", "--home", "none", "--format", "jsonl")
    assert [row["action_id"] for row in result.rows] == ["npm"]
    assert not Path("none").exists()
    assert cli("backtest", "--home", "none").status == 2


def test_actions_that_no_worker_has_seen_are_replayed_too(backtest, home):
    ingest_rows(home, [home_path("erin"), shell("npm ci", action_id="late")])
    assert backtest() == []
    assert ("late", "newly_caught", "learned", None) in backtest("--pattern", "^npm ")


def test_a_change_of_mode_shows_the_blocks_that_come_or_go(backtest):
    observing = "gate: {mode: observe}"
    assert backtest(settings=observing) == [("path", "no_longer_blocked", "hardcoded_path", None)]
    Path("errata.yml").write_text(observing)
    assert backtest() == [("path", "newly_blocked", "hardcoded_path", None)]
    assert backtest(settings=observing) == []


def test_blocking_needs_a_candidate(backtest, cli):
    assert "--block needs a lesson" in cli("backtest", "--block").err


def test_an_empty_file_does_not_pass_as_no_difference(cli, jsonl):
    assert "no action to replay" in cli("backtest", jsonl([])).err


def test_a_rule_that_counts_earlier_findings_is_replayed(backtest, jsonl):
    scripts = [shell(f"echo 'ping 10.2.0.{n}' > s{n}.sh", action_id=f"s{n}") for n in range(3)]
    assert backtest(jsonl(scripts), settings="gate: {risks: {assumption_cascade: 0.9}}") == [
        ("s2", "newly_blocked", "assumption_cascade", None)
    ]
