"""Seals on a Kafka home, whose mirror may be thrown away at any time."""

import sqlite3
from contextlib import closing

import pytest
from kafka.admin import ConfigResource

from errata.schemas.events.actions import Action
from errata.schemas.events.base import Topic
from errata.schemas.events.gate import Halt
from errata.streams.log import partition_of
from errata.streams.retention import Removal, remove
from errata.streams.seals.check import check
from errata.streams.seals.sealing import seal
from tests.support.builders import NOON, action
from tests.support.disks import read_only
from tests.support.traffic import resolution, review

PARTITION = partition_of(b"router", 4)


@pytest.fixture
def home(kafka_home):
    kafka_home.append(action(f"e-{n}") for n in range(6))
    return kafka_home


def discard_mirror(home):
    home.close()
    for path in home.folder.glob("mirror-*"):
        path.unlink()


def edit_mirror(home, script):
    with closing(sqlite3.connect(home.store.database.path)) as database:
        database.executescript(script)


def forget(home, *events):
    removal = Removal(by="forget")
    for seq, event in home.store.scan():
        if event in events:
            removal.add(seq, type(event).__name__)
    remove(home, removal)


def test_a_new_mirror_checks_against_the_old_seals(home, cli):
    foreign = action("foreign", input="DB_PASSWORD=hunter2hunter2")
    home.log.append_raw(Topic.ACTIONS, b"router", home.codec.encode(foreign))
    home.log.append_raw(Topic.ACTIONS, b"router", b"not Avro")
    home.log.append([home.store.action("e-3"), action("last")])  # a duplicate, which no mirror takes
    first, third, last = (home.store.action(name) for name in ("e-0", "e-3", "e-5"))
    home.append([review(third), resolution(third), review(last)])
    kept = cli("seal").out
    assert "hunter2" not in str(home.store.action("foreign").input)
    forget(home, first, third, review(third))  # the broker can trim only the first
    cli("seal")
    before = check(home)
    discard_mirror(home)
    assert cli("seal", "--check", kept).status == 0
    assert (check(home).intact, check(home).removed) == (before.intact, {"forget": 3})


def test_a_new_mirror_may_get_the_other_copy_of_an_event(home):
    twice = action("twice")
    later, earlier = (next(k for n in range(99) if partition_of(k := b"%d" % n, 4) == p) for p in (3, 0))
    home.log.append_raw(Topic.ACTIONS, later, home.codec.encode(twice))
    home.sync()
    home.log.append_raw(Topic.ACTIONS, earlier, home.codec.encode(twice))
    home.log.append_raw(Topic.ACTIONS, earlier, home.codec.encode(action()))
    kept = seal(home)
    discard_mirror(home)
    assert check(home, kept).listed == []
    assert home.store.database.rows("SELECT part FROM records WHERE action_id = 'twice'") == [(0,)]


def test_compaction_is_no_break_but_a_lost_order_is(home):
    halt, other = (Halt(id=name, time=NOON, agent="router", reason="why", author="me") for name in "ab")
    home.log.append([halt, halt, other])
    kept = seal(home)
    with home.kafka.admin() as admin:
        name = home.settings.kafka.topic_name(Topic.CONTROL)
        admin.alter_configs([ConfigResource("TOPIC", name, {"cleanup.policy": "compact,delete"})])
    home.kafka.trim(Topic.CONTROL, {0: 1})  # leaves what compaction would, without the wait
    discard_mirror(home)
    assert check(home, kept).listed == []
    home.kafka.trim(Topic.CONTROL, {0: 2})
    discard_mirror(home)
    [found] = check(home).listed
    assert found.startswith("control partition 0, offset 0: removed")


@pytest.mark.parametrize(
    ("script", "place"),
    [
        ("UPDATE records SET agent = 'other' WHERE seq = 3", "offset 2: seq 3, Action e-2, is not what was"),
        ("DELETE FROM records WHERE seq = 3", "offset 2: removed"),
        ("UPDATE records SET seq = 0 WHERE seq = 3", "offset 2: seq 0, Action e-2, is out of order"),
        (
            """INSERT INTO records (topic, part, position, appended_ms, kind, value)
            SELECT topic, part, 1.5, appended_ms, kind, value FROM records WHERE seq = 1""",
            "offset 1.5: seq 7",
        ),
    ],
)
def test_a_change_to_the_mirror_is_found_and_a_new_mirror_mends_it(home, script, place):
    seal(home)
    edit_mirror(home, script)
    [found] = check(home).listed
    assert place in found
    discard_mirror(home)
    assert (check(home).breaks, home.store.count(Action)) == (0, 6)


def test_records_deleted_on_the_broker_are_found_with_the_mirror_and_without(home):
    seal(home)
    home.kafka.trim(Topic.ACTIONS, {PARTITION: 2})
    [found] = check(home).listed
    assert found.startswith(f"actions partition {PARTITION}, offsets 0 to 1: deleted on the broker")
    discard_mirror(home)
    [found] = check(home).listed
    assert found.startswith(f"actions partition {PARTITION}, offsets 0 to 1: removed")


def test_a_read_only_copy_is_checked(home, cli):
    kept = cli("seal").out
    home.close()
    with read_only(home.folder):
        assert "unchanged: 6," in cli("seal", "--check", kept).out
