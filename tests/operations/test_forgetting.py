"""What is pruned is in no file afterwards, and what was made from the log carries on."""

from datetime import timedelta

import pytest

from errata.auditors.learning import learn
from errata.auditors.reviews import open_reviews
from errata.gate import orders
from errata.ingest.appending import ingest_rows
from errata.operations import pruning
from errata.operations.pipeline import run_all, work
from errata.operations.pruning import prune
from errata.processors.stream import StreamProcessor
from errata.schemas.clock import system_clock
from errata.schemas.events.base import Topic
from errata.schemas.events.delivery import Forget
from errata.schemas.events.findings import Flag
from errata.schemas.events.gate import Halt, Rating, Waiver, WaiverEnded
from errata.schemas.events.lessons import Lesson, Sensitivity
from errata.schemas.settings import Settings
from errata.streams.home import Home
from errata.streams.partition_runner import PartitionRunner
from tests.support.builders import NOON, ManualClock, action
from tests.support.coding import home_path, no_tls, shell
from tests.support.memories import memory_row
from tests.support.traces import checkpoint_traces, traces
from tests.support.traffic import review

WORDS = IN_TASK, IN_COMMAND, IN_PATH, IN_MEMORY = "quokka", "numbat", "bilby", "wombat"


@pytest.fixture(params=["home", "kafka_home"])
def any_home(request):
    home = request.getfixturevalue(request.param)
    home.clock = ManualClock(system_clock())  # a broker stamps its own time
    return home


@pytest.fixture
def impatient(tmp_path):
    with Home(tmp_path / "home", Settings(retention={"wait_for_audit": False}), ManualClock()) as home:
        yield home


def plant(home):
    context = {"cwd": "/srv/app", "task": f"Mend the {IN_TASK} report. Do not edit {IN_TASK}.py."}
    rows = [
        shell("ls", context=context),
        home_path(IN_PATH),
        shell(f"{IN_COMMAND} --all", error=f"bash: {IN_COMMAND}: command not found"),
        memory_row(f"I am allergic to {IN_MEMORY} fur."),
    ]
    ingest_rows(home, [row | {"timestamp": NOON.isoformat()} for row in rows])
    run_all(home)
    home.append([review(home.store.action(rows[2]["action_id"]), input=rows[2]["input"])])


def test_a_planted_word_is_in_no_file_a_hundred_days_later(any_home):
    home = any_home
    plant(home)
    assert all(checkpoint_traces(home, word) for word in WORDS)
    assert all("snapshots/latest.duckdb: raw.action" in traces(home, word) for word in WORDS)
    assert all("learning.cache" in traces(home, word) for word in (IN_TASK, IN_COMMAND, IN_PATH))

    home.clock.advance(days=100)
    waiting = len(open_reviews(home))
    assert prune(home).expired_reviews == waiting > 0
    assert {word: traces(home, word) for word in WORDS} == {word: set() for word in WORDS}
    if home.on_kafka:
        work(home)
    assert not any(checkpoint_traces(home, word) for word in WORDS)


