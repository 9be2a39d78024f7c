"""Scenarios in which a command is killed, or runs beside another."""

import signal
import threading
import time
from itertools import count

import httpx

from errata.auditors.learning import learn
from errata.gate.control import Control
from tests.faults import oracle
from tests.faults.trial import STAGES
from tests.support import people
from tests.support.kafka_broker import free_ports
from tests.support.traces import traces
from tests.support.workers import wait_until

SUMS = {"daily counts": "SELECT * FROM daily_counts", "actions": "SELECT action_id FROM actions"}
SERVER_LIVES = 4
FORGOTTEN = "quokka"


def killed_commands(trial):
    trial.kill_until_done("ingest", trial.file(trial.rows))
    trial.acknowledge(trial.rows)
    for stage in STAGES:
        trial.kill_until_done("seal", after_each=trial.assert_seals_hold)
        trial.kill_until_done(stage)
    trial.finish(stages=[])


def killed_audit_with_memory(trial):
    """What the memory judge knows depends on where it was stopped, so only a replay can be compared."""
    trial.configure(memory=True)
    trial.ingest(trial.rows)
    trial.run("worker")
    trial.kill_until_done("audit")
    trial.finish(oracle.OF_THE_STREAM, stages=["snapshot"])


def killed_prune(trial):
    trial.ingest(trial.rows)
    for stage in STAGES:
        trial.run(stage)
    with trial.home() as home:
        before = oracle.contents(home, SUMS)
    trial.seal()

    def sums_are_whole(folder=None):
        trial.run("snapshot", folder=folder, days_ahead=31)
        with trial.home(folder) as home:
            found = oracle.contents(home, SUMS)
        oracle.assert_same(found, before, ["daily counts"], "the counts before the prune")
        trial.assert_seals_hold()
        return found

    trial.kill_until_done("prune", days_ahead=31, after_each=sums_are_whole)
    assert before["actions"]
    assert not sums_are_whole()["actions"]
    assert trial.assert_seals_hold().removed["prune"] >= len(before["actions"])
    if trial.kafka:
        assert not sums_are_whole(trial.folder / "new-mirror")["actions"]


def killed_forget(trial):
    """Each kill is followed by a snapshot, which must neither lose nor double a sum."""
    trial.ingest(trial.rows)
    theirs = trial.file(row for row in people.rows_of(FORGOTTEN) if row.get("action_type"))
    trial.run("ingest", theirs)
    for stage in STAGES:
        trial.run(stage)
    session = f"chat-{FORGOTTEN}"
    trial.run("halt", "desk", "--session", session)
    trial.run("seal")
    with trial.home() as home:
        learn(home)
        before = oracle.contents(home, SUMS)
        assert traces(home, FORGOTTEN)

    def sums_and_halt_stand(folder=None):
        trial.run("snapshot", folder=folder)
        with trial.home(folder) as home:
            oracle.assert_same(oracle.contents(home, SUMS), before, ["daily counts"], "the counts before")
            assert Control.of(home).halt_on("desk", session, home.clock())

    user = people.user_id(FORGOTTEN)
    trial.kill_until_done("forget", "--user", user, "--yes", after_each=sums_and_halt_stand, growth=1.25)
    for folder in [None, trial.folder / "new-mirror"] if trial.kafka else [None]:
        with trial.home(folder) as home:
            assert not traces(home, FORGOTTEN)
        trial.run("ingest", theirs, folder=folder)
        sums_and_halt_stand(folder)
        with trial.home(folder) as home:
            assert not traces(home, FORGOTTEN)
            oracle.assert_whole(oracle.contents(home), trial.acknowledged)
    trial.run("seal", "--check")


def killed_server(trial):
    """A batch is sent again only if it got no answer, so one that was answered too early would be lost."""
    batches = [trial.rows[start : start + 3] for start in range(0, len(trial.rows), 3)]
    share = len(batches) // SERVER_LIVES
    for life in count(1):
        [port] = free_ports(1)
        server = trial.start("serve", "--port", port)
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as client:
            wait_until(lambda: _status(client, "GET", "/readyz") == 200, "the server is ready")
            fatal = trial.dice.randrange(share) if life <= SERVER_LIVES else -1
            for sent, batch in enumerate(list(batches)):
                if sent == fatal:
                    threading.Timer(trial.dice.uniform(0, 0.03), server.send, [signal.SIGKILL]).start()
                if _status(client, "POST", "/v1/actions", json=batch) != 200:
                    break
                trial.acknowledge(batches.pop(0))
                time.sleep(0.02)  # lets the server's own worker and publisher get under way
        if fatal < 0:
            break
        assert server.wait() == -signal.SIGKILL
        trial.faults["kill -9 of server"] += 1
    assert not batches, server.output
    server.send(signal.SIGTERM)
    assert server.wait() == 0
    trial.finish(oracle.OF_THE_STREAM)


def _status(client, *request, **options):
    try:
        return client.request(*request, **options).status_code
    except httpx.TransportError:
        return None


def commands_at_once(trial):
    """The first pair starts on a data folder that doesn't exist yet."""
    half = len(trial.rows) // 2
    first, second = (("ingest", trial.file(rows)) for rows in (trial.rows[:half], trial.rows[half:]))
    worker, audit, snapshot = ((stage,) for stage in STAGES)
    seal = ("seal",)
    pairs = [(first, first), (worker, snapshot), (second, seal), (second, worker), (worker, worker)]
    for pair in [*pairs, (audit, audit), (snapshot, snapshot), (("prune",), snapshot), (seal, seal)]:
        commands = [trial.start(*words) for words in pair]
        failed = [command for command in commands if command.wait() != 0]
        turned_away = len(failed) == 1 and "Another audit is running" in failed[0].output
        assert not failed or turned_away, failed[0].output
        trial.faults["two commands at once"] += 1
    trial.acknowledge(trial.rows)
    trial.finish()
