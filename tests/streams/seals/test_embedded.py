"""Seals on the embedded log: every kind of change is found with its place, and nothing else is."""

import gzip
import random
import shutil
import sqlite3
import threading
from contextlib import closing, suppress
from pathlib import Path

import pytest

from errata.operations.seals import keep_checking, keep_sealing, seal_metrics
from errata.schemas.events.actions import Action
from errata.streams import retention
from errata.streams.retention import Removal, remove
from errata.streams.seals import removals, sealing
from errata.streams.seals.chain import NO_SALT, Chain
from errata.streams.seals.check import check
from errata.streams.seals.sealing import seal
from tests.support.builders import action
from tests.support.disks import read_only
from tests.support.traces import bytes_of
from tests.support.workers import wait_until

RELEASED_LOG = Path(__file__).parents[2] / "releases" / "0.1.0" / "log.sqlite.gz"
PLACE = "actions partition 2"
COPY = """INSERT INTO records (seq, topic, part, position, appended_ms, event_id, kind, action_id, value)
    SELECT {}, appended_ms, 'forged', kind, 'forged', value FROM records WHERE seq = 1"""


@pytest.fixture(autouse=True)
def _small_ranges(monkeypatch):
    monkeypatch.setattr(sealing, "_EVENTS_A_RANGE", 4)
    monkeypatch.setattr(sealing, "_RANGES_A_LINK", 2)


@pytest.fixture
def sealed(home, cli):
    """Ten actions: `a-N` has offset N and seq N + 1."""
    home.append(action(f"e-{n}", input=f"words of {n}") for n in range(10))
    return cli("seal").out.strip()


def edit(home, script):
    with closing(sqlite3.connect(home.store.database.path)) as database:
        database.executescript(script)


def removal_of(*seqs, by="prune"):
    removal = Removal(by=by)
    for seq in seqs:
        removal.add(seq, "Action")
    return removal


def salts(home):
    chain = Chain(home)
    ranges = [each for link in chain.links() if "sealed" in link.facts for each in chain.ranges_of(link)]
    return [leaf.salt for each in ranges for leaf in each.leaves()]


def test_a_seal_is_one_line_and_vouches_for_the_log_as_it_grows(home, cli, sealed):
    assert cli("seal").out == sealed + "\n"
    home.append([action()])
    assert "unchanged: 10, up to seal 2" in (checked := cli("seal", "--check", sealed)).out
    assert "Appended since: 1." in checked.out
    assert cli("seal").out.strip() != sealed
    assert cli("seal", "--check", f"Errata: today's seal: `{sealed.upper()}`.\n").status == 0


@pytest.mark.parametrize(
    "column",
    ["value", "key", "event_id", "kind", "action_id", "agent", "session_id", "time_us", "appended_ms"],
)
@pytest.mark.parametrize("change", ["CAST({0} || x'00ff' AS TEXT)", "CAST({0} AS BLOB)", "zeroblob(0)"])
def test_a_change_to_any_column_is_found(home, cli, sealed, column, change):
    if column in ("value", "key"):
        change = change.replace("AS BLOB", "AS TEXT")
    edit(home, f"UPDATE records SET {column} = {change.format(column)} WHERE seq = 6")
    outcome = cli("seal", "--check")
    assert (outcome.status, outcome.out.count("\n")) == (1, 2)
    assert f"{PLACE}, offset 5: seq 6" in outcome.out


def test_one_bit_changed_in_the_file_is_found(home, cli, sealed):
    home.close()
    path, dice = home.folder / "log.sqlite", random.Random(1)
    sound = path.read_bytes()
    for n in range(10):
        data = bytearray(sound)
        data[sound.index(b"words of %d" % n) + dice.randrange(10)] ^= 1 << dice.randrange(8)
        path.write_bytes(data)
        outcome = cli("seal", "--check")
        assert outcome.status == 1
        assert f"offset {n}: seq {n + 1}, Action e-{n}, is not what was sealed there" in outcome.out


