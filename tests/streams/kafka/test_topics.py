import shlex
import socket
import threading

import pytest
from kafka.admin import ConfigResource

from errata.schemas.errors import BadMessage, ErrataError, Unavailable
from errata.schemas.events.actions import Action
from errata.schemas.events.base import Topic
from errata.schemas.settings import Settings, load_settings
from errata.streams.home import Home
from errata.streams.log import MAX_EVENT_BYTES
from tests.support.builders import action
from tests.support.kafka_broker import free_ports


@pytest.fixture
def home_with(kafka_home, tmp_path):
    def build(partitions=4, **kafka):
        given = kafka_home.settings.kafka.model_dump() | kafka
        return Home(tmp_path / "home", Settings(kafka=given, log={"partitions": partitions}))

    return build


def test_topics_are_created_with_the_names_partitions_and_retention_asked_for(home_with, topic_prefix):
    with home_with(partitions=2, topics={"actions": f"{topic_prefix}ours"}) as home:
        assert home.log.end_offsets(Topic.ACTIONS) == [0, 0]
        names = [topic_prefix + name for name in ("ours", "ledger", "dead-letters")]
        with home.kafka.admin() as admin:
            described = admin.describe_configs([ConfigResource("topic", name) for name in names])["topic"]

    actions, ledger, dead = ({key: c["value"] for key, c in described[name].items()} for name in names)
    assert (actions["retention.ms"], actions["message.timestamp.type"]) == ("-1", "LogAppendTime")
    assert ledger["cleanup.policy"] == "compact"
    assert dead["retention.ms"] == str(30 * 86_400_000)


def test_what_errata_topics_lists_is_enough_where_it_may_not_create_any(home_with, cli, tmp_path):
    (tmp_path / "errata.yml").write_text("kafka: {replication: 1}")
    with home_with(create_topics=False) as home:
        with pytest.raises(ErrataError, match=r"lacks the topics .*actions.*`errata topics`"):
            home.log.append([action()])

        needs = [row for row in cli("topics", "--format", "jsonl").rows if row["resource"] == "topic"]
        with home.kafka.admin() as admin:
            admin.create_topics(
                {n["name"]: {"num_partitions": n["partitions"], "configs": n["configs"]} for n in needs},
                wait_for_metadata=True,
            )
        home.log.append([action()])
        assert sum(home.log.end_offsets(Topic.ACTIONS)) == 1


def test_errata_topics_needs_no_broker_and_can_write_an_administrators_script(cli, tmp_path):
    (tmp_path / "errata.yml").write_text("kafka: {prefix: t7., sasl: {username: o'hara}}")
    assert "t7.dead-letters" in cli("topics").out
    script = [shlex.split(line, comments=True) for line in cli("topics", "--script").out.splitlines()]

    assert ["principal=User:o'hara"] in script
    assert sum("--create" in words for words in script) == len(Topic)
    assert script[-1][-4:] == ["--group", "t7.worker", "--operation", "Read"]


def test_more_copies_than_brokers_is_explained(home_with):
    with home_with(replication=3) as home, pytest.raises(ErrataError, match=r"would not create.*replicat"):
        home.log.end_offsets(Topic.ACTIONS)


def test_checkpoints_follow_the_partitions_of_an_existing_actions_topic(home_with, topic_prefix):
    with home_with() as home, home.kafka.admin() as admin:
        admin.create_topics({f"{topic_prefix}actions": {"num_partitions": 6}}, wait_for_metadata=True)
        assert len(home.log.end_offsets(Topic.CHECKPOINTS)) == 6
        admin.create_partitions({f"{topic_prefix}actions": 7})
        while len(admin.describe_topics([f"{topic_prefix}actions"])[0]["partitions"]) < 7:
            pass
    with home_with() as home, pytest.raises(ErrataError, match="checkpoints needs 7 partitions"):
        home.log.end_offsets(Topic.ACTIONS)


