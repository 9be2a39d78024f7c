import subprocess
import threading
from datetime import UTC, datetime

import pytest
from prometheus_client import CollectorRegistry, generate_latest

from errata.analytics.reader import open_snapshot
from errata.auditors.audit import run_audit
from errata.gate import Gate, orders
from errata.gate.stopping import StopGate
from errata.ingest.appending import ingest_rows
from errata.operations.metrics.home import HomeCollector
from errata.operations.metrics.tally import SIGNALS
from errata.operations.pipeline import work
from errata.schemas.events.base import Topic
from errata.schemas.settings import Settings
from errata.streams.home import Home
from tests.support.builders import ManualClock, action
from tests.support.coding import home_path, no_tls, secret
from tests.support.programs import free_address, program
from tests.support.sessions import FAILS, PASSES, edit, end, events, ran, rows, says
from tests.support.traffic import flag


def registry_of(home):
    registry = CollectorRegistry()
    registry.register(HomeCollector(home, lambda: True))
    return registry


def value(home, name, **labels):
    """As a server that has just started would give it."""
    return registry_of(home).get_sample_value(f"errata_{name}", labels)


def test_a_replay_and_a_restart_count_nothing_twice(home):
    events = [action(output={"confidence": 0.1}) for _ in range(3)]
    for _ in range(2):
        home.log.append(events)
        work(home)
        home.store.database.rows("DELETE FROM records WHERE kind = 'Checkpoint'")
        assert value(home, "actions_total", agent="router", origin="live") == 3
        assert value(home, "flags_total", rule="low_confidence", severity="medium", origin="live") == 3


def test_mistakes_are_those_of_the_report(home):
    rules = [*SIGNALS, "secret", "date_fabrication", "consent_missing"]
    home.append(flag(action(), rule) for rule in rules)
    with open_snapshot(home) as snapshot:
        reported = {row["rule"] for row in snapshot.rows("SELECT rule FROM mistakes")}
    [counted] = (family for family in registry_of(home).collect() if family.name == "errata_mistakes")
    assert {sample.labels["rule"] for sample in counted.samples if sample.value} == reported != set()


def test_label_values_are_bounded_and_inert(home):
    home.append(action(agent=f'{n}\x1f"\n' + "x" * 200) for n in range(80))
    samples = next(
        family for family in registry_of(home).collect() if family.name == "errata_actions"
    ).samples
    agents = {sample.labels["agent"]: sample.value for sample in samples}
    assert (len(agents), agents["other"]) == (51, 30)
    assert all(agent.isprintable() and len(agent) <= 64 for agent in agents)


def test_only_live_findings_feed_the_alerts_and_each_counts_once(home):
    clock = ManualClock()
    home = Home(home.folder, Settings(), clock)
    ingest_rows(home, [secret(), home_path(), {"not": "an action"}])
    work(home)
    assert value(home, "mistakes_total", rule="secret", origin="import") == 1
    assert value(home, "last_finding_timestamp_seconds", rule="secret", severity="critical") is None
    assert value(home, "last_dead_letter_timestamp_seconds") is None
    Gate(home).check(home_path())
    work(home)
    assert value(home, "recent_hardcoded_paths") == 1
    assert value(home, "unlearned_since_timestamp_seconds") == clock().timestamp()
    clock.advance(seconds=301)
    assert value(home, "recent_hardcoded_paths") == 0


def test_a_session_that_is_judged_again_counts_once_and_only_a_live_one_feeds_the_alert(home):
    clock = ManualClock()
    home = Home(home.folder, Settings(), clock)
    untrue = edit(), ran("pytest", FAILS), says("All tests pass.")
    steps = events(rows(*untrue, *untrue, edit(), ran("pytest", PASSES), says("All tests pass.")))
    for turn in range(3):
        home.append([*steps[3 * turn : 3 * turn + 3], end(id=f"end-{turn}")])
    home.append([*events(rows(says("Hello."), session_id="sound")), end("sound")])
    ingest_rows(home, rows(*untrue, session_id="old"))
    work(home)
    assert value(home, "sessions_total", agent="coder", origin="live") == 2
    for origin in ("live", "import"):
        assert value(home, "session_findings_total", rule="false_claim", origin=origin) == 1
    assert value(home, "recent_sessions", agent="coder") == 2
    assert value(home, "recent_false_claims", agent="coder") == 1
    clock.advance(days=1, seconds=1)
    assert value(home, "recent_false_claims", agent="coder") is None


