import json
import logging
import threading

import pytest

from errata.operations.pipeline import work
from errata.processors.stream import StreamProcessor
from errata.schemas.events.base import Topic
from errata.schemas.events.delivery import DeadLetter, Tick
from errata.schemas.events.findings import Flag
from errata.schemas.progress import silent
from errata.schemas.settings import Settings
from errata.streams.home import Home
from errata.streams.kafka.assignment import Assignment
from errata.streams.kafka.faust_host import run_faust
from errata.streams.partition_runner import lag
from tests.support.builders import NOON
from tests.support.workers import derived, traffic, wait_until, working

EVENTS = traffic(600)


@pytest.fixture
def expected(tmp_path):
    with Home(tmp_path / "embedded", Settings()) as embedded:
        embedded.log.append(EVENTS)
        work(embedded)
        found = derived(embedded)
    rules = {event.rule for event in found.values() if isinstance(event, Flag)}
    assert rules >= {"inconsistency", "error_recovery", "resource_anomaly", "user_disagreement"}
    return found


def test_faust_gives_what_the_embedded_host_gives_and_sets_a_poison_message_aside(
    kafka_home, expected, cli, caplog
):
    caplog.set_level(logging.DEBUG, "errata.streams.kafka")
    kafka_home.log.append(EVENTS[:300])
    kafka_home.log.append_raw(Topic.ACTIONS, b"agent-1", b"poison")
    kafka_home.log.append(EVENTS[250:])  # with duplicates, as after a producer's retry

    assert cli("worker", "--until-idle").status == 0

    found = derived(kafka_home)
    [letter] = [found.pop(each.id) for each in kafka_home.store.events(DeadLetter)]
    assert letter.payload == b"poison"
    assert found == expected
    assert "Faust didn't bring" not in caplog.text
    assert lag(kafka_home) == [0] * 4
    group = kafka_home.settings.kafka.group_name
    with kafka_home.kafka.admin() as admin:
        committed = admin.list_group_offsets(group)[group]
    assert [committed[each].offset for each in sorted(committed)] == kafka_home.log.end_offsets(Topic.ACTIONS)

    findings = kafka_home.log.end_offsets(Topic.FINDINGS)
    assert cli("worker", "--until-idle").status == 0
    assert kafka_home.log.end_offsets(Topic.FINDINGS) == findings


def test_state_follows_the_partition_to_a_worker_with_another_data_folder(kafka_home, expected, tmp_path):
    log = kafka_home.log

    def ticked_partitions(seen):
        log.append([Tick(id=f"t-{len(first)}-{n}", time=NOON, partition=n) for n in range(4)])
        return {event.partition for event in seen if isinstance(event, Tick)}

    with Home(tmp_path / "second", kafka_home.settings) as other, working(kafka_home) as first:
        log.append(EVENTS[:200])
        wait_until(lambda: len(first) == 200, "the first worker is done")
        with working(other) as second:
            wait_until(lambda: len(ticked_partitions(second)) == 2, "the second has half the partitions")
            log.append(EVENTS[200:400])
            wait_until(lambda: not_ticks(first + second) >= 400, "both are done")
        log.append(EVENTS[400:])
        wait_until(lambda: not_ticks(first + second) >= len(EVENTS), "the first has taken over")

    assert not_ticks(second) > 0
    assert not_ticks(first + second) == len(EVENTS)
    assert derived(kafka_home) == expected
    assert not (tmp_path / "second").exists()


def not_ticks(events):
    return sum(not isinstance(event, Tick) for event in events)


def test_a_bug_in_a_rule_ends_the_worker_and_skips_nothing(kafka_home, expected):
    class Faulty(StreamProcessor):
        def step(self, state, event):
            if event.id == EVENTS[400].id:
                raise ZeroDivisionError
            return super().step(state, event)

    kafka_home.log.append(EVENTS)
    with pytest.raises(ZeroDivisionError):
        run_faust(kafka_home, Faulty(kafka_home.settings), until_idle=False, stop=threading.Event())
    work(kafka_home)
    assert derived(kafka_home) == expected


def test_records_that_faust_drops_or_repeats_are_applied_once_and_in_order(kafka_home, expected):
    home = kafka_home
    home.log.append(EVENTS)
    assignment = Assignment(home, StreamProcessor(home.settings), threading.Event(), silent, None)
    assignment.assign(range(4))

    for offset in (0, 0, 40, 20):  # twice, then past a gap, then late; the tail never comes
        assignment.take({each: home.log.read(Topic.ACTIONS, each, offset, 10) for each in range(4)})
    ends = home.log.end_offsets(Topic.ACTIONS)
    assert assignment.backlog(ends) == sum(max(0, end - 50) for end in ends) > 0
    assignment.sweep()
    assignment.sweep()

    assert assignment.backlog(ends) == 0
    assert derived(home) == expected


def test_an_output_or_a_checkpoint_that_kafka_refuses_holds_nothing_up(kafka_home, expected, topic_prefix):
    small = {"num_partitions": 4, "configs": {"max.message.bytes": "100"}}
    with kafka_home.kafka.admin() as admin:
        admin.create_topics({f"{topic_prefix}{name}": small for name in ("corrections", "checkpoints")})
        admin.wait_for_topics([f"{topic_prefix}corrections", f"{topic_prefix}checkpoints"])
    kafka_home.log.append(EVENTS[:26])
    work(kafka_home)

    found = derived(kafka_home)
    [letter] = [found.pop(each.id) for each in kafka_home.store.events(DeadLetter)]
    assert (letter.source, json.loads(letter.payload)["action_id"]) == ("corrections", "a-1-24")
    about = {event.action_id for event in EVENTS[:26]}
    assert found == {
        id_: event
        for id_, event in expected.items()
        if event.action_id in about and event.topic is Topic.FINDINGS
    }