def test_an_event_that_is_hidden_from_an_index_is_found(home, cli, sealed):
    [(page,)] = home.store.database.rows("SELECT rootpage FROM sqlite_schema WHERE name = 'by_action'")
    [(page_bytes,)] = home.store.database.rows("PRAGMA page_size")
    home.close()
    data = bytearray((path := home.folder / "log.sqlite").read_bytes())
    data[data.index(b"e-9", (page - 1) * page_bytes)] ^= 2
    path.write_bytes(data)
    outcome = cli("seal", "--check")
    assert outcome.status == 1
    assert "missing from index by_action" in outcome.out


def swap(column, first, second):
    return f"""UPDATE records SET {column} = -9 WHERE {column} = {first};
        UPDATE records SET {column} = {first} WHERE {column} = {second};
        UPDATE records SET {column} = {second} WHERE {column} = -9"""


@pytest.mark.parametrize(
    ("script", "place"),
    [
        ("DELETE FROM records WHERE seq = 4", "offset 3: removed, and not by prune or forget"),
        ("DELETE FROM records WHERE seq > 8", "offsets 8 to 9: removed"),
        (swap("seq", 2, 7), "offset 1: seq 7, Action e-1, is not what was sealed"),
        (swap("position", 2, 7), "offset 7: seq 3, Action e-2, is not what was sealed"),
        ("UPDATE records SET topic = 'checkpoints' WHERE seq = 4", "offset 3: removed"),
        (COPY.format("99, topic, part, 2.5"), "offset 2.5: seq 99, Action forged, was put in afterwards"),
        (COPY.format("99, topic, part, -1"), f"{PLACE}, offset -1: seq 99 is where the log puts no event"),
        (COPY.format("99, 'other', 0, 0") + "; INSERT INTO ends VALUES ('other', 0, 1)", "other partition 0"),
        (
            COPY.format("99, 'checkpoints', 0, 0") + "; UPDATE ends SET next_position = 10",
            "checkpoints partition 0, offset 0",
        ),
        (
            COPY.format("0, topic, part, 10") + "; UPDATE ends SET next_position = 11",
            f"{PLACE}, offset 10: no sound seal covers it",
        ),
        ("UPDATE ends SET next_position = 9 WHERE part = 2", f"{PLACE}, offset 9"),
        (  # dressed up as a removal, by dropping its salt
            """DELETE FROM records WHERE seq = 1;
            UPDATE seal_ranges SET salts = CAST(zeroblob(16) || substr(salts, 17) AS BLOB) WHERE id = 1""",
            "offset 0: removed, and not by prune or forget",
        ),
        (
            """DELETE FROM records WHERE seq < 5;
            UPDATE seal_ranges SET salts = x'', digests = x'' WHERE id = 1""",
            "offsets 0 to 3: removed, and not by prune or forget",
        ),
        ("UPDATE seal_ranges SET digests = randomblob(64) WHERE id = 2", "offsets 4 to 7: their digests"),
        ("DELETE FROM seal_ranges WHERE id = 3", "the ranges of seal 2"),
        ("UPDATE seal_ranges SET stop = 'x' WHERE id = 1", "the ranges of seal 1"),
        ("UPDATE seal_links SET body = '[' WHERE number = 1", "The chain itself: seal 1"),
        ("DELETE FROM seal_links WHERE number = 1", "the one before it was changed or removed"),
        ("DELETE FROM seal_links WHERE number = 2", "It ends at seal 1"),
        ("DROP TABLE seal_links", "no such table: seal_links"),
    ],
)
def test_each_change_is_found_with_its_place(home, cli, sealed, script, place):
    edit(home, script)
    outcome = cli("seal", "--check")
    assert outcome.status == 1
    assert place in outcome.out


def test_a_change_stays_found_after_more_sealing_and_after_pruning(home, cli, sealed):
    edit(home, "UPDATE records SET appended_ms = 0 WHERE seq = 2")
    remove(home, removal_of(1, 2, 3))
    cli("seal")
    [found] = check(home).listed
    assert found.startswith(f"{PLACE}, offset 1: removed")


