"""At-least-once delivery with exactly-once effect, on the embedded log."""

import sqlite3
from datetime import timedelta

import pytest

from errata.operations.pipeline import work
from errata.schemas.errors import ErrataError, Unavailable
from errata.schemas.events.actions import Action
from errata.schemas.events.base import Topic
from errata.schemas.events.delivery import DeadLetter
from errata.schemas.events.findings import Flag
from errata.schemas.settings import Settings
from errata.streams.cursor import Cursor
from errata.streams.home import Busy, Home
from errata.streams.partition_runner import lag, last_checkpoint
from tests.support.builders import NOON, action


def flagged(home):
    return [flag.action_id for flag in home.store.events(Flag)]


def test_a_poison_message_becomes_a_dead_letter_and_the_stream_goes_on(home):
    home.append([action("before", error="x")])
    home.log.append_raw(Topic.ACTIONS, b"router", b"not avro")
    home.append([action("after")])
    work(home)
    (letter,) = home.store.events(DeadLetter)
    assert (letter.payload, letter.position) == (b"not avro", 1)
    assert "Avro" in letter.reason
    assert flagged(home) == ["before", "after"]


def test_state_carries_over_a_restart_and_nothing_is_read_twice(home):
    home.append([action("fails", error="x")])
    work(home)
    home.append([action("next")])
    assert sum(lag(home)) == 1
    read = []
    work(home, observer=lambda inputs, outputs: read.extend(inputs))
    assert [event.action_id for event in read] == ["next"]
    assert flagged(home) == ["fails", "next"]
    assert sum(lag(home)) == 0


def test_no_position_is_saved_until_the_outputs_are(home, monkeypatch):
    def refuse(events):
        raise Unavailable("full")

    home.append([action("x", error="x")])
    with monkeypatch.context() as patch:
        patch.setattr(home.log, "append", refuse)
        with pytest.raises(Unavailable):
            work(home)
    work(home)
    assert flagged(home) == ["x"]


@pytest.mark.parametrize("damage", [{"state": b"junk"}, {"made_by": "an older processor"}])
def test_an_unusable_checkpoint_means_a_replay(home, damage):
    home.append([action("fails", error="x")])
    work(home)
    checkpoint = next(filter(None, (last_checkpoint(home, partition) for partition in range(4))))
    home.log.append([checkpoint.model_copy(update={"id": "damaged", **damage})])
    home.append([action("next")])
    work(home)
    assert flagged(home) == ["fails", "next"]


def test_the_store_keeps_the_first_event_of_an_id_and_completed_wins(home):
    home.log.append([action("x", output=1), action("x", output=2), action("x", phase="proposed")])
    assert home.store.count(Action) == 2
    assert home.store.action("x").output == 1


def test_the_store_finds_events(home):
    late = action(time=NOON + timedelta(days=1), session_id="s-2")
    home.append([action(), late, action(agent="other")])
    assert home.store.events(Action, since=NOON + timedelta(hours=1)) == [late]
    assert home.store.events(Action, session_id="s-2") == [late]
    assert len(home.store.events(Action, before=late.time, agent="router")) == 1


def test_a_cursor_resumes_and_steps_over_bad_messages(home):
    home.append([action("first")])
    cursor = Cursor(home.log, home.codec, Topic.ACTIONS)
    assert [event.action_id for event in cursor.poll()] == ["first"]
    home.log.append_raw(Topic.ACTIONS, b"router", b"junk")
    home.append([action("second")])
    resumed = Cursor(home.log, home.codec, Topic.ACTIONS, cursor.offsets)
    assert [event.action_id for event in resumed.poll(limit=1)] == ["second"]
    assert resumed.poll() == []


def test_a_lock_is_held_once(home):
    with home.lock("audit"), pytest.raises(Busy, match="Another audit"), home.lock("audit", wait_s=0):
        pass


def test_a_log_from_a_newer_version_is_refused(home):
    sqlite3.connect(home.store.database.path).execute("PRAGMA user_version = 99").connection.close()
    with pytest.raises(ErrataError, match="newer Errata"):
        Home(home.folder, Settings()).store.last_seq()