def test_a_claim_that_is_sent_back_counts_before_its_session_ends(home):
    home.append(events(rows(edit(), ran("pytest", FAILS), says("All tests pass."))))
    StopGate(home).check("coder", "s")
    assert value(home, "recent_false_claims", agent="coder") == 1


def test_the_false_positive_ratio_follows_peoples_ratings(home):
    gate = Gate(home)
    for name in "abcd":
        gate.check(no_tls(action_id=name))
    orders.rate(home, "a", author="dana", right=False)
    assert value(home, "false_positive_ratio", rule="insecure_code") == 0.25
    assert value(home, "gate_duration_seconds_count") == 4


def test_a_dead_judge_and_a_missed_audit_show(home):
    judges = {"tier1": {"url": f"http://{free_address()}/v1", "retries": 0}}
    home = Home(home.folder, Settings(judges=judges))
    home.append([action(action_type="shell", input={"command": "ls"}, time=datetime.now(UTC))])
    assert value(home, "unaudited_since_timestamp_seconds")
    work(home)
    run_audit(home)
    assert value(home, "unaudited_since_timestamp_seconds") is None
    assert (value(home, "judge_up", tier="1"), value(home, "audit_failures")) == (0, 1)


@pytest.mark.parametrize("is_busy", [False, True])
def test_promtool_finds_nothing_to_say(server, is_busy):
    if is_busy:
        server.http.post("/v1/gate", json=secret())
        server.home.log.append_raw(Topic.ACTIONS, b"a", b"junk")
        server.events()
        work(server.home)
    text = server.http.get("/metrics").text
    done = subprocess.run(
        [program("promtool"), "check", "metrics"], input=text, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert ('errata_halts{kind="stop"} 1.0' in text) is is_busy


def test_counts_are_served_while_the_log_is_down(home):
    home.append([action()])
    registry = CollectorRegistry()
    registry.register(HomeCollector(home, lambda: False))
    text = generate_latest(registry).decode()
    assert "errata_actions_total{" in text
    assert "errata_lag_records" not in text


def test_a_scrape_does_not_wait_for_a_silent_log(home, monkeypatch):
    home.append([action()])
    registry, answers, answered = registry_of(home), threading.Event(), []
    assert registry.get_sample_value("errata_open_reviews") == 0
    monkeypatch.setattr("errata.operations.metrics.home.LOG_WAIT_S", 0)
    monkeypatch.setattr(home, "sync", lambda: answered.append(answers.wait(30)))
    assert registry.get_sample_value("errata_actions_total", {"agent": "router", "origin": "live"}) == 1
    assert registry.get_sample_value("errata_open_reviews") == 0
    assert not answered
    answers.set()


def test_a_server_that_starts_while_kafka_is_away_can_be_scraped(start_server):
    server = start_server(kafka={"servers": free_address(), "timeout_s": 1})
    assert "errata_log_up 0" in server.http.get("/metrics").text


def test_a_silent_broker_counts_as_down_before_its_probe_fails(
    start_server, kafka, topic_prefix, monkeypatch
):
    server, seen = start_server(kafka={"servers": kafka, "prefix": topic_prefix}), []
    end_offsets, prober = server.home.log.end_offsets, threading.current_thread()

    def look_while_it_waits(topic):
        if threading.current_thread() is prober:
            seen.append(server.http.get("/readyz").status_code)
        return end_offsets(topic)

    with monkeypatch.context() as silence:
        silence.setattr("errata.server.services.PROBE_PATIENCE_S", 0)
        silence.setattr(server.home.log, "end_offsets", look_while_it_waits)
        server.services.probe()
    assert seen == [503]
    assert server.http.get("/readyz").status_code == 200
