"""The projection and its snapshot: what the rows say, and that they are only a cache of the log."""

import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import duckdb
import pytest

from errata.analytics import projection
from errata.analytics.reader import open_snapshot
from errata.analytics.relations import relations
from errata.analytics.snapshot import mark_current, publish
from errata.operations.pruning import prune
from errata.schemas.errors import ErrataError
from errata.schemas.events.findings import AUTHOR_RANK, Assessment, Correction, standing_correction
from errata.schemas.jsons import merge_patch
from errata.schemas.settings import Settings
from errata.streams.home import Home
from tests.support.builders import NOON, ManualClock, action


def correction(id_, action_id, by, output=None, **fields):
    given = {"time": NOON, "agent": "router", "confidence": 0.9, "reason": f"because {id_}"} | fields
    return Correction(id=id_, action_id=action_id, corrected_by=by, output=output, **given)


def published(home, sql):
    publish(home)
    with open_snapshot(home) as snapshot:
        return snapshot.rows(sql)


def every_row(home):
    publish(home)
    with open_snapshot(home) as snapshot:
        return {r.name: sorted(map(repr, snapshot.rows(f"FROM {r.name}"))) for r in relations()}


def test_completed_wins_and_the_assessment_joins_in_any_order(home):
    def assessment(id_):
        return Assessment(id=f"s{id_}", time=NOON, action_id=id_, agent="router", action_confidence=0.6)

    home.append([action("a", phase="proposed"), action("b", output="done"), assessment("a")])
    publish(home)
    home.append([action("a", output="done"), action("b", phase="proposed"), assessment("b")])
    home.append([action("c", phase="proposed"), action("b", output="again").model_copy(update={"id": "x"})])
    rows = published(home, "SELECT action_id, phase, output, action_confidence FROM actions ORDER BY 1")
    assert [tuple(row.values()) for row in rows] == [
        ("a", "completed", "done", 0.6),
        ("b", "completed", "done", 0.6),
        ("c", "proposed", None, None),
    ]


def test_corrections_rank_by_author_then_log_order_and_can_be_undone(home):
    home.append([correction("1", "a", "human", {"label": "one"})])  # before its action
    home.append([action("a", output={"label": "zero", "note": "kept", "confidence": 0.4})])
    home.append([correction("2", "a", "auditor", {"label": "two"})])
    home.append([correction("3", "a", "auditor", {"label": "three", "confidence": 0.8})])
    home.append([correction("4", "a", "stream", {"label": "four"})])
    sql = "SELECT output, confidence, corrected_by, correction_reason FROM current_actions"
    assert published(home, sql)[0]["output"] == {"label": "one", "note": "kept", "confidence": 0.4}

    home.append([correction("5", "a", "human", undoes="1")])
    assert published(home, sql) == [
        {
            "output": {"label": "three", "note": "kept", "confidence": 0.8},
            "confidence": 0.8,
            "corrected_by": "auditor",
            "correction_reason": "because 3",
        }
    ]
    statuses = published(home, "SELECT status FROM corrections ORDER BY correction_id")
    assert [row["status"] for row in statuses] == ["undone", "superseded", "applied", "superseded"]
    assert published(home, "SELECT output FROM actions")[0]["output"]["label"] == "zero"


def test_any_order_of_events_gives_what_the_rules_say_and_replay_gives_the_same(home, monkeypatch):
    rng = random.Random(7)
    outputs = [None, "text", [1], {"a": 1, "b": {"c": 2}}, {"b": {"c": None, "d": "é\x00"}}, {"a": None}]
    actions = [action(f"a{n}", output=rng.choice(outputs)) for n in range(60)]
    fixes = [
        correction(f"c{n}", f"a{rng.randrange(60)}", rng.choice(list(AUTHOR_RANK)), rng.choice(outputs[1:]))
        for n in range(90)
    ]
    undone = {fix.id: fix for fix in rng.sample(fixes, 20)}
    events = [*actions, *fixes, *(action(a.action_id, phase="proposed") for a in actions[::2])]
    events += [correction(f"u{fix.id}", fix.action_id, "human", undoes=fix.id) for fix in undone.values()]
    rng.shuffle(events)
    for start in range(0, len(events), 80):
        home.append(events[start : start + 80])
        publish(home)

    expected = {a.action_id: a.output for a in actions}
    standing = [e for e in events if e in fixes and e.id not in undone]
    winners = {fix.action_id: fix for fix in sorted(standing, key=lambda fix: AUTHOR_RANK[fix.corrected_by])}
    expected |= {id_: merge_patch(expected[id_], fix.output) for id_, fix in winners.items()}
    rows = published(home, "SELECT action_id, output FROM current_actions")
    assert {row["action_id"]: row["output"] for row in rows} == expected

    incremental = every_row(home)
    shutil.rmtree(home.folder / "projection")
    shutil.rmtree(home.folder / "snapshots")
    monkeypatch.setattr(projection, "_BATCH_BYTES", 1)
    monkeypatch.setattr("errata.streams.store.PAGE_EVENTS", 50)
    assert every_row(home) == incremental


