"""What every `Log` promises, held against the embedded log and a real Kafka broker alike."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from kafka.partitioner.default import murmur2

from errata.schemas.clock import system_clock, to_micros
from errata.schemas.events.base import Topic
from errata.schemas.events.delivery import Checkpoint, Tick
from errata.streams.cursor import Cursor
from errata.streams.home import Home
from errata.streams.log import MAX_EVENT_BYTES, partition_of
from errata.streams.partition_runner import last_checkpoint
from tests.support.builders import NOON, action

ROUTER = partition_of(b"router", 4)


@pytest.fixture(params=["home", "kafka_home"])
def any_home(request):
    return request.getfixturevalue(request.param)


def events_in(home, partition, offset=0, topic=Topic.ACTIONS):
    events = []
    while records := home.log.read(topic, partition, offset):
        events += [home.codec.decode(record.value) for record in records]
        offset = records[-1].offset + 1
    return events


def test_a_new_log_is_empty_and_the_topics_of_decisions_have_one_partition(any_home):
    ends = {topic: any_home.log.end_offsets(topic) for topic in Topic}
    assert ends == {topic: [0] if topic in (Topic.CONTROL, Topic.LEDGER) else [0] * 4 for topic in Topic}
    any_home.log.append([])
    assert any_home.log.read(Topic.ACTIONS, 0, 0) == []


def test_records_come_back_in_order_from_any_offset(any_home):
    log, actions = any_home.log, [action(input={"n": n}) for n in range(1200)]
    log.append(actions[:700])
    log.append(actions[700:])

    assert events_in(any_home, ROUTER) == actions
    assert log.end_offsets(Topic.ACTIONS)[ROUTER] == 1200
    for offset in (1199, 3, 3, 5, 700, 0):
        records = log.read(Topic.ACTIONS, ROUTER, offset, 2)
        assert 1 <= len(records) <= 2
        assert (records[0].offset, records[0].key) == (offset, b"router")
    assert log.read(Topic.ACTIONS, ROUTER, 1200) == log.read(Topic.ACTIONS, ROUTER, 5000) == []


def test_agents_and_ticks_land_where_the_java_client_would_put_them(any_home):
    actions = [action(agent=f"agént-{'x' * n}") for n in range(24)]
    ticks = [Tick(id=f"tick-{n}", time=NOON, partition=n) for n in range(4)]
    any_home.log.append(actions + ticks)

    for partition in range(4):
        own = [each for each in actions if (murmur2(each.agent.encode()) & 0x7FFFFFFF) % 4 == partition]
        assert own
        assert events_in(any_home, partition) == [*own, ticks[partition]]


def test_a_record_is_stamped_when_appended_however_old_its_event(any_home):
    before_ms = to_micros(system_clock()) // 1000
    any_home.log.append([action(time=NOON.replace(year=2001))])
    [record] = any_home.log.read(Topic.ACTIONS, ROUTER, 0)
    assert record.appended_ms > before_ms - 60_000  # a container's clock may differ a little


def test_of_two_events_with_one_id_the_store_keeps_the_first(any_home):
    first = action("a-1", output="first")
    any_home.log.append([first, action("a-1", output="second")])
    any_home.log.append([first])
    any_home.sync()
    assert any_home.store.events(type(first)) == [first]


def test_bytes_that_are_no_event_are_kept_and_stop_no_reader(any_home):
    before, after = action(), action()
    any_home.log.append([before])
    any_home.log.append_raw(Topic.ACTIONS, b"router", b"\xff not Avro")
    any_home.log.append([after])

    assert any_home.log.read(Topic.ACTIONS, ROUTER, 1, 1)[0].value == b"\xff not Avro"
    cursor = Cursor(any_home.log, any_home.codec, Topic.ACTIONS)
    assert cursor.poll() + cursor.poll() + cursor.poll() == [before, after]


def test_the_largest_event_and_a_larger_checkpoint_fit(any_home):
    noise = random.Random(1).randbytes(3 * MAX_EVENT_BYTES)
    large = action(output=noise[: MAX_EVENT_BYTES // 2 - 1000].hex())
    checkpoints = [
        Checkpoint(id=f"c-{n}", time=NOON, partition=2, next_offset=0, state=state)
        for n, state in enumerate([b"small", noise])
    ]
    any_home.log.append([large, *checkpoints])

    assert events_in(any_home, ROUTER) == [large]
    assert last_checkpoint(any_home, 2) == checkpoints[-1]


def test_threads_share_a_log_and_each_reads_its_own_writes(any_home):
    log = any_home.log

    def write_and_read(agent):
        actions = [action(f"{agent}-{n}", agent=agent) for n in range(5)]
        for each in actions:
            log.append([each])
        found = events_in(any_home, partition_of(agent.encode(), 4))
        return [each for each in found if each.agent == agent] == actions

    with ThreadPoolExecutor(6) as threads:
        assert all(threads.map(write_and_read, "abcdef"))


def test_a_log_keeps_its_events_and_its_partitions_when_opened_with_other_settings(any_home):
    first, second = action(), action()
    any_home.log.append([first])
    wider = any_home.settings.log.model_copy(update={"partitions": 7})
    with Home(any_home.folder, any_home.settings.model_copy(update={"log": wider})) as again:
        again.log.append([second])
        assert len(again.log.end_offsets(Topic.ACTIONS)) == 4
        assert events_in(again, ROUTER) == [first, second]


@pytest.mark.parametrize(
    ("depth", "year", "readable"), [(254, 9000, True), (255, 2026, False), (9, 9999, False)]
)
def test_what_would_break_a_later_stage_counts_as_unreadable(any_home, depth, year, readable):
    nested = json.loads("[" * depth + '"text"' + "]" * depth)
    value = any_home.codec.encode(action(input=nested, time=NOON.replace(year=year)))
    any_home.log.append_raw(Topic.ACTIONS, b"router", value)
    any_home.sync()
    assert len(any_home.store.events()) == readable
