import shutil
from collections import defaultdict
from datetime import timedelta

import pytest
import yaml
from kafka.admin import ConfigResource

from errata.ingest import dead_letters
from errata.schemas.clock import system_clock
from errata.schemas.events.base import Topic
from errata.schemas.settings import Settings
from errata.streams.home import Home
from tests.support.builders import ManualClock, action
from tests.support.kafka_broker import free_ports
from tests.support.workers import wait_until


@pytest.fixture
def doctor(cli, tmp_path):
    """Run it with these settings. Gives each check's findings as one text, which starts with a status."""

    def run(**settings):
        quick = {"audit": {"memory": {"enabled": False}}}
        (tmp_path / "errata.yml").write_text(yaml.safe_dump(quick | settings))
        outcome, said = cli("doctor", "--format", "jsonl"), defaultdict(str)
        for row in outcome.rows:
            said[row["check"]] += f"{row['status']}: {row['found']} {row['cure']}\n"
        assert outcome.status == any(row["status"] == "fail" for row in outcome.rows)
        return said

    return run


def test_a_fresh_install_is_sound_and_is_left_untouched(doctor, tmp_path):
    said = doctor()
    assert {said[check][:2] for check in ("settings", "log", "schemas")} == {"ok"}
    assert said["worker"].startswith("skipped")
    assert not (tmp_path / "home").exists()


def test_a_home_in_use_is_sound(doctor, cli, home):
    home.append([action()])
    assert cli("worker", "--until-idle").status == cli("snapshot").status == 0
    said = doctor()
    assert {said[check][:2] for check in ("log", "events", "worker", "retention", "dead letters")} == {"ok"}
    assert said["snapshot"].startswith("ok: 1 actions")


@pytest.mark.parametrize("on", ["home", "kafka_home"])
def test_a_dead_letter_that_was_dealt_with_is_no_fault(doctor, cli, jsonl, request, on):
    home = request.getfixturevalue(on)
    cli("ingest", jsonl([{"agent": "a"}]))
    assert doctor()["dead letters"].startswith("warn: Input that could not be read is waiting: 1.")
    home.sync()
    dead_letters.dismiss(home, dead_letters.open_letters(home, 1)[0].id, author="mara")
    assert doctor()["dead letters"].startswith("ok")


def test_a_wrong_setting_is_printed_with_its_cure(cli, tmp_path):
    (tmp_path / "errata.yml").write_text("kafak: {}")
    outcome = cli("doctor")
    assert outcome.status == 1
    assert "did you mean kafka?" in outcome.out
    assert "→ Mend that" in outcome.out


def test_a_neglected_log_needs_its_worker_and_a_prune(doctor, tmp_path):
    with Home(tmp_path / "home", Settings(), ManualClock(system_clock() - timedelta(days=40))) as home:
        home.append([action(), action()])
    said = doctor()
    assert said["worker"].startswith("warn: 2 events are not processed")
    assert said["retention"].startswith("warn: The oldest detail is 40 days old")
    assert doctor(retention={"detail_days": 60})["retention"].startswith("ok")


def test_a_producer_with_the_wrong_schema_or_partitioner_is_noticed(doctor, cli, home):
    home.log.append_raw(Topic.ACTIONS, b"router", b"{}")
    for key in (b"a", b"b", b"c"):
        home.log.append_raw(Topic.ACTIONS, key, home.codec.encode(action()))
    cli("worker", "--until-idle")
    said = doctor()
    assert f"1 of the newest {sum(home.log.end_offsets(Topic.ACTIONS))} can't be read" in said["events"]
    assert "murmur2" in said["events"]
    assert said["dead letters"].startswith("warn")


@pytest.mark.parametrize(("file", "check"), [("log.sqlite", "log"), ("snapshots/latest.duckdb", "snapshot")])
@pytest.mark.parametrize("from_share", [0, 0.5])
def test_a_damaged_file_fails(doctor, cli, home, file, check, from_share):
    home.append([action(output="x" * 500) for _ in range(300)])
    cli("snapshot")
    home.close()
    data = (home.folder / file).read_bytes()
    (home.folder / file).write_bytes(data[: int(len(data) * from_share)].ljust(len(data), b"\xff"))
    assert doctor()[check].startswith("fail")


