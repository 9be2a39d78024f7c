"""A forgotten person is in no file, stays away, and takes nothing of anyone else's along."""

import gzip
import shutil
from datetime import timedelta
from pathlib import Path

import pytest

from errata.analytics.reader import open_snapshot
from errata.analytics.snapshot import publish
from errata.forgetting.erasing import Unknown, forget, preview
from errata.forgetting.subject import Subject
from errata.gate import Gate, orders
from errata.gate.control import Control
from errata.ingest.appending import ingest_rows
from errata.operations.pipeline import run_all, work
from errata.operations.pruning import prune
from errata.schemas.clock import system_clock
from errata.schemas.events.actions import Action
from errata.schemas.events.base import Topic
from errata.schemas.events.erasure import Erasure
from errata.schemas.events.gate import Halt
from errata.schemas.settings import Settings, load_settings
from errata.sdk.destination import spool_for
from errata.streams.cursor import Cursor
from errata.streams.home import Home
from tests.support.builders import NOON, ManualClock
from tests.support.coding import shell
from tests.support.people import POLICIES, live_through, rows_of, user_id
from tests.support.policies import configure
from tests.support.traces import checkpoint_traces, traces

GONE, OTHER = "quokka", "numbat"
HER = Subject.of(user=user_id(GONE))
SETTINGS = {"audit": {"memory": {"enabled": False}}, "retention": {"wait_for_audit": False}}


@pytest.fixture(params=["home", "kafka_home"])
def any_home(request):
    folder = request.getfixturevalue(request.param).folder
    with Home(folder, load_settings(Path(configure(*POLICIES, **SETTINGS)))) as home:
        yield home


@pytest.fixture
def embedded(tmp_path):
    with Home(tmp_path / "home", load_settings(Path(configure(*POLICIES, **SETTINGS)))) as home:
        yield home


def query(home, sql):
    with open_snapshot(home) as snapshot:
        return snapshot.rows(sql)


def sums(home):
    return query(home, "FROM daily_counts ORDER BY ALL")


def events_with(home, word):
    return [event for event in home.store.events() if word in repr(event) and event.topic != "checkpoints"]


def test_a_planted_word_is_in_no_file_and_the_rest_is_whole(any_home, cli):
    home = any_home
    live_through(home, GONE, OTHER)
    row = b'{"agent": "desk", "action_type": "message", "user_id": "%b@example.com"}'
    spool = spool_for(home.folder, home.settings, "http://127.0.0.1:1")
    spool.write([row % GONE.encode(), row % OTHER.encode()])
    shutil.copy(home.folder / "snapshots/latest.duckdb", home.folder / "snapshots/2099-01-01.duckdb")
    home.store.database.rows("VACUUM INTO ?", [str(home.folder / "mirror-0ld.sqlite")])
    assert {type(event).__name__ for event in events_with(home, GONE)} >= {
        *("Action", "Feedback", "Flag", "Step", "GateDecision", "Correction", "Verdict", "SessionVerdict"),
        *(
            "Review",
            "ReviewVote",
            "Resolution",
            "Precedent",
            "Rating",
            "Halt",
            "Waiver",
            "Lesson",
            "DeadLetter",
        ),
        *("SessionEnd", "SessionOutcome", "SessionJudgement", "Verified"),
    }
    assert checkpoint_traces(home, GONE)
    before, others = sums(home), [e for e in events_with(home, OTHER) if GONE not in repr(e)]
    assert cli("seal").status == 0

    told = cli("forget", "--user", user_id(GONE))
    assert (told.status, "would remove" in told.out, home.store.count(Erasure)) == (0, True, 0)
    told = cli("forget", "--user", user_id(GONE), "--yes")
    assert (told.status, "was forgotten" in told.out, "backups" in told.out) == (0, True, True)
    assert ("`prune` trims them by" in told.out) == home.on_kafka

    assert traces(home, GONE) == set()
    assert sums(home) == before
    assert [home.store.get(event.id) for event in others] == others
    assert [len(spool.read(segment)) for segment in spool.segments()] == [1]
    assert cli("seal", "--check").status == 0
    run_all(home)
    assert not checkpoint_traces(home, GONE)
    assert checkpoint_traces(home, OTHER)
    assert traces(home, GONE) == set()
    assert sums(home) == before
    assert "Nothing is left" in cli("forget", "--user", user_id(GONE), "--yes").out
    [erasure] = cli("forget", "--format", "jsonl").rows
    assert (erasure["target"], erasure["actions"]) == ("user", 24)


def test_halts_keep_standing_at_running_and_at_new_gates(any_home):
    home = any_home
    live_through(home, GONE)
    running, standing = Gate(home), len(orders.standing_halts(home))
    forget(home, HER, author="kim")
    assert len(orders.standing_halts(home)) == standing == 2
    for gate in (running, Gate(home)):
        assert not gate.check(shell("ls", agent="desk", session_id=f"chat-{GONE}")).allowed
        assert gate.check(shell("ls", agent="desk", session_id="another")).allowed
        gate.close()
    assert len(orders.resume(home, f"chat-{GONE}", author="kim")) == 1


