"""The schedule, lived through on a manual clock."""

import threading
from datetime import UTC, datetime, timedelta

import pytest

from errata.auditors.schedule import Schedule, latest_window
from errata.operations.pipeline import work
from errata.schemas.settings import Settings
from errata.streams.home import Home
from tests.support.builders import ManualClock, action

STARTED = {"tier1": {"model": "m", "start": {}}}


class Server(threading.Event):
    """Stands in for `serve`: it is the stop signal, on which waiting moves the clock, and the audit."""

    def __init__(self, home):
        super().__init__()
        self.home, self.clock = home, home.clock
        self.starts = []
        self.work = lambda keep_going: True
        self.meanwhile = lambda: None

    def wait(self, timeout):
        self.clock.advance(seconds=timeout)
        self.meanwhile()

    def audit(self, _home, keep_going):
        self.starts.append(f"{self.clock():%d %H:%M}")
        return self.work(keep_going)

    def run(self, hours):
        """Start, run for some hours, and stop."""
        schedule, end = Schedule(self.home, self, self.audit), self.clock() + timedelta(hours=hours)
        while self.clock() < end:
            schedule.tick()
            self.clock.advance(minutes=30)
        return self.starts


@pytest.fixture
def serve(tmp_path):
    homes = []

    def make(**settings):
        homes.append(Home(tmp_path / "home", Settings.model_validate(settings), ManualClock()))
        return Server(homes[-1])

    yield make
    for home in homes:
        home.close()


def load(running, waiting=0):
    return (
        f'# TYPE vllm:num_requests_running gauge\nvllm:num_requests_running{{engine="0"}} {running}.0\n'
        f'vllm:num_requests_waiting{{engine="0"}} {waiting}.0\n'
        f'vllm:num_requests_waiting_by_reason{{engine="0",reason="capacity"}} {waiting}.0\n'
    )


def test_it_runs_once_a_night_even_across_a_restart(serve):
    server = serve()
    server.run(hours=15)
    assert server.run(hours=48) == ["06 02:00", "07 02:00", "08 02:00"]


def test_the_window_is_local_and_may_span_midnight(serve):
    assert serve(timezone="Asia/Tokyo", schedule={"window": "23:00-1:00"}).run(30) == ["05 14:00", "06 14:00"]


def test_a_first_start_within_the_window_audits_at_once(serve):
    assert serve(schedule={"window": "00:00-00:00"}).run(hours=20) == ["05 12:00", "06 00:00"]


@pytest.mark.parametrize(
    ("day", "window", "hours"),
    [("03-29", "01:00-05:00", 3), ("10-25", "01:00-05:00", 5), ("03-29", "02:00-03:00", 1)],
)
def test_a_night_on_which_the_clocks_change_has_its_window(day, window, hours):
    settings = Settings.model_validate({"timezone": "Europe/Paris", "schedule": {"window": window}})
    noon = datetime.fromisoformat(f"2026-{day}T12:00").replace(tzinfo=UTC)
    opens, closes = latest_window(settings, noon)
    assert (closes.date(), closes - opens) == (noon.date(), timedelta(hours=hours))


@pytest.mark.parametrize(
    ("settings", "starts"),
    [
        ({}, ["08 13:00", "09 02:00"]),
        ({"schedule": {"catch_up": False}}, ["09 02:00"]),
        ({"judges": STARTED}, ["09 02:00"]),
        ({"judges": STARTED, "schedule": {"catch_up": True}}, ["08 13:00", "09 02:00"]),
    ],
)
def test_missed_nights_are_made_up_once_unless_that_would_take_the_gpu_by_day(serve, settings, starts):
    server = serve(**settings)
    server.run(hours=1)
    server.clock.advance(days=3)
    assert server.run(hours=20) == starts


def test_it_waits_for_the_worker(serve):
    server = serve(schedule={"max_lag": 2})
    server.home.append([action() for _ in range(3)])
    assert server.run(hours=15) == []
    work(server.home)
    assert server.run(hours=1) == ["06 03:00"]


def test_it_waits_for_a_busy_model_server_but_not_for_a_silent_one(serve, model_server):
    server = serve(judges={"tier1": {"url": model_server.url}})
    model_server.metrics = load(running=2, waiting=1)
    assert server.run(hours=15) == []
    model_server.metrics = load(running=1, waiting=1)
    assert server.run(hours=1) == ["06 03:00"]
    model_server.close()
    assert server.run(hours=24) == ["06 03:00", "07 02:00"]


def test_it_pauses_for_others_requests_but_not_for_its_own(serve, model_server):
    server, paused_s = serve(judges={"tier1": {"url": model_server.url, "concurrency": 16}}), []

    def others_leave():
        model_server.metrics = load(running=0 if 'running{engine="0"} 9.0' in model_server.metrics else 9)

    def audit(keep_going):
        for running in (16, 25):
            model_server.metrics = load(running)
            server.clock.advance(minutes=1)
            before = server.clock()
            assert keep_going()
            paused_s.append((server.clock() - before).total_seconds())
        return True

    server.work, server.meanwhile = audit, others_leave
    server.run(hours=15)
    assert paused_s == [0, 60]


def test_it_stops_when_the_window_closes(serve):
    server, ended = serve(), []

    def audit(keep_going):
        while keep_going():
            server.clock.advance(minutes=10)
        ended.append(f"{server.clock():%H:%M}")
        return True

    server.work = audit
    assert (server.run(hours=30), ended) == (["06 02:00"], ["06:00"])


def test_an_audit_cut_short_by_a_shutdown_goes_on_after_the_restart(serve):
    server = serve()
    server.work = lambda keep_going: server.set() or not keep_going()
    server.run(hours=14.5)
    server.clear()
    server.work = lambda keep_going: True
    assert server.run(hours=3) == ["06 02:00", "06 02:30"]


def test_a_judge_out_of_reach_is_tried_again_only_within_the_window(serve):
    server = serve(schedule={"window": "02:00-03:30"})
    server.work = lambda keep_going: False
    assert server.run(hours=24) == ["06 02:00", "06 02:30", "06 03:00"]


def test_a_crash_is_logged_and_tried_again(serve, caplog):
    server = serve()
    server.work = lambda keep_going: 1 / (len(server.starts) - 1)
    assert server.run(hours=24) == ["06 02:00", "06 02:30"]
    assert "ZeroDivisionError" in caplog.text


def test_two_servers_on_one_data_folder_audit_once(serve):
    first, second = serve(), serve()
    second.clock.advance(hours=14)
    first.work = lambda keep_going: second.run(hours=1) == []
    assert first.run(hours=15) == ["06 02:00"]
    assert second.run(hours=1) == []
