"""`errata serve` as a process."""

import json
import os
import re
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from errata.schemas.events.gate import GateDecision
from tests.support.secrets import noise
from tests.support.workers import wait_until

SERVE = [sys.executable, "-m", "errata", "serve"]


@contextmanager
def serving(*options):
    with subprocess.Popen([*SERVE, "--port", "0", *options], stderr=subprocess.PIPE, text=True) as process:
        try:
            line = next(line for line in process.stderr if "Serving" in line)
            yield process, re.search(r"http://\S+", json.loads(line)["message"])[0]
        finally:
            process.kill()


def test_it_flags_and_publishes_by_itself_and_drains_on_sigterm(cli, home):
    Path("errata.yml").write_text("server: {snapshot_interval_s: 0.2}")
    row = {"agent": "router", "action_type": "intent", "output": {"label": "a", "confidence": 0.2}}
    with serving() as (process, url), httpx.Client(base_url=url, trust_env=False, timeout=60) as http:
        assert http.post("/v1/actions", json=row).status_code == 200
        wait_until(lambda: (home.folder / "snapshots/latest.duckdb").exists(), "there is a snapshot")
        flags = wait_until(
            lambda: cli("query", "SELECT rule FROM flags", "--format", "jsonl").rows, "it flags"
        )
        decision = http.post("/v1/gate", json=row).json()
        process.terminate()
        log = [json.loads(line) for line in process.stderr]
        assert process.wait(60) == 0

    assert flags == [{"rule": "low_confidence"}]
    assert [d.action_id for d in home.store.events(GateDecision)] == [decision["action_id"]]
    assert [entry for entry in log if entry["level"] == "error"] == []


def test_an_idle_time_must_be_above_nothing(cli):
    assert "--idle-hours must be above 0" in cli("serve", "--idle-hours", "-1").err


def test_an_idle_server_ends():
    with serving("--edge", "--idle-hours", "0.0001") as (process, _):
        assert process.wait(60) == 0


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("{host: 0.0.0.0}", "needs tokens"),
        ("{tokens: {a: {env: UNSET_TOKEN, rights: [read]}}}", "UNSET_TOKEN must hold a token"),
        ("{tokens: {a: {file: gone, rights: [read]}}}", "Can't read the token"),
        ("{tokens: {a: {rights: [read]}}}", "either env or file"),
        ("{tokens: {a: {file: t, rights: [read]}, b: {file: t, rights: [review]}}}", "the same token"),
        ("{}", "Can't listen on 127.0.0.1"),
    ],
)
def test_it_says_why_it_will_not_start(cli, monkeypatch, settings, cause):
    monkeypatch.setattr("errata.server.logs.log_to_stderr", lambda: None)  # pytest has its own handlers
    Path("t").write_text(noise(20) + os.linesep)
    Path("errata.yml").write_text(f"server: {settings}")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = cli("serve", "--port", taken.getsockname()[1])
    assert outcome.status == 2
    assert cause in outcome.err
