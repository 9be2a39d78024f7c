"""Kafka's topics change under a running server or worker."""

import pytest

from errata.operations.doctor.log import check_newest_events
from errata.schemas.events.actions import Action
from errata.schemas.events.base import Topic
from errata.server import duties
from errata.streams.home import Home
from errata.streams.kafka.topics import describe
from errata.streams.partition_runner import lag, last_checkpoint
from tests.support.builders import action
from tests.support.workers import traffic, wait_until, working


@pytest.fixture(autouse=True)
def quick_to_notice(monkeypatch):
    monkeypatch.setattr("errata.streams.kafka.log.TOPICS_INTERVAL_S", 1)


def ids(events):
    return {event.id for event in events if isinstance(event, Action)}


def add_partitions(home, topic, count):
    with home.kafka.admin() as admin:
        admin.create_partitions({home.settings.kafka.topic_name(topic): count})
    wait_until(lambda: len(home.log.end_offsets(topic)) == count, "the running process has noticed")


def make_again(home, topic):
    with home.kafka.admin() as admin:
        admin.delete_topics([home.settings.kafka.topic_name(topic)])
        wait_until(lambda: topic not in describe(admin, home.settings), "the topic is gone")
    with Home(home.folder, home.settings) as other:
        other.log.end_offsets(topic)


def test_added_partitions_are_written_processed_and_counted_in_the_lag(kafka_home, caplog):
    first, second, third = (traffic(100, seed) for seed in (1, 2, 3))
    with working(kafka_home) as seen:
        kafka_home.log.append(first)
        wait_until(lambda: ids(seen) == ids(first), "the first are done")

        add_partitions(kafka_home, Topic.ACTIONS, 8)
        kafka_home.log.append(second)
        assert any(kafka_home.log.end_offsets(Topic.ACTIONS)[4:])
        wait_until(lambda: ids(seen) == ids(first + second), "the new partitions are done")
        assert any(lag(kafka_home)[4:])
        wait_until(lambda: "checkpoints lacks partition" in caplog.text, "the worker has said what to add")

        add_partitions(kafka_home, Topic.CHECKPOINTS, 8)
        kafka_home.log.append(third)
        wait_until(lambda: ids(seen) == ids(first + second + third), "all are done")
    assert lag(kafka_home) == [0] * 8
    assert len(seen) == len(first + second + third)
    kafka_home.sync()
    assert kafka_home.store.count(Action) == 300


def test_a_worker_that_joined_while_the_broker_was_loading_its_topics_gets_them(
    kafka_home, monkeypatch, caplog
):
    caplog.set_level("INFO", "errata")
    with monkeypatch.context() as loading:
        loading.setattr("aiokafka.cluster.ClusterMetadata.partitions_for_topic", lambda *_: None)
        with working(kafka_home) as seen:
            wait_until(lambda: "This worker has partitions []" in caplog.text, "it has joined")
            loading.undo()
            kafka_home.log.append(sent := traffic(10, seed=1))
            wait_until(lambda: ids(seen) == ids(sent), "it has asked again", 40)


def test_the_doctor_blames_no_producer_for_added_partitions(kafka_home):
    def said():
        kafka_home.log.append([action(agent=f"agent-{n}") for n in range(8)])
        return [diagnosis.status for diagnosis in check_newest_events(kafka_home)]

    assert said() == ["ok"]
    add_partitions(kafka_home, Topic.ACTIONS, 8)
    assert said() == ["ok"]
    assert any(kafka_home.log.end_offsets(Topic.ACTIONS)[4:])


def test_a_worker_reads_a_topic_that_was_made_again_from_its_beginning(kafka_home):
    old, new = traffic(40, seed=1), traffic(200, seed=2)  # so that the old offsets exist in the new topic
    with working(kafka_home) as seen:
        kafka_home.log.append(old)
        wait_until(lambda: ids(seen) == ids(old), "the old are done")
    assert last_checkpoint(kafka_home, 0)
    with working(kafka_home) as seen:
        kafka_home.log.append(later := traffic(8, seed=3))
        wait_until(lambda: ids(seen) == ids(later), "the worker is at work")
        make_again(kafka_home, Topic.ACTIONS)
        with Home(kafka_home.folder, kafka_home.settings) as producer:
            producer.log.append(new)
        wait_until(lambda: ids(seen) >= ids(new), "the new are done")


def test_a_server_whose_worker_crashes_is_not_ready_until_that_ends(server, monkeypatch):
    def crash(home, stop):
        raise IndexError

    with duties.running(server.home, {"worker": crash}, server.services.on_duty_failure):
        wait_until(lambda: server.http.get("/readyz").status_code == 503, "it is not ready")
    assert "worker has crashed" in server.http.get("/readyz").text
    assert server.http.get("/healthz").status_code == 200
    monkeypatch.setattr("errata.server.services.FAILURE_MEMORY_S", 0)
    assert server.http.get("/readyz").status_code == 200


def test_a_server_whose_topics_were_made_anew_is_not_ready(start_server, kafka, topic_prefix):
    server = start_server(kafka={"servers": kafka, "prefix": topic_prefix})
    assert server.http.get("/readyz").status_code == 200
    make_again(server.home, Topic.LEDGER)
    wait_until(lambda: server.services.probe() or server.services.must_restart, "it has noticed")
    assert server.http.get("/readyz").status_code == 503
    assert "made anew" in server.services.must_restart
