"""A tier that starts its own server always ends it, engine and all."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.judge_cases import CLASSIFICATION, opinion, tier_of
from tests.support.workers import wait_until

ROOT = Path(__file__).parents[3]


@pytest.fixture
def start(tmp_path):
    command = [sys.executable, "-m", "tests.support.judge_serve"]
    return {"command": command, "env": {"NOTES": str(tmp_path / "notes"), "PYTHONPATH": str(ROOT)}}


def starts():
    return [json.loads(line) for line in Path("notes").read_text().splitlines()]


def running():
    pids = ",".join(str(pid) for each in starts() for pid in each["pids"])
    states = subprocess.run(["ps", "-o", "stat=", "-p", pids], capture_output=True, text=True).stdout.split()
    return [state for state in states if not state.startswith("Z")]


def test_the_server_lives_as_long_as_the_tier_and_serves_all_of_its_roles(start):
    with tier_of(
        model="m", start={**start, "args": ["--x=1"]}, panel=[{"role": "a"}, {"role": "b"}]
    ) as judge:
        assert [verdict.stance for verdict in judge.judge([CLASSIFICATION])] == ["label"]
        assert len(running()) == 2
    assert [(each["model"], each["args"]) for each in starts()] == [("m", ["--x=1"])]
    wait_until(lambda: not running(), "the server to end")


def test_the_server_ends_when_the_audit_is_killed(start):
    script = (
        "from tests.support.judge_cases import tier_of\n"
        f"with tier_of(model='m', start={start!r}): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, **pipes) as audit:
        audit.stdout.readline()
        assert len(running()) == 2
        audit.kill()
    wait_until(lambda: not running(), "the server to end")


def test_a_server_that_fails_to_start_is_quoted(start):
    verdict = opinion(CLASSIFICATION, model="broken", start=start)
    assert verdict.stance == "not_evaluated"
    assert verdict.reason.endswith("ValueError: not enough GPU memory")
    wait_until(lambda: not running(), "the server to end")


def test_a_server_that_never_gets_ready_is_given_up(start):
    verdict = opinion(CLASSIFICATION, model="slow", start={**start, "ready_timeout_s": 0.5})
    assert (verdict.stance, "ready_timeout_s" in verdict.reason) == ("not_evaluated", True)


def test_a_missing_program_says_what_to_install():
    verdict = opinion(CLASSIFICATION, model="m", start={"command": ["no-such-vllm", "serve"]})
    assert (verdict.stance, "agent-errata[vllm]" in verdict.reason) == ("not_evaluated", True)