@pytest.mark.parametrize("seed", range(2))
def test_sql_applies_the_correction_that_stands(home, seed):
    rng, names, events = random.Random(seed), [f"a{n}" for n in range(150)], []
    for name in names:
        ids = [f"{name}-{n}" for n in range(rng.randrange(7))]
        for id_ in ids:  # An undo may come first, or undo an undo; and clocks disagree with the log.
            undoes = rng.choice([*ids, "unknown"]) if rng.random() < 0.3 else None
            time = NOON + timedelta(seconds=rng.randrange(100))
            by = rng.choice(list(AUTHOR_RANK))
            events.append(correction(id_, name, by, {"by": id_}, undoes=undoes, time=time))
    rng.shuffle(events)
    home.append([action(name) for name in names])
    for end in (len(events) // 2, len(events)):
        home.append(events[:end])
        standing = (standing_correction([c for c in events[:end] if c.action_id == n]) for n in names)
        expected = {c.action_id: c.output for c in standing if c}
        rows = published(home, "SELECT action_id, output FROM current_actions WHERE corrected_by NOT NULL")
        assert {row["action_id"]: row["output"] for row in rows} == expected


def test_confidence_is_what_the_action_itself_says(home):
    stated = [0.5, 1, 0, "0.5", 87, -1, True, None, [0.5]]
    actions = [action(output={"confidence": value}) for value in stated]
    actions += [action(output=output) for output in ({"x": {"confidence": 0.5}}, "confidence", None)]
    home.append(actions)
    rows = published(home, "SELECT action_id, confidence FROM actions")
    assert {r["action_id"]: r["confidence"] for r in rows} == {a.action_id: a.confidence for a in actions}


def test_catching_up_reads_only_what_is_new(home):
    home.append([action() for _ in range(20)])
    publish(home)
    home.append([action()])
    totals = []
    publish(home, lambda stage, done, total: totals.append(total))
    assert totals == [1]


@pytest.mark.parametrize("damage", ["emptied", "cut short", "blocks overwritten"])
def test_a_damaged_projection_is_rebuilt(home, damage):
    home.append([action(input=random.Random(n).randbytes(200).hex()) for n in range(1000)])
    publish(home)
    path = home.folder / "projection" / "projection.duckdb"
    data = path.read_bytes()
    middle = len(data) // 2
    damaged = {"emptied": b"", "cut short": data[: len(data) // 2]}
    path.write_bytes(damaged.get(damage, data[:middle] + bytes(100_000) + data[middle + 100_000 :]))
    assert published(home, "SELECT sum(length(input)) AS size FROM actions") == [{"size": 402_000}]


def test_a_new_time_zone_or_a_new_log_voids_the_projection(home):
    home.append([action(time=datetime(2026, 1, 5, 23, 30, tzinfo=UTC))])
    assert published(home, "SELECT day FROM actions") == [{"day": date(2026, 1, 5)}]
    with Home(home.folder, Settings(timezone=ZoneInfo("Europe/Paris"))) as paris:
        assert published(paris, "SELECT day FROM actions") == [{"day": date(2026, 1, 6)}]
    home.close()
    (home.folder / "log.sqlite").unlink()
    home.append([action("new"), action("newer")])
    assert published(home, "SELECT min(action_id) AS id, count(*) AS n FROM actions") == [
        {"id": "new", "n": 2}
    ]


def test_an_analyst_holds_one_snapshot_while_the_next_is_published(home):
    home.append([action()])
    script = (
        "import duckdb, sys; file = duckdb.connect(sys.argv[1]); print(flush=True); input();"
        "print(file.sql('SELECT count(*) FROM current_actions').fetchall()[0][0])"
    )
    command = [sys.executable, "-c", script, str(publish(home))]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as analyst:
        analyst.stdout.readline()
        with pytest.raises(ErrataError, match="open for writing"), open_snapshot(home):
            pass
        home.append([action()])
        assert published(home, "SELECT count(*) AS n FROM actions") == [{"n": 2}]
        assert analyst.communicate("\n")[0] == "1\n"


def bytes_written():
    return int(Path("/proc/self/io").read_text().split("wchar:")[1].split()[0])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux says whether a file is open")
def test_publishing_writes_what_changed_and_not_the_whole_file(home):
    home.append([action(input=random.Random(n).randbytes(500).hex()) for n in range(16_500)])
    size = publish(home).stat().st_size
    for count in range(16_501, 16_504):
        home.append([action()])
        mark_current(home)
        before = bytes_written()
        publish(home)
        assert bytes_written() - before < size / 4
        with open_snapshot(home) as snapshot:
            assert snapshot.rows("SELECT sum(actions) AS n FROM daily_metrics") == [{"n": count}]


@pytest.mark.parametrize("holder", ["a reader", "a backup", "a link"])
def test_a_snapshot_that_someone_holds_never_changes(home, tmp_path, holder):
    home.append([action()])
    latest = publish(home)
    original = latest.read_bytes()
    with ExitStack() as stack:
        if holder == "a reader":
            snapshot = stack.enter_context(open_snapshot(home))
        elif holder == "a backup":
            file = stack.enter_context(latest.open("rb"))
        else:
            (tmp_path / "kept").hardlink_to(latest)
        for count in (2, 3, 4):
            home.append([action()])
            assert published(home, "SELECT count(*) AS n FROM actions") == [{"n": count}]
        if holder == "a reader":
            assert snapshot.rows("SELECT agent FROM actions") == [{"agent": "router"}]
        else:
            assert (file.read() if holder == "a backup" else (tmp_path / "kept").read_bytes()) == original


def test_what_an_analyst_changes_in_a_snapshot_reaches_no_later_one(home):
    home.append([action()])
    with duckdb.connect(publish(home)) as analyst:
        analyst.execute("DELETE FROM raw.action")
    mark_current(home)
    for _ in range(3):
        assert published(home, "SELECT count(*) AS n FROM actions") == [{"n": 1}]


def test_a_failed_publication_leaves_the_last_snapshot(home, monkeypatch):
    home.append([action()])
    publish(home)
    home.append([action()])

    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(ErrataError, match="No space left"):
        publish(home)
    with open_snapshot(home) as snapshot:
        assert snapshot.rows("SELECT count(*) AS n FROM actions") == [{"n": 1}]


def test_each_days_last_snapshot_is_kept_for_a_while(tmp_path):
    clock = ManualClock()
    with Home(tmp_path / "it's [a] home*", Settings(retention={"snapshot_days": 2}), clock) as home:
        for _ in range(3):
            home.append([action()])
            folder = publish(home).parent
            clock.advance(days=1)
    assert sorted(path.stem for path in folder.iterdir()) == ["2026-01-06", "2026-01-07", "latest"]
    with duckdb.connect(folder / "2026-01-06.duckdb", read_only=True) as dated:
        assert dated.execute("SELECT count(*) FROM current_actions").fetchall() == [(2,)]


def test_every_relation_and_column_has_a_comment(home):
    sql = """
        SELECT table_name || '.' || column_name AS name FROM duckdb_columns()
        WHERE NOT internal AND comment IS NULL
        UNION SELECT view_name FROM duckdb_views() WHERE NOT internal AND coalesce(comment, '') = ''
        UNION SELECT table_name FROM duckdb_tables() WHERE coalesce(comment, '') = ''"""
    assert published(home, sql) == []


def test_extreme_values_break_neither_the_snapshot_nor_the_report(home, cli):
    huge = {
        "usage": {"input_tokens": 2**53 - 1, "output_tokens": 2**53 - 1, "cost_usd": 1e308},
        "resource_usage": {"processing_time_ms": 1e308},
    }
    home.append([action(**huge, version=f"v{n % 2}") for n in range(1100)])
    home.append([action(time=datetime(year, 6, 1, tzinfo=UTC), error="") for year in (1, 9999)])
    deep = "x"
    for _ in range(200):
        deep = [deep]
    home.append([action(input={"n": 2**70, "deep": deep}, output="\x00\u2028", tags=["'"], agent="'; --")])
    for extra in ([], ["--format", "html"], ["--format", "json"], ["--compare", "version=v0,v1"]):
        outcome = cli("report", *extra)
        assert outcome.status == 0, outcome.err
        assert "Infinity" not in outcome.out
    assert published(home, "SELECT sum(actions) AS n FROM daily_metrics") == [{"n": 1103}]
    home.clock = ManualClock(home.clock() + timedelta(days=31))
    home.settings = Settings(retention={"wait_for_audit": False})
    assert prune(home).events == {"Action": 1103}
    assert published(home, "SELECT sum(actions) AS n FROM daily_metrics") == [{"n": 1103}]


def test_a_load_of_huge_events_resumes_from_its_last_batch(home, monkeypatch):
    monkeypatch.setattr("errata.analytics.projection._BATCH_BYTES", 1)
    monkeypatch.setattr("errata.streams.store.PAGE_EVENTS", 2)
    home.append([action(str(n), output={"confidence": 0.5}) for n in range(7)])

    def interrupt(stage, done, total):
        if stage == "snapshot" and done >= 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        publish(home, interrupt)
    resumed = []
    publish(home, lambda stage, done, total: resumed.append(total))
    with open_snapshot(home) as snapshot:
        counts = snapshot.rows("SELECT actions, (SELECT count(*) FROM actions) AS kept FROM daily_metrics")
    assert (counts, resumed[-1]) == ([{"actions": 7, "kept": 7}], 3)


def test_a_backup_put_in_the_logs_place_leaves_no_stale_row(home):
    log = home.folder / "log.sqlite"
    home.append([action("kept")])
    with closing(sqlite3.connect(log)) as live, closing(sqlite3.connect("backup.sqlite")) as backup:
        live.backup(backup)
    home.append([action("lost")])
    publish(home)
    home.close()
    shutil.copyfile("backup.sqlite", log)
    home.append([action("new-1"), action("new-2")])
    publish(home)
    with open_snapshot(home) as snapshot:
        rows = snapshot.rows("SELECT action_id FROM actions ORDER BY 1")
    assert [row["action_id"] for row in rows] == ["kept", "new-1", "new-2"]
