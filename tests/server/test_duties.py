import threading

from errata.schemas.errors import Unavailable
from errata.schemas.settings import Settings
from errata.server import duties
from errata.streams.home import Home
from tests.support.builders import action
from tests.support.workers import wait_until


def test_a_duty_that_fails_is_started_again(home, monkeypatch, caplog):
    monkeypatch.setattr(duties, "RETRY_AFTER_S", 0)
    faults, recovered = [Unavailable("no broker"), KeyError("a bug")], threading.Event()

    def duty(_home, _stop):
        if faults:
            raise faults.pop()
        recovered.set()

    with duties.running(home, {"worker": duty}):
        assert recovered.wait(60)
    assert [record.levelname for record in caplog.records] == ["ERROR", "ERROR"]


def test_ticks_alone_keep_the_snapshot_fresh_without_a_new_one(tmp_path):
    settings = Settings(log={"tick_interval_s": 0.02}, server={"snapshot_interval_s": 0.05})
    latest = tmp_path / "home/snapshots/latest.duckdb"
    chosen = {"ticker": duties.write_ticks, "publisher": duties.keep_publishing}
    with Home(tmp_path / "home", settings) as home, duties.running(home, chosen):
        wait_until(latest.exists, "the first is published")
        with latest.open("rb"):  # so that its inode is not used again
            first, seq = latest.stat(), home.store.last_seq()
            wait_until(lambda: home.store.last_seq() > seq + 40, "it has ticked")
            wait_until(lambda: latest.stat().st_mtime_ns > first.st_mtime_ns, "it is touched")
            assert latest.stat().st_ino == first.st_ino
            home.append([action("new")])
            wait_until(lambda: latest.stat().st_ino != first.st_ino, "the action is published")


def test_it_prunes(home, monkeypatch, caplog):
    monkeypatch.setattr(duties, "FIRST_PRUNE_AFTER_S", 0.01)
    with caplog.at_level("INFO"), duties.running(home, {"pruner": duties.prune_daily}):
        wait_until(lambda: "Pruned" in caplog.text, "it has pruned")