def test_an_older_copy_is_found_by_the_folder_and_by_a_seal_kept_elsewhere(home, cli, sealed, tmp_path):
    home.close()
    shutil.copytree(home.folder, tmp_path / "older")
    home.append([action()])
    newer = cli("seal").out
    home.close()
    shutil.copy(tmp_path / "older" / "log.sqlite", home.folder)
    assert "number 3 of" in (alone := cli("seal", "--check")).out
    assert "It ends at seal 2" in alone.out

    (home.folder / "last-seal").unlink()
    assert [cli("seal", "--check", *kept).status for kept in ([], [sealed], [newer])] == [0, 0, 1]
    home.append([action()])
    cli("seal")
    assert "It has another there" in cli("seal", "--check", newer).out


def test_sealing_a_restored_log_says_so_and_keeps_the_evidence(home, cli, sealed):
    edit(home, "DELETE FROM seal_links; DELETE FROM seal_ranges; DELETE FROM records WHERE seq = 3")
    assert "doesn't reach the seal that was made before" in cli("seal").err
    assert cli("seal", "--check").status == 1


def test_a_removal_is_on_record_and_leaves_no_salt(home, cli, sealed):
    before = salts(home)
    home.append([action("never sealed")])
    remove(home, removal_of(1, 2, 3, 4))
    remove(home, removal_of(6, 11, by="forget"))
    retention.give_back_space(home.store)
    outcome = cli("seal", "--check", sealed)
    assert outcome.status == 0
    assert "Removed by prune: 4" in outcome.out
    assert "Removed by forget: 2" in outcome.out
    file = bytes_of(home.store.database.path)
    assert [n for n, salt in enumerate(before) if salt not in file] == [0, 1, 2, 3, 5]


def test_a_removed_event_cannot_be_put_back_as_something_else(home, sealed):
    remove(home, removal_of(6))
    edit(home, COPY.format("6, topic, part, 5"))
    [found] = check(home).listed
    assert "offset 5: seq 6, Action forged, was put in afterwards" in found


def test_a_removal_that_dies_before_dropping_the_salts_is_finished_by_the_next_seal(
    home, sealed, monkeypatch
):
    def die_once_deleted(*_):
        if home.store.count(Action) < 10:
            raise KeyboardInterrupt

    with monkeypatch.context() as patched, suppress(KeyboardInterrupt):
        patched.setattr(removals, "drop_salts", die_once_deleted)
        remove(home, removal_of(2))
    assert (check(home).breaks, salts(home).count(NO_SALT)) == (0, 0)
    seal(home)
    assert (check(home).breaks, salts(home).count(NO_SALT)) == (0, 1)


def test_removing_and_sealing_in_the_middle_of_a_check_are_no_break(home, sealed):
    seqs = iter([(5, 6, 9), (10,), (1,)])

    def meanwhile(*_):
        remove(home, removal_of(*next(seqs)))
        seal(home)

    assert check(home, progress=meanwhile).listed == []


@pytest.mark.parametrize("seed", range(5))
def test_any_mix_of_appends_seals_and_removals_checks_until_one_event_is_lost(home, seed):
    dice, kept = random.Random(seed), []
    for _ in range(12):
        events = [action(agent=f"agent-{dice.randrange(4)}") for _ in range(dice.randrange(1, 9))]
        home.log.append(dice.choices(events, k=10))  # a duplicate leaves a gap in the offsets
        if dice.random() < 0.6:
            kept.append(seal(home))
        seqs = [seq for seq, _ in home.store.scan(Action)]
        remove(home, removal_of(*sorted(dice.sample(seqs, dice.randrange(len(seqs))))))
        assert check(home, dice.choice([None, *kept])).listed == []
    seal(home)
    edit(home, f"DELETE FROM records WHERE seq = {dice.choice(list(home.store.scan(Action)))[0]}")
    assert check(home).breaks == 1


def test_a_broken_chain_can_be_begun_anew_but_never_unnoticed(home, cli, sealed):
    assert cli("seal", "--anew").status == 2
    edit(home, swap("seq", 2, 7) + "; DELETE FROM records WHERE seq = 4")
    fresh = cli("seal", "--anew").out
    assert "unchanged: 9," in (outcome := cli("seal", "--check", fresh)).out
    assert "begun anew by" in outcome.out
    assert [cli("seal", "--check", *kept).status for kept in ([], [sealed])] == [0, 1]


