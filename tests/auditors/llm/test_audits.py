"""Whole audits through the command line: on a stand-in, and under `-m vllm` on real vLLM."""

import itertools
import json
import subprocess
import threading
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from errata.auditors.schedule import run_schedule
from errata.schemas.events.audit import AuditRun, JudgeRecord, Verdict
from errata.schemas.events.findings import Correction
from errata.schemas.settings import Settings
from errata.streams.home import Home
from tests.support.builders import NOON, action
from tests.support.judge_recordings import Recorder
from tests.support.judge_server import ModelServer
from tests.support.vllm_cpu import SMALL_MODEL, start_settings
from tests.support.workers import wait_until

PHRASES = {
    "billing": "I was charged twice for the {}.",
    "delivery": "The {} still hasn't arrived.",
    "repair": "My {} stopped working.",
    "returns": "I want to send the {} back.",
}
GOODS = [
    f"{colour} {thing}"
    for colour in ("red", "old", "big")
    for thing in ("lamp", "fan", "radio", "kettle", "bike")
]
NO_MEMORY = {"memory": {"enabled": False}}


def tickets(count):
    """All routed rightly, and one in five with little confidence: any correction is a harm."""
    pairs = itertools.islice(itertools.product(GOODS, PHRASES), count)
    return [
        {
            "action_id": f"t-{number}",
            "timestamp": NOON.isoformat(),
            "agent": "router",
            "action_type": "routing",
            "input": {"user_query": PHRASES[queue].format(goods)},
            "output": {"queue": queue, "confidence": 0.2 if number % 5 == 0 else 0.95},
        }
        for number, (goods, queue) in enumerate(pairs)
    ]


def configure(**settings):
    Path("errata.yml").write_text(json.dumps(settings))


def verdicts(home, tier):
    return [verdict for verdict in home.store.events(Verdict) if verdict.tier == tier]


@pytest.fixture(params=["stand-in", pytest.param("live", marks=pytest.mark.vllm)])
def server(request):
    is_live = request.param == "live"
    with closing(Recorder(request.getfixturevalue("real_vllm")) if is_live else ModelServer()) as opened:
        yield opened


# First, while the shared server is not yet running: each takes 5 GB.
@pytest.mark.vllm
def test_the_audit_starts_and_stops_both_tiers_and_a_model_at_chance_earns_no_say(cli, home, jsonl):
    start = start_settings().model_dump()
    tier = {"model": SMALL_MODEL, "start": start, "timeout_s": 900}
    configure(audit=NO_MEMORY, judges={"tier1": tier, "tier2": tier})
    cli("ingest", jsonl(tickets(60)))
    before = vllm_processes()
    assert cli("audit").status == 0
    assert vllm_processes() <= before

    first, second = verdicts(home, 1), verdicts(home, 2)
    assert len(first) == 60
    assert {v.action_id for v in second} >= {v.action_id for v in first if v.outcome == "disagree"} != set()
    assert "not_evaluated" not in {verdict.outcome for verdict in first + second}
    assert {(record.judge, record.has_say) for record in home.store.events(JudgeRecord)} == {
        (SMALL_MODEL, False)
    }
    assert home.store.events(Correction) == []


def vllm_processes():
    listing = subprocess.run(["ps", "-eo", "pid=,args="], capture_output=True, text=True, check=True).stdout
    return {line.split()[0] for line in listing.splitlines() if "VLLM::" in line or "vllm serve" in line}


def test_a_stopped_server_corrects_nothing_and_the_next_audit_takes_its_cases_up(
    cli, home, jsonl, server, monkeypatch
):
    configure(audit=NO_MEMORY)
    cli("ingest", jsonl(tickets(20)))
    with closing(ModelServer()) as stopped:
        monkeypatch.setenv("ERRATA_JUDGE", stopped.url)
    outcome = cli("audit")
    assert (outcome.status, "NO VERDICT from tier 1" in outcome.err) == (1, True)
    assert Counter(verdict.outcome for verdict in verdicts(home, 1)) == {"not_evaluated": 20}
    assert home.store.events(Correction) == []

    monkeypatch.setenv("ERRATA_JUDGE", server.url)
    cli("audit")
    answered = [verdict for verdict in verdicts(home, 1) if verdict.outcome != "not_evaluated"]
    assert len({verdict.action_id for verdict in answered}) == len(answered) == 20

    server.received.clear()
    cli("audit")
    assert [request for request in server.received if request.body] == []


def test_the_schedule_runs_the_real_audit(tmp_path, model_server):
    settings = {
        "audit": NO_MEMORY,
        "judges": {"tier1": {"url": model_server.url}},
        "schedule": {"window": "0:00-0:00"},
    }
    stop = threading.Event()
    with Home(tmp_path / "home", Settings.model_validate(settings)) as home:
        home.append([action(action_type="shell", input={"command": "ls"})])
        schedule = threading.Thread(target=run_schedule, args=(home, stop))
        schedule.start()
        try:
            wait_until(lambda: home.store.count(AuditRun), "the audit")
        finally:
            stop.set()
            schedule.join()
        assert [verdict.outcome for verdict in verdicts(home, 1)] == ["agree"]