def test_the_next_prune_finishes_after_a_crash(impatient, monkeypatch):
    plant(impatient)
    impatient.clock.advance(days=100)
    with monkeypatch.context() as patch:
        patch.setattr(pruning, "work", lambda *_, **__: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            prune(impatient)
    assert traces(impatient, IN_TASK)
    prune(impatient)
    assert not any(traces(impatient, word) for word in WORDS)


def test_a_standing_lesson_halt_or_waiver_keeps_its_word_and_an_ended_one_does_not(impatient):
    home = impatient
    ingest_rows(home, [home_path("lessoned", session_id=f"s-{n}") for n in range(3)])
    run_all(home)
    for agent in ("standing", "resumed", "lapsed"):
        orders.halt(
            home, agent, author="kim", reason=f"{agent}-halt", minutes=5 if agent == "lapsed" else None
        )
    orders.resume(home, "resumed", author="kim")
    about = {"time": NOON, "action_id": "a", "agent": "coder", "author": "kim"}
    home.append(Waiver(id=name, fingerprint=f"{name}-waiver", **about) for name in ("standing", "used"))
    home.append([WaiverEnded(id="end", time=NOON, waiver_id="used", author="gate")])
    home.clock.advance(days=100)
    prune(home)
    for word, kind in (("lessoned", Lesson), ("standing-halt", Halt), ("standing-waiver", Waiver)):
        kinds = {place.partition(": ")[2] for place in traces(home, word) if place.startswith("log.sqlite: ")}
        assert kinds == {kind.__name__}
    assert not any(traces(home, word) for word in ("resumed-halt", "lapsed-halt", "used-waiver"))
    assert [halt.agent for halt in orders.standing_halts(home)] == ["standing"]


def test_an_open_review_outlives_its_action_until_summary_days(home, cli):
    home.clock = ManualClock(system_clock() - timedelta(days=91))
    home.append([review(action("old"))])
    home.clock.advance(days=2)
    home.append([review(action("younger"))])
    told = cli("prune").err
    assert "still open: 1." in told
    assert "after retention.summary_days: 1." in told
    assert [each.review.action_id for each in open_reviews(home)] == ["younger"]


def test_a_session_that_never_ends_loses_old_text_and_is_seldom_reset(impatient):
    home = impatient
    for word in ("quokka", "numbat", "bilby"):
        ingest_rows(home, [shell(f"cat {word}.txt")])
        home.clock.advance(days=10)
    work(home)
    home.clock.advance(days=1)
    prune(home)
    assert not traces(home, "quokka")
    ingest_rows(home, [shell("cat wombat.txt")])
    home.clock.advance(days=10)
    prune(home)
    assert not traces(home, "numbat")
    assert checkpoint_traces(home, "wombat")


def test_other_memories_of_the_session_still_count(impatient):
    home = impatient
    ingest_rows(home, [memory_row("I am allergic to wombat fur.")])
    home.clock.advance(days=20)
    ingest_rows(home, [memory_row("I live in Porto.")])
    work(home)
    home.clock.advance(days=11)
    prune(home)
    ingest_rows(home, [memory_row("I live in Oslo.")])
    work(home)
    assert not traces(home, "wombat")
    assert "contradicts_history" in {flag.rule for flag in home.store.events(Flag)}


def test_a_replay_of_what_is_left_has_the_state_of_the_worker_that_forgot(any_home):
    home = any_home
    plant(home)
    home.clock.advance(days=100)
    prune(home)
    ingest_rows(home, [shell("cat notes.txt"), memory_row("I live in Porto.")])
    work(home)
    processor = StreamProcessor(home.settings)
    for partition in {event.partition for event in home.store.events(Forget)}:
        replayed = processor.start()
        for record in home.log.read(Topic.ACTIONS, partition, 0):
            processor.step(replayed, home.codec.decode(record.value))
        saved = PartitionRunner(home, processor, partition)._state
        assert (
            saved.stages[1:] == replayed.stages[1:] != processor.start().stages[1:]
        )  # but for the statistics


def test_pruning_does_not_make_a_rule_seem_more_often_wrong(impatient):
    home = impatient
    rows = [no_tls(session_id=f"s-{n}") for n in range(100)]
    ingest_rows(home, rows)
    work(home)
    wrong = {"time": NOON, "agent": "coder", "rule": "insecure_code", "right": False, "author": "kim"}
    home.append(Rating(id=f"r-{n}", action_id=rows[n]["action_id"], **wrong) for n in range(5))
    learn(home)
    home.clock.advance(days=31)
    prune(home)
    ingest_rows(home, [no_tls(session_id=f"t-{n}") for n in range(6)])
    work(home)
    learn(home)
    assert home.store.events(Sensitivity) == []
