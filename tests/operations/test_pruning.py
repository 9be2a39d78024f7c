"""Retention on both logs: what goes, what stays, and that the sums never change."""

import shutil
from datetime import timedelta

import pytest

from errata.analytics.reader import open_snapshot
from errata.analytics.snapshot import publish
from errata.operations import pruning
from errata.operations.pipeline import work
from errata.operations.pruning import prune
from errata.schemas.clock import system_clock
from errata.schemas.events.actions import Action
from errata.schemas.events.base import Topic
from errata.schemas.events.delivery import DeadLetter
from errata.schemas.events.findings import Assessment
from errata.schemas.events.gate import Halt
from errata.schemas.events.retention import Pruning
from errata.schemas.settings import Settings
from errata.streams.home import Home
from tests.support.builders import NOON, ManualClock, action
from tests.support.traffic import audit_run, fix, flag, judge_record, lesson, resolution, review


@pytest.fixture
def clock(home):
    home.clock = ManualClock()
    return home.clock


def rows(home, sql):
    with open_snapshot(home) as snapshot:
        return [tuple(row.values()) for row in snapshot.rows(sql)]


def sums(home):
    publish(home)
    return rows(home, "FROM daily_counts ORDER BY ALL")


def a_day(home, time, count=6, text="where is my card"):
    """Audited traffic: one action is flagged and corrected, and another reviewed."""
    fields = {"time": time, "input": text, "output": {"label": "x", "confidence": 0.5}}
    actions = [action(**fields, session_id=f"s{n % 2}", usage={"output_tokens": 7}) for n in range(count)]
    home.append(actions)
    assessed = {"time": time, "agent": "router", "action_confidence": 0.6}
    home.append(Assessment(id=f"s{a.id}", action_id=a.action_id, **assessed) for a in actions)
    home.append([flag(actions[0], "loop"), fix(actions[0], {"label": "y"})])
    home.append([review(actions[1]), resolution(actions[1]), judge_record(time), audit_run(time)])
    return actions


def test_old_detail_goes_and_its_sums_and_summaries_stay(home, clock):
    old = a_day(home, clock.now, text="my pin is on the fridge")
    letter = {"source": "file", "position": 1, "reason": "bad", "payload": b"\xff", "size_bytes": 1}
    home.append([review(old[2]), DeadLetter(id="d", time=clock.now, **letter)])
    publish(home)
    clock.advance(days=29)
    home.append([fix(old[3], {"label": "z"}, "human")])  # recent, but it goes with its action
    imported = a_day(home, NOON - timedelta(days=400))  # old, but appended just now
    clock.advance(days=2)
    before = sums(home)

    planned = prune(home, dry_run=True)
    assert home.store.count(Action) == 12
    assert prune(home) == planned
    assert (planned.events["Action"], planned.events["DeadLetter"], planned.open_reviews) == (6, 1, 1)

    assert sums(home) == before
    assert sorted(rows(home, "SELECT action_id FROM actions")) == sorted((a.action_id,) for a in imported)
    assert rows(home, "SELECT (SELECT count(*) FROM flags), (SELECT count(*) FROM corrections)") == [(1, 1)]
    assert rows(home, "SELECT action_id FROM reviews WHERE status = 'open'") == [(old[2].action_id,)]
    summaries = "SELECT session_id, actions, corrected, rules, tokens FROM session_summaries ORDER BY 1"
    assert rows(home, summaries) == [("s0", 3, 1, ["loop"], 21), ("s1", 3, 1, [], 21)]
    assert not [p for p in home.folder.rglob("*") if p.is_file() and b"on the fridge" in p.read_bytes()]
    assert prune(home).events.keys() <= {"Resolution"}


def test_an_action_completed_later_is_kept_whole(home, clock):
    home.append([action("slow", phase="proposed")])
    clock.advance(days=20)
    home.append([action("slow")])
    clock.advance(days=20)
    assert prune(home).events == {}