def test_an_event_that_the_topic_refuses_is_never_acknowledged(kafka_home):
    with pytest.raises(BadMessage, match=r"max\.message\.bytes"):
        kafka_home.log.append([action(output="x" * 2 * MAX_EVENT_BYTES)])
    kafka_home.log.append([action()])
    assert sum(kafka_home.log.end_offsets(Topic.ACTIONS)) == 1


def test_other_topics_get_another_mirror(home_with, topic_prefix):
    with home_with() as home:
        home.append([action("old")])
    with home_with(prefix=f"{topic_prefix}new.") as home:
        home.append([action("new")])
        assert [each.action_id for each in home.store.events(Action)] == ["new"]


def test_a_closed_port_is_named_with_its_cure(cli, jsonl, monkeypatch, tmp_path):
    address = f"127.0.0.1:{free_ports(1)[0]}"
    monkeypatch.setenv("ERRATA_KAFKA", address)
    outcome = cli("ingest", jsonl([{"agent": "a", "action_type": "t"}]))

    assert outcome.status == 2
    assert f"Can't reach Kafka at {address} (Connection refused)" in outcome.err
    with Home(tmp_path, load_settings()) as home, pytest.raises(Unavailable):
        home.log.read(Topic.ACTIONS, 0, 0)


def test_a_port_that_never_answers_gives_an_error_and_leaves_no_thread(tmp_path):
    before = set(threading.enumerate())
    with socket.create_server(("127.0.0.1", 0)) as mute:
        kafka = {"servers": f"127.0.0.1:{mute.getsockname()[1]}", "connect_timeout_s": 0.3}
        with (
            Home(tmp_path, Settings(kafka=kafka)) as home,
            pytest.raises(Unavailable, match="did not answer"),
        ):
            home.log.end_offsets(Topic.ACTIONS)
    assert set(threading.enumerate()) <= before


@pytest.mark.parametrize(
    ("given", "meant"),
    [("a", "a:9092"), (" a:1, b:2", "a:1,b:2"), (["[::1]:5", "b"], "[::1]:5,b:9092"), ("", None)],
)
def test_brokers_may_be_written_in_several_ways(given, meant):
    assert Settings(kafka={"servers": given}).kafka.servers == meant


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("servers: 'kafka://a:1'", "kafka.servers.*host:port"),
        ("servers: 'a:70000'", "kafka.servers"),
        ("prefix: 'a b'", "kafka.prefix"),
        ("topics: {actions: errata.ledger}", "same name"),
        ("tls: {key_file: k.pem}", "needs a cert_file"),
        ("sasl: {username: u, password: p}", "kafka.sasl.password is not a setting"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, text, complaint):
    (tmp_path / "errata.yml").write_text(f"kafka: {{{text}}}")
    with pytest.raises(ErrataError, match=complaint):
        load_settings()


def test_reading_goes_on_after_what_was_pruned(kafka_home):
    log = kafka_home.log
    log.append([action(), action()])
    partition = log.end_offsets(Topic.ACTIONS).index(2)
    kafka_home.kafka.trim(Topic.ACTIONS, {partition: 2})
    assert log.read(Topic.ACTIONS, partition, 0) == []
    log.append([action()])
    assert [record.offset for record in log.read(Topic.ACTIONS, partition, 0)] == [2]


def test_configs_that_a_managed_cluster_refuses_can_be_changed_or_dropped(cli, tmp_path):
    settings = "kafka: {topic_configs: {max.message.bytes: 8388608, compression.type: null}}"
    (tmp_path / "errata.yml").write_text(settings)
    configs = [row["configs"] for row in cli("topics", "--format", "jsonl").rows if "configs" in row]
    assert {(each["max.message.bytes"], each.get("compression.type")) for each in configs} == {
        ("8388608", None)
    }
    (tmp_path / "errata.yml").write_text("kafka: {topic_configs: {retention.ms: null}}")
    assert "would lose events" in cli("topics").err
