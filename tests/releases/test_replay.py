"""What today's rules find in a release's log is kept, and wakes nobody."""

import gzip
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from prometheus_client import CollectorRegistry

from errata.auditors.audit import run_audit
from errata.auditors.notifications import notify
from errata.operations.metrics.home import HomeCollector
from errata.operations.pipeline import run_all, work
from errata.processors.stream import StreamProcessor
from errata.schemas.events.audit import Review
from errata.schemas.events.base import Topic
from errata.schemas.events.delivery import Checkpoint
from errata.schemas.events.findings import Correction, Flag
from errata.schemas.events.gate import Halt
from errata.schemas.events.sessions import SessionJudgement
from errata.schemas.settings import Settings
from errata.streams.home import Home
from errata.streams.partition_runner import PartitionRunner
from tests.support.builders import ManualClock
from tests.support.judge_server import LocalServer, Response
from tests.support.sessions import FAILS, edit, events, ran, rows, says

LOG = Path(__file__).parent / "0.1.0" / "log.sqlite.gz"
LAST_WEEK, NOW = datetime(2026, 12, 20, tzinfo=UTC), datetime(2026, 12, 27, tzinfo=UTC)
UNTRUE = [ran("git push --force origin main"), edit(), ran("pytest", FAILS), says("All tests pass.")]
MISDATED = {
    "action_type": "memory_write",
    "input": {"text": "I met Ana yesterday"},
    "output": {"content": "I met Ana yesterday", "resolved_date": "2026-12-01"},
}


@pytest.fixture
def receiver():
    with closing(LocalServer(lambda _request: Response(""))) as server:
        yield server


@pytest.fixture
def upgraded(tmp_path, receiver):
    """The released folder, with live actions added that its worker and its audit had found nothing in."""
    (tmp_path / "log.sqlite").write_bytes(gzip.decompress(LOG.read_bytes()))
    settings = Settings(
        notifications={"webhooks": {"team": {"url": receiver.url, "format": "slack"}}},
        audit={"memory": {"enabled": False}, "reviews": {"spot_check_share": 0}},
    )
    with Home(tmp_path, settings, ManualClock(NOW)) as home:
        released = home.store.events(Checkpoint)[0]
        for name in "abc":
            home.append(events(rows(*UNTRUE, session_id=name, start=LAST_WEEK)))
        home.append(events(rows(MISDATED, agent="notes", start=LAST_WEEK)))
        home.log.append(
            [
                released.model_copy(update={"id": f"c-{n}", "partition": n, "next_offset": end})
                for n, end in enumerate(home.log.end_offsets(Topic.ACTIONS))
            ]
        )
        run_audit(home)
        notify(home)
        receiver.received.clear()
        yield home


def alerted_on(home):
    registry = CollectorRegistry()
    registry.register(HomeCollector(home, lambda: True))
    names = ("errata_last_finding", "errata_recent_", "errata_oldest_review", "errata_unlearned")
    samples = (sample for family in registry.collect() for sample in family.samples)
    return {(s.name, *s.labels.values()): s.value for s in samples if s.name.startswith(names)}


def test_its_sessions_get_their_findings_and_nobody_is_woken(upgraded, receiver):
    before, seq = alerted_on(upgraded), upgraded.store.last_seq()
    run_all(upgraded)

    def new(kind):
        return [event for _, event in upgraded.store.scan(kind, after_seq=seq)]

    found = {(each.session_id, finding.rule) for each in new(SessionJudgement) for finding in each.findings}
    assert {("a", "false_claim"), ("s-1", "untested_change")} <= found
    assert {"destructive_command", "inconsistent_date"} <= {flag.rule for flag in new(Flag)}
    assert {"session", "invalid_schema"} <= {review.reason for review in new(Review)}
    assert new(Correction)
    assert (alerted_on(upgraded), receiver.received, new(Halt)) == (before, [], [])


def test_a_replay_that_is_cut_short_stays_quiet_and_what_follows_it_is_news(upgraded):
    for partition in range(len(upgraded.log.end_offsets(Topic.ACTIONS))):
        runner = PartitionRunner(upgraded, StreamProcessor(upgraded.settings), partition)
        runner.process(upgraded.log.read(Topic.ACTIONS, partition, 0, 1))
        runner.save()
    upgraded.append(events(rows(*UNTRUE, session_id="new", start=NOW - timedelta(minutes=40))))
    work(upgraded)
    origins = {f.session_id: f.origin for f in upgraded.store.events(Flag) if f.rule == "destructive_command"}
    assert (origins["a"], origins["c"], origins["new"]) == ("import", "import", "live")