def test_a_log_of_the_first_release_is_migrated_and_sealed(home, cli):
    home.path("log.sqlite").write_bytes(gzip.decompress(RELEASED_LOG.read_bytes()))
    assert cli("seal", "--check").out == "Nothing is sealed yet.\n"
    assert cli("seal", "--check", cli("seal").out).status == 0
    assert home.store.database.rows("PRAGMA user_version") == [(2,)]
    [(events,)] = home.store.database.rows("SELECT count(*) FROM records WHERE topic != 'checkpoints'")
    assert check(home).intact == events > 0


def test_a_log_of_the_first_release_is_migrated_only_by_a_write(home, cli):
    home.path("log.sqlite").write_bytes(gzip.decompress(RELEASED_LOG.read_bytes()))
    for command in ("doctor", "prune --dry-run", "seal --check", "report", "halt", "review list"):
        assert cli(*command.split()).status == 0
        assert home.store.database.rows("PRAGMA user_version") == [(1,)], command
    cli("halt", "router")
    assert home.store.database.rows("PRAGMA user_version") == [(2,)]


def test_the_format_of_a_seal_never_changes(home, cli):
    home.path("log.sqlite").write_bytes(gzip.decompress(RELEASED_LOG.read_bytes()))
    home.store.database.migrate()
    edit(home, Path(__file__).with_name("first_seal.sql").read_text())
    kept = "seal1-1-20260105T120000Z-2b2de6708fe48263b9e36f58374e804a57ab8835b4f6387e6b1bb03bbb07607c"
    assert cli("seal", "--check", kept).out.startswith("Intact. Sealed events that are unchanged: 49,")


@pytest.mark.parametrize("text", ["", "seal1-2-20260105T120000Z-abc", "hello"])
def test_what_is_no_seal_is_refused(cli, sealed, text):
    outcome = cli("seal", "--check", text)
    assert (outcome.status, "not a whole seal" in outcome.err) == (2, True)


def test_a_folder_without_a_log_is_not_called_intact(cli, tmp_path):
    assert "There is no log in" in cli("seal", "--check").err
    assert not (tmp_path / "home").exists()


def test_run_seals_and_the_doctor_reports_a_break(home, cli, jsonl):
    cli("run", jsonl([{"agent": "a", "action_type": "tool_call", "action_id": "first"}]))
    report = check(home)
    assert (report.breaks, report.unsealed, report.intact > 1) == (0, 0, True)
    assert "Sealed events that are unchanged" in cli("doctor").out
    edit(home, "DELETE FROM records WHERE seq = 1")
    assert (outcome := cli("doctor")).status == 1
    assert "offset 0: removed" in outcome.out


def test_a_server_seals_up_to_its_stop_and_its_metric_shows_a_break(home, sealed):
    def breaks():
        return [sample.value for sample in next(seal_metrics(home)).samples]

    assert breaks() == []
    edit(home, "DELETE FROM records WHERE seq < 3")
    home.append([action()])
    stop = threading.Event()
    duties = [threading.Thread(target=duty, args=(home, stop)) for duty in (keep_sealing, keep_checking)]
    for duty in duties:
        duty.start()
    try:
        wait_until(lambda: breaks() == [2] and not check(home).unsealed, "the first seal and check")
        home.append([action()])
    finally:
        stop.set()
        for duty in duties:
            duty.join()
    assert check(home).intact == 10


def test_a_read_only_copy_is_checked_and_left_as_it_is(home, cli, sealed):
    edit(home, "DELETE FROM records WHERE seq = 4")
    home.close()
    with read_only(home.folder):
        assert "Breaks: 1.\nactions partition 2, offset 3: removed" in cli("seal", "--check", sealed).out
        assert "is read-only" in cli("seal").err


def test_a_read_only_log_of_the_first_release_is_not_migrated(home, cli):
    home.path("log.sqlite").write_bytes(gzip.decompress(RELEASED_LOG.read_bytes()))
    with read_only(home.folder):
        outcome = cli("seal", "--check")
        assert home.store.database.rows("PRAGMA user_version") == [(1,)]
    assert (outcome.status, outcome.out) == (0, "Nothing is sealed yet.\n")


def test_a_seal_may_be_quoted_and_wrapped(cli, sealed):
    line = cli("seal").out.strip()
    assert cli("seal", "--check", f' "{line[:50]}\r\n  {line[50:]}" ').status == 0