def test_what_is_not_audited_is_never_dropped_in_silence(home, cli, tmp_path):
    home.clock = ManualClock(system_clock() - timedelta(days=50))
    a_day(home, NOON)
    home.clock.advance(days=1)
    home.append([action(time=NOON)])  # a late arrival for a day that was audited
    work(home)
    told = cli("prune", "--format", "jsonl")
    assert {"kind": "Action", "count": 6} in told.rows
    assert "not yet audited: 1. They and all later detail stay" in told.err
    assert "Nothing to delete" in cli("prune").err

    (tmp_path / "errata.yml").write_text("retention: {wait_for_audit: false}")
    assert "Would delete" in cli("prune", "--dry-run").err
    assert "not yet audited: 1. They go all the same" in cli("prune").err
    assert rows(home, "SELECT (SELECT count(*) FROM actions), sum(actions) FROM daily_metrics") == [(0, 7)]


@pytest.mark.parametrize("dies", ["before the marker", "before deleting"])
def test_a_crash_neither_loses_nor_doubles_a_sum(home, clock, monkeypatch, dies):
    a_day(home, clock.now)
    clock.advance(days=31)
    before, append = sums(home), home.append

    def die(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(pruning, "remove", die)
        if dies == "before the marker":
            patch.setattr(home, "append", lambda new: die() if type(new[0]) is Pruning else append(new))
        with pytest.raises(KeyboardInterrupt):
            prune(home)
    assert sums(home) == before
    prune(home)
    assert sums(home) == before
    assert rows(home, "SELECT count(*), (SELECT count(*) FROM actions) FROM raw.daily_aggregate") == [(1, 0)]


def test_four_hundred_days_leave_storage_flat_and_the_aggregates_whole(home, clock):
    sizes = []
    home.append([lesson(1), lesson(2), Halt(id="h", time=NOON, agent="router", reason="why", author="kim")])
    for day in range(0, 400, 10):
        a_day(home, clock.now, count=40, text="x" * 8000)
        if day % 80 == 70:
            prune(home)
            sizes.append((home.folder / "log.sqlite").stat().st_size)
        clock.advance(days=10)
    assert max(sizes) < 1.15 * sizes[0]
    shutil.rmtree(home.folder / "projection")
    publish(home)
    assert rows(home, "SELECT count(*), min(actions), sum(corrected) FROM daily_metrics") == [(40, 40, 40)]
    assert rows(home, "SELECT count(*) FROM actions") == [(160,)]
    assert rows(home, "SELECT min(day) FROM session_summaries") == [(NOON.date() + timedelta(days=280),)]

    clock.advance(days=400)
    prune(home)
    clock.advance(days=400)
    prune(home)
    assert rows(home, "SELECT (SELECT count(*) FROM daily_metrics), count(*) FROM judges") == [(0, 1)]
    assert rows(home, "SELECT revision, (SELECT count(*) FROM halts) FROM raw.lesson") == [(2, 1)]


def test_on_kafka_a_new_home_replays_the_same_sums(kafka_home, tmp_path):
    a_day(kafka_home, NOON)
    a_day(kafka_home, NOON + timedelta(days=1))
    # The broker stamps its own time, so the clock is set to put the horizon at this moment.
    kafka_home.clock = ManualClock(system_clock() + timedelta(days=30, milliseconds=1))
    assert sums(kafka_home)
    recent = a_day(kafka_home, NOON + timedelta(days=2))
    before = sums(kafka_home)
    assert prune(kafka_home).events["Action"] == 12

    with Home(tmp_path / "elsewhere", kafka_home.settings) as fresh:
        assert sums(fresh) == sums(kafka_home) == before
        assert fresh.store.events(Action) == recent
        assert rows(fresh, "FROM judges") == rows(kafka_home, "FROM judges") != []
    partitions = range(len(kafka_home.log.end_offsets(Topic.LEDGER)))
    ledger = [record for p in partitions for record in kafka_home.log.read(Topic.LEDGER, p, 0)]
    assert sum(record.value == b"" for record in ledger) == 4  # two reviews and two superseded records


def test_coarser_data_must_outlast_finer():
    with pytest.raises(ValueError, match="detail_days can't exceed"):
        Settings(retention={"detail_days": 120})
