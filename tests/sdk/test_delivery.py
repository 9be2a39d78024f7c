"""Nothing lost, nothing doubled, and the agent never waits."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies

from errata import Errata
from errata.schemas.errors import Unavailable
from errata.schemas.events.actions import Action
from errata.sdk.outbox import Outbox
from errata.sdk.spool import Spool
from tests.support.kafka_fixtures import cluster_or_skip
from tests.support.secrets import GITHUB_TOKEN, noise
from tests.support.workers import wait_until


def inputs(events):
    return [action.input for action in events]


def run_agent(code, *arguments):
    program = f"import os, sys\nfrom errata import Errata\n{code}"
    return subprocess.run(
        [sys.executable, "-c", program, *arguments], capture_output=True, text=True, timeout=120
    )


def test_a_server_that_stops_and_starts(server):
    with Errata("a", url=server.url, home="agent") as client:
        for n in range(900):
            client.record("count", n)
            if n == 299:
                server.stop()
            elif n == 599:
                assert not client.flush(0.3)
                server.start()
        assert client.flush(60)
    assert inputs(server.events(Action)) == list(range(900))


def test_a_broker_that_is_killed_and_started(tmp_path):
    from errata.schemas.settings import load_settings
    from errata.streams.home import Home

    with cluster_or_skip() as cluster:
        Path("errata.yml").write_text(f"kafka: {{servers: '{cluster.address}', timeout_s: 5}}")
        with Errata("a") as client:
            for n in range(900):
                client.record("count", n)
                if n == 199:
                    assert client.flush(120)
                elif n == 299:
                    cluster.brokers[0].kill()
                elif n == 599:
                    assert not client.flush(1)
                    cluster.brokers[0].start()
            assert client.flush(120)
        with Home(tmp_path / "home", load_settings()) as home:
            home.sync()
            assert inputs(home.store.events(Action)) == list(range(900))


def test_the_spool_is_redacted_and_outlives_a_kill(server, tmp_path):
    server.stop()
    code = "c = Errata('a', url=sys.argv[1]); c.record('t', sys.argv[2]); c.flush(0); os.kill(os.getpid(), 9)"
    assert run_agent(code, server.url, f"key {GITHUB_TOKEN}").returncode == -9
    [segment] = tmp_path.glob("home/spool/server-*/*.v1")
    assert GITHUB_TOKEN.encode() not in segment.read_bytes()

    server.start()
    with Errata("a", url=server.url):
        [action] = wait_until(lambda: server.events(Action), "the next run sends it unasked")
    assert action.input.startswith("key ")


def test_a_lost_acknowledgement_doubles_nothing(server, monkeypatch):
    append, failures = server.home.log.append, [Unavailable("timed out")]

    def append_then_fail(events):
        append(events)
        if failures:
            raise failures.pop()

    monkeypatch.setattr(server.home.log, "append", append_then_fail)
    with Errata("a", url=server.url) as client:
        client.feedback(client.record("t"), correct=False)
        assert client.flush(60)
    assert (failures, len(server.events())) == ([], 2)


def test_a_wrong_token_loses_nothing(start_server, monkeypatch, caplog):
    monkeypatch.setenv("TOKEN", noise(20))
    server = start_server(server={"tokens": {"agent": {"env": "TOKEN", "rights": ["produce"]}}})
    with Errata("a", url=server.url, token=noise(21)) as client:
        client.record("t", 1)
    assert "401" in caplog.text
    with Errata("a", url=server.url, token=noise(20)) as client:
        assert client.flush(60)
    assert inputs(server.events(Action)) == [1]


def test_a_batch_too_large_for_the_server_is_split(start_server):
    server = start_server(server={"body_bytes": 1000})
    with Errata("a", url=server.url) as client:
        for value in [*range(10), "x" * 2000, 10]:
            client.record("t", value)
    assert (inputs(server.events(Action)), client.stats.rejected) == (list(range(11)), 1)


def test_threads(home):
    with Errata("a") as client, ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: client.record("t", n), range(2000)))
        assert client.flush(60)
    assert sorted(inputs(home.store.events(Action))) == list(range(2000))


def test_fork_pools_and_exit(home):
    code = """
