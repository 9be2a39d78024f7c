"""A crash at each step. `make faults` kills the real command at seeded moments."""

import shutil

import pytest

from errata.analytics import snapshot
from errata.analytics.reader import open_snapshot
from errata.forgetting import erasing
from errata.forgetting.subject import Subject
from errata.ingest.appending import ingest_rows
from errata.operations.pipeline import work
from errata.schemas.events.erasure import Erasure
from tests.support.people import rows_of, user_id
from tests.support.traces import traces

HER = Subject.of(user=user_id("quokka"))


@pytest.fixture
def sums(home):
    def sums():
        with open_snapshot(home, snapshot.publish(home)) as latest:
            return latest.rows("FROM daily_counts ORDER BY ALL")

    ingest_rows(home, [*rows_of("quokka"), *rows_of("numbat")])
    work(home)
    return sums


@pytest.mark.parametrize("step", ["void_notes", "remove", "remove_everywhere"])
def test_the_next_run_finishes_and_no_sum_is_wrong_meanwhile(home, sums, cli, monkeypatch, step):
    before = sums()
    with monkeypatch.context() as patch:
        patch.setattr(erasing, step, lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            erasing.forget(home, HER, author="kim")
    assert traces(home, "quokka")
    assert sums() == before
    assert ("A forget has not finished" in cli("doctor").out) == (step != "void_notes")
    again = ("--user", HER.id, "--yes") if step == "void_notes" else ()  # from then on it needs no id
    assert cli("forget", *again).status == 0
    assert (traces(home, "quokka"), sums(), len(erasing.erasures(home))) == (set(), before, 1)


def test_the_copied_snapshot_is_what_a_rebuild_gives(home, sums, monkeypatch):
    def contents():
        with open_snapshot(home) as latest:
            names = latest.rows("SELECT schema_name || '.' || table_name AS name FROM duckdb_tables()")
            tables = [row["name"] for row in names if row["name"] != "raw.projection"]
            return {name: latest.rows(f"FROM {name} ORDER BY ALL") for name in tables}

    said = {"feedback_on": "numbat-u1", "agent": "router", "user_id": HER.id, "expected": {"queue": "x"}}
    ingest_rows(home, [said])
    work(home)
    sums()
    staged, pages = [], home.store.pages
    monkeypatch.setattr(home.store, "pages", lambda after: staged.append(after) or pages(after))
    erasing.forget(home, HER, author="kim")
    assert 0 not in staged
    copied = contents()
    snapshot.delete_spare(home)
    snapshot.delete_latest(home)
    assert (contents(), 0 in staged) == (copied, True)


def test_a_crash_between_the_parts_of_an_erasure_loses_no_sum(home, sums, cli, monkeypatch):
    before, append = sums(), home.append
    monkeypatch.setattr(erasing, "_NAMES_AN_EVENT", 10)

    def all_but_the_last_part(events):
        events = list(events)
        if events and type(events[-1]) is Erasure:
            append(events[:-1])
            raise ZeroDivisionError
        return append(events)

    with monkeypatch.context() as patch:
        patch.setattr(home, "append", all_but_the_last_part)
        with pytest.raises(ZeroDivisionError):
            erasing.forget(home, HER, author="kim")
    assert "Name that user again" in cli("forget").err
    assert sums() == before
    erasing.forget(home, HER, author="kim")
    assert (traces(home, "quokka"), sums()) == (set(), before)
    assert ingest_rows(home, rows_of("quokka")).added == 0


def test_a_log_from_before_the_erasure_is_noticed_when_it_is_put_back(home, sums, cli, tmp_path):
    cli("seal")
    (restored := tmp_path / "restored").mkdir()
    home.store.database.rows("VACUUM INTO ?", [str(restored / "log.sqlite")])
    erasing.forget(home, HER, author="kim")
    shutil.copy(home.folder / "last-seal", restored)
    told = cli("seal", "--check", "--home", str(restored))
    assert (told.status, "forget them again" in told.err) == (1, True)
