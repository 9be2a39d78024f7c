import random
import shutil
import tempfile
from itertools import count

import pytest

from errata.analytics.reader import open_snapshot
from errata.analytics.snapshot import publish
from errata.operations.pruning import prune
from errata.schemas.errors import ErrataError, Unavailable
from errata.schemas.events.actions import Action
from errata.schemas.settings import Settings
from errata.streams.home import Home
from tests.support.builders import ManualClock, action
from tests.support.disks import fill, small_disk
from tests.support.server_fixtures import Server

DICE = random.Random(1)


@pytest.fixture
def disk(tmp_path):
    with small_disk(tmp_path / "disk", 32) as folder:
        yield folder


@pytest.fixture
def home(disk):
    settings = Settings(retention={"wait_for_audit": False, "detail_days": 2})
    with Home(disk / "home", settings, ManualClock()) as opened:
        yield opened


def actions(many, size=500):
    return [action(input=DICE.randbytes(size).hex()) for _ in range(many)]


def total(home):
    with open_snapshot(home) as snapshot:
        return snapshot.rows("SELECT sum(actions) AS n FROM daily_metrics")[0]["n"]


@pytest.mark.parametrize("temporary_folder", ["elsewhere", "on the same disk"])
def test_prune_makes_room_on_a_disk_that_another_program_filled(home, disk, temporary_folder, monkeypatch):
    if temporary_folder == "on the same disk":
        monkeypatch.setattr(tempfile, "tempdir", str(disk))
    home.append(actions(3000))
    home.clock.advance(days=3)
    publish(home)
    home.append(actions(5))
    home.close()
    fill(disk)

    assert prune(home).events == {"Action": 3000}

    assert (home.store.count(Action), total(home)) == (5, 3005)
    assert shutil.disk_usage(disk).free > 6 * 2**20
    home.append(actions(100))


@pytest.mark.parametrize(("batch", "size"), [(200, 500), (2, 100_000)])
def test_prune_makes_room_on_a_disk_that_the_log_filled(home, disk, batch, size):
    with pytest.raises(Unavailable, match="errata prune"):
        all(home.append(actions(batch, size)) for _ in count())
    stored = home.store.count(Action)
    home.clock.advance(days=3)

    assert prune(home).events == {"Action": stored}

    assert total(home) == stored
    assert shutil.disk_usage(disk).free > 24 * 2**20


def test_a_snapshot_that_does_not_fit_leaves_nothing_behind(home, disk):
    home.append(actions(3000))
    with (filler := fill(disk)).open("rb+") as file:
        file.truncate(filler.stat().st_size - 2**20)
    with pytest.raises(ErrataError, match="free space"):
        publish(home)
    assert shutil.disk_usage(disk).free == 2**20


def test_a_server_is_not_ready_while_its_disk_is_full(disk):
    server = Server(disk / "home", Settings(), is_home=True).start()
    row = {"agent": "desk", "action_type": "shell", "input": {"command": "ls"}}
    try:
        filler = fill(disk)
        assert server.http.post("/v1/actions", json=row).status_code == 503
        assert server.http.get("/readyz").status_code == 503
        server.services.probe()
        assert "disk is full" in server.http.get("/readyz").text
        filler.unlink()
        server.services.probe()
        assert server.http.get("/readyz").status_code == 200
        assert server.http.post("/v1/actions", json=row).status_code == 200
    finally:
        server.stop()
        server.home.close()