import atexit, multiprocessing
atexit.register(lambda: os.getpid() == parent and client.record("t", "after exit"))
client, parent = Errata("a"), os.getpid()
client.check("shell", {"command": "ls"})
def work(n):
    client.record("t", n)
client.record("t", "before")
if not (child := os.fork()):
    work("forked")
    sys.exit()
os.waitpid(child, 0)
forking = multiprocessing.get_context("fork")
process = forking.Process(target=work, args=["process"])
process.start()
process.join()
with forking.Pool(2) as pool:
    pool.map(work, range(20))
client.record("t", "last")
"""
    assert (outcome := run_agent(code)).returncode == 0, outcome.stderr
    with Errata("a") as next_run:
        assert next_run.flush(60)
    recorded = [action.input for action in home.store.events(Action) if action.action_type == "t"]
    expected = [*range(20), "before", "forked", "process", "last", "after exit"]
    assert sorted(recorded, key=str) == sorted(expected, key=str)


def test_a_destination_that_hangs_holds_up_neither_the_caller_nor_the_spool(tmp_path):
    go_on, delivered = threading.Event(), []
    spool = Spool(tmp_path / "spool", 2**20)
    outbox = Outbox(spool, lambda items: go_on.wait(60) and (delivered.extend(items) or []), 2**20)
    for n in range(3):
        outbox.put(b"%d" % n)
        wait_until(lambda n=n: len(spool.segments()) == n + 1, "it is on disk")
    go_on.set()
    outbox.close(60)
    assert delivered == [b"0", b"1", b"2"]


@pytest.mark.parametrize(
    "limit", ["sdk: {queue_bytes: 100}", "sdk: {spool_bytes: 100}", "limits: {action_bytes: 100}"]
)
def test_what_is_past_a_limit_is_counted_and_logged_once(limit, caplog):
    Path("errata.yml").write_text(limit)
    with Errata("a") as client:
        for _ in range(5):
            client.record("t", "x" * 200)
    assert client.stats.dropped == 5
    [message] = caplog.messages
    assert limit.replace(": {", ".").partition(":")[0] in message


@pytest.mark.parametrize("obstacle", ["a-file", "a-loop"])  # the loop fails as another user's folder does
def test_without_a_disk_it_sends_from_memory(server, obstacle):
    Path("a-file").touch()
    Path("a-loop").symlink_to("a-loop")
    with Errata("a", url=server.url, home=f"{obstacle}/home") as client:
        client.record("t", 1)
        assert client.flush(60)
        server.stop()
        client.record("t", 2)
    assert (inputs(server.home.store.events(Action)), client.stats.dropped) == ([1], 1)


def test_a_spool_that_became_read_only_holds_up_nothing_new(tmp_path):
    class ReadOnly(Spool):
        def write(self, *_, **__):
            raise PermissionError

        turn_to_send = write

    folder, delivered = tmp_path / "a/b/spool", []
    Spool(folder, 2**20).write([b"old"])
    outbox = Outbox(ReadOnly(folder, 2**20), lambda batch: delivered.extend(batch) or [], 2**20)
    outbox.put(b"new")
    wait_until(lambda: delivered == [b"new"], "it is sent from memory")
    outbox.close(0)


def test_a_damaged_segment_is_set_aside(home, caplog):
    spool = Spool(home.path("spool", "log"), 2**20)
    for n in range(2):
        spool.write([b'{"agent": "a", "action_type": "t", "input": %d}' % n])
    first = spool.folder / spool.segments()[0]
    first.write_bytes(first.read_bytes()[:-1])
    with Errata("a") as client:
        assert client.flush(60)
    assert inputs(home.store.events(Action)) == [1]
    assert first.with_suffix(".damaged").exists()
    assert "damaged" in caplog.text


@settings(max_examples=30)
@given(strategies.lists(strategies.lists(strategies.binary(), min_size=1, max_size=5), max_size=5))
def test_the_spool_gives_back_what_it_took_in_order(tmp_path, batches):
    spool = Spool(tmp_path / "spool", 2**20)
    for batch in batches:
        spool.write(batch, durable=False)
    assert [spool.read(segment) for segment in spool.segments()] == batches
    spool.remove(spool.segments())