@pytest.mark.parametrize("dated", [True, False])
def test_a_second_import_brings_nothing_back_and_later_actions_are_recorded(embedded, dated):
    home = embedded
    live_through(home, GONE, dated=dated)
    forget(home, HER, author="kim")
    again = ingest_rows(home, rows_of(GONE, dated=dated), source="elsewhere")
    assert (again.added, again.forgotten) == (0, len(rows_of(GONE)))
    run_all(home)
    assert traces(home, GONE) == set()
    later = shell("ls", user_id=user_id(GONE), session_id=f"{user_id(GONE)}-1")
    assert ingest_rows(home, [later, shell("pwd", session_id=later["session_id"])]).added == 2
    assert forget(home, HER, author="kim").actions == 2


def test_a_late_delivery_is_dropped_with_all_its_session(any_home):
    home = any_home
    ingest_rows(home, [shell("ls", user_id=user_id(GONE))])
    held = []
    gate = Gate(home, held.extend)
    gate.check(shell(f"cat {GONE}", session_id="late"))
    gate.check(shell(f"rm -rf /home/{GONE}", session_id="late", user_id=user_id(GONE)))
    gate.check(shell("ls", session_id="another"))
    gate.close()
    forget(home, HER, author="kim")
    with Home(home.folder, home.settings) as producer:
        producer.log.append([event for event in held if not isinstance(event, Halt)])
    run_all(home)
    assert traces(home, GONE) == set()
    assert [action.session_id for action in home.store.events(Action)] == ["another"]


def test_every_reader_of_kafka_obeys(kafka_home, tmp_path):
    settings = load_settings(Path(configure(*POLICIES, **SETTINGS)))
    with Home(kafka_home.folder, settings) as home, Home(tmp_path / "second", settings) as second:
        live_through(home, OTHER, GONE)
        second.sync()
        forget(home, HER, author="kim")
        second.sync()
        assert not events_with(second, GONE)
        with Home(tmp_path / "new", settings) as new:
            publish(new)
            assert traces(new, GONE) == set()
            assert sums(new) == sums(home)
            for topic in set(Topic) - {Topic.CHECKPOINTS}:
                assert GONE not in repr(Cursor(new.log, new.codec, topic).poll(10_000))
            assert len(Control.of(new).halts(new.clock())) == 4
        tombstones = [record for record in home.log.read(Topic.LEDGER, 0, 0, 10_000) if not record.value]
        assert tombstones


def test_the_log_from_before_kafka_is_mended_and_not_deleted(kafka_home):
    with Home(kafka_home.folder, Settings()) as before:
        ingest_rows(before, [*rows_of(GONE), *rows_of(OTHER)])
        work(before)
    assert forget(kafka_home, HER, author="kim").state == "forgotten"
    assert traces(kafka_home, GONE) == set()
    assert "log.sqlite: Action" in traces(kafka_home, OTHER)


def test_what_outlives_a_pruned_action_is_still_found(embedded):
    home = embedded
    home.clock = ManualClock(system_clock())
    live_through(home, GONE, OTHER)
    home.clock.advance(days=20)
    ingest_rows(home, [shell(f"echo {GONE}", agent="desk", session_id=f"chat-{GONE}")])
    home.clock.advance(days=15)
    prune(home)
    assert {"Precedent", "Review", "Lesson", "DailySummary"} <= {
        type(e).__name__ for e in events_with(home, GONE)
    }
    before, others = sums(home), events_with(home, OTHER)
    forget(home, HER, author="kim")
    assert traces(home, GONE) == set()
    assert sums(home) == before
    assert len(events_with(home, OTHER)) == len(others)
    prune(home)
    assert sums(home) == before


def test_a_dated_snapshot_goes_only_if_it_holds_them(embedded):
    home = embedded
    home.clock = ManualClock()
    for word in (OTHER, GONE, "bilby"):
        ingest_rows(home, [shell("ls", user_id=user_id(word), session_id=word)])
        publish(home)
        home.clock.advance(days=1)
    days = [f"snapshots/{(NOON + timedelta(days=day)).date()}.duckdb" for day in range(3)]
    assert forget(home, HER, author="kim").files == days[1:]
    assert (home.folder / days[0]).exists()


def test_a_session_in_the_folder_of_the_first_release_can_be_forgotten(home, cli):
    """Its actions name no user, so one is added to its session."""
    stored = Path(__file__).parents[1] / "releases/0.1.0/log.sqlite.gz"
    home.path("log.sqlite").write_bytes(gzip.decompress(stored.read_bytes()))
    with pytest.raises(Unknown):
        preview(home, HER)
    old = home.store.events(Action)
    [agent] = {action.agent for action in old if "/home/" in str(action.input)}
    ingest_rows(home, [shell("ls", agent=agent, user_id=user_id(GONE))])
    publish(home)
    before, halts = sums(home), len(orders.standing_halts(home))
    assert traces(home, "/home/dana")
    assert cli("forget", "--user", user_id(GONE), "--yes").status == 0
    assert traces(home, "/home/dana") == traces(home, GONE) == set()
    assert home.store.events(Action) == [action for action in old if action.agent != agent]
    assert cli("forget", "--session", "s-1", "--yes").status == 0
    assert (home.store.count(Action), sums(home), len(orders.standing_halts(home))) == (0, before, halts)
    assert cli("seal", "--check").status == 0