@pytest.mark.parametrize(("free_mib", "status"), [(1, "fail"), (500, "warn"), (5000, "ok")])
def test_free_space(doctor, monkeypatch, free_mib, status):
    usage = shutil.disk_usage(".")._replace(free=free_mib * 2**20)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    assert doctor()["disk"].startswith(status)


def test_a_data_folder_that_is_a_file_or_open_to_all(doctor, tmp_path):
    (tmp_path / "home").touch()
    assert doctor()["disk"].startswith("fail")
    (tmp_path / "home").unlink()
    (tmp_path / "home").mkdir()
    (tmp_path / "home").chmod(0o755)
    assert "chmod o=" in doctor()["disk"]


def test_each_judge_is_asked_for_its_model(doctor, model_server):
    judges = {
        "tier1": {"url": model_server.url},
        "tier2": {"model": "m", "start": {"command": ["no-such-program"]}},
        "gate": {"url": f"http://127.0.0.1:{free_ports(1)[0]}"},
    }
    audit = {"memory": {"enabled": False}, "agents": {"router": {"policy": "gone.md"}}}
    lines = doctor(judges=judges, audit=audit)["judges"].splitlines()
    assert [line.split(": ")[:2] for line in lines[:3]] == [
        ["ok", "tier1"],
        ["fail", "tier2"],
        ["fail", "gate"],
    ]
    assert "audit.agents.router.policy" in lines[3]


def test_the_registry_is_only_looked_at(doctor, registry):
    assert "has 0 of them" in doctor(kafka={"registry": {"url": registry.url}})["schemas"]
    said = doctor(kafka={"registry": {"url": registry.url, "auto_register": False}})
    assert "fail: The registry lacks errata.Action" in said["schemas"]
    assert not registry.schemas


def test_a_broker_that_is_down_fails_and_the_other_checks_still_run(doctor):
    said = doctor(kafka={"servers": f"127.0.0.1:{free_ports(1)[0]}"})
    assert said["log"].startswith("fail: Can't reach Kafka")
    assert said["schemas"].startswith("ok")


def test_topics_are_held_to_what_errata_needs_and_none_is_created(doctor, kafka_home, topic_prefix):
    assert "warn: Kafka lacks the topics" in doctor()["log"]
    assert "fail: Kafka lacks the topics" in doctor(kafka={"create_topics": False})["log"]

    kafka_home.log.append([action()])
    assert "ok: The topics, their retention" in doctor()["log"]

    changes = {"retention.ms": "604800000", "max.message.bytes": "1000"}
    with kafka_home.kafka.admin() as admin:
        admin.alter_configs([ConfigResource("topic", f"{topic_prefix}actions", changes)])
    wait_until(lambda: "fail" in doctor()["log"], "the change shows")
    said = doctor(retention={"dead_letter_days": 7})["log"]
    assert f"fail: {topic_prefix}actions has retention.ms=604800000" in said
    assert f"--topic {topic_prefix}actions --add-config retention.ms=-1" in said
    assert f"warn: {topic_prefix}actions has max.message.bytes=1000" in said
    assert "differs from retention.dead_letter_days" in said


def test_control_with_several_partitions_fails(doctor, kafka_home, topic_prefix):
    with kafka_home.kafka.admin() as admin:
        admin.create_topics({f"{topic_prefix}control": {"num_partitions": 2}}, wait_for_metadata=True)
    assert "one decision could overtake another" in doctor()["log"]


def test_the_embedder_is_loaded_if_it_is_here_and_never_downloaded(doctor, tmp_path):
    assert doctor(audit={"memory": {"model": "example/not-here"}})["models"].startswith("warn")
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("damaged")
    assert doctor(audit={"memory": {"folder": "."}})["models"].startswith("fail: Can't load the embedder")
