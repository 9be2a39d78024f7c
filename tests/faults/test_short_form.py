"""A few scenarios on little traffic. `make faults` runs them all, on both logs."""

import json
from operator import itemgetter

import pytest

from errata.schemas.events.findings import Flag
from tests.faults import crashes, inputs, oracle, storage
from tests.faults.trial import Trial
from tests.support.builders import NOON

SEED, ACTIONS = 1, 60


@pytest.fixture
def trial(tmp_path):
    with Trial(tmp_path / "trial", SEED, ACTIONS) as started:
        yield started


@pytest.mark.parametrize(
    "scenario", [crashes.killed_commands, storage.full_disk, storage.damaged_checkpoints, inputs.odd_events]
)
def test_on_the_embedded_log(trial, scenario):
    scenario(trial)
    assert trial.faults.total() >= 4


def test_a_killed_worker_on_kafka(tmp_path, kafka):
    with Trial(tmp_path / "trial", SEED, ACTIONS, kafka) as trial:
        trial.ingest(trial.rows)
        trial.kill_until_done("worker")
        trial.finish(stages=["audit", "snapshot"])
    assert trial.faults["kill -9 of worker"]


def test_the_harness_notices_what_is_missing_spurious_or_lost(trial):
    trial.ingest(trial.rows)
    with pytest.raises(AssertionError, match="against a replay of the same log: 87 missing"):
        trial.finish(stages=["snapshot"])

    with trial.home() as home:
        spurious = {"action_id": "a-1", "agent": "a", "rule": "timeout", "severity": "low", "message": "?"}
        home.log.append([Flag(id="spurious", time=NOON, **spurious)])
    with pytest.raises(AssertionError, match=r"flags, .* 0 missing \[\], 1 extra"):
        trial.finish(stages=["worker", "snapshot"])

    trial.acknowledged.add("never-sent")
    with pytest.raises(AssertionError, match="1 acknowledged actions are lost"):
        trial.finish(stages=[])


def test_the_workload_has_findings_that_need_a_sessions_earlier_steps(trial):
    trial.ingest(trial.rows)
    with trial.home() as home:
        found = oracle.replayed(home, trial.folder / "replay")
    assert {itemgetter("session_id", "rule")(json.loads(row)) for row in found["session findings"]} == {
        ("job-0", "false_claim"),
        ("job-0", "tests_failing"),
        ("job-2", "confirm_by_mail"),
        ("job-4", "untested_change"),
        ("job-5", "false_claim"),
        ("job-5", "confirm_by_mail"),
    }
    assert [json.loads(row)["action_id"] for row in found["policy flags"]] == ["job-2-2"]
