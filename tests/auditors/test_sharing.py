"""The night shared with auditors, over a real broker. The model servers are stand-ins."""

import re
import subprocess
import sys
import threading
import time
import zlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import count
from string import ascii_uppercase

import httpx
import pytest
import yaml
from kafka import TopicPartition

from errata.auditors.audit import run_audit
from errata.auditors.judge import Case, Example, Step
from errata.auditors.sharing.auditor import run_auditor
from errata.auditors.sharing.messages import Judging
from errata.ingest.appending import ingest_rows
from errata.schemas.events.audit import Verdict
from errata.schemas.events.findings import Correction
from errata.schemas.settings import Settings
from errata.streams.home import Home
from errata.streams.kafka.reader import Reader
from errata.streams.kafka.work_topics import Work, plans
from tests.support.audit_world import TOPICS, World
from tests.support.auditors import await_auditors
from tests.support.builders import action
from tests.support.judge_server import ModelServer
from tests.support.kafka_broker import free_ports
from tests.support.workers import wait_until

CASES = 80


def reads_the_ticket(request):
    message, categories = request["messages"][-1]["content"].split("</message>")
    topic = next(name for name, texts in TOPICS.items() if any(text in message for text in texts))
    letter = re.search(rf"^(\w)\. {topic}", categories, re.MULTILINE)[1]
    chance = 0.9 + zlib.crc32(categories.encode()) % 90 / 1000  # so the similar cases count too
    return {letter: chance, ascii_uppercase[letter == "A"]: 1 - chance}


class Desk(World):
    """A day's tickets on topics of their own, with auditors in threads or processes."""

    def __init__(self, folder, kafka, stack, *, memory=False, judges=None, **audit):
        super().__init__(folder)
        self._stack, self._folder = stack, folder
        self._common = {"kafka": kafka, "audit": {"memory": {"enabled": memory}} | audit}
        settings = Settings.model_validate(self._common | {"judges": judges or {}})
        self.home = stack.enter_context(Home(folder, settings, self.clock))
        self.done = Counter()
        self.add_day()

    def add(self, *rows):
        ingest_rows(self.home, [{"agent": "desk", "action_type": "route"} | row for row in rows])

    def model(self, answer=reads_the_ticket, name="stand-in"):
        return self._stack.enter_context(closing(ModelServer(answer, name)))

    def auditor(self, *models):
        """With a model for each tier."""
        settings, stop = Settings.model_validate(self._settings(models)), threading.Event()
        pool = self._stack.enter_context(ThreadPoolExecutor(1))
        running = pool.submit(run_auditor, settings, stop, lambda *told: self.done.update([told[:2]]))
        self._stack.callback(running.result)
        self._stack.callback(stop.set)

    def auditor_process(self, model, *arguments):
        config = self._folder.with_name(f"auditor-{model.origin.rpartition(':')[2]}.yml")
        config.write_text(yaml.safe_dump(self._settings([model])))
        process = subprocess.Popen(
            [sys.executable, "-m", "errata", "auditor", "--config", config, *arguments]
        )
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process

    def outcome(self):
        kept = self.events(Verdict) + self.events(Correction)
        return {event.id: event.model_dump(exclude={"duration_ms"}) for event in kept}

    def _settings(self, models):
        tiers = {f"tier{n}": {"url": model.url, "concurrency": 4} for n, model in enumerate(models, 1)}
        return self._common | {"judges": tiers}


@pytest.fixture
def desk(kafka, topic_prefix, tmp_path):
    numbers = count()

    def make(**options):
        number = next(numbers)
        settings = {"servers": kafka, "prefix": f"{topic_prefix}{number}.", "session_timeout_s": 3}
        return Desk(tmp_path / f"home-{number}", settings, stack, **options)

    with ExitStack() as stack:
        yield make


def test_two_auditors_on_kafka_give_what_one_gives_and_what_the_home_gives_alone(desk, embedder):
    one, two = desk(memory=True), desk(memory=True)
    first, second, large = two.model(), two.model(), two.model(name="large")
    alone = desk(memory=True, judges={"tier1": {"url": first.url}, "tier2": {"url": large.url}})
    one.auditor(first, large)
    two.auditor(first, large)
    two.auditor(second, large)
    for work in Work:
        await_auditors(one.home, work, 1)
        await_auditors(two.home, work, 2)

    run_audit(two.home)
    assert len(first.requests) == len(second.requests) == CASES / 2
    assert two.done["embedding", "answered"] == CASES / 20
    run_audit(one.home)
    run_audit(alone.home)

    assert {verdict.judge for verdict in two.events(Verdict)} == {"memory", "stand-in", "large"}
    assert len(two.automatic()) == 10
    assert two.outcome() == one.outcome() == alone.outcome()


def test_an_auditor_killed_in_mid_batch_on_kafka_loses_and_doubles_no_verdict(desk):
    shared, never, [port] = desk(), threading.Event(), free_ports(1)
    stuck = shared.model(
        lambda body: reads_the_ticket(body) if len(stuck.requests) < 10 or never.wait() else None
    )
    victim = shared.auditor_process(stuck)
    shared.auditor_process(steady := shared.model(), "--metrics", str(port))
    await_auditors(shared.home, Work.TIER1, 2)
    with ThreadPoolExecutor(1) as thread:
        audit = thread.submit(run_audit, shared.home)
        wait_until(lambda: len(stuck.requests) >= 10, "the victim has cases in hand")
        victim.kill()
        summary = audit.result()

    assert (summary.not_evaluated, summary.waiting) == (0, 0)
    assert sorted(verdict.action_id for verdict in shared.events(Verdict)) == sorted(shared.truth)
    assert len(steady.requests) > CASES / 2
    metrics = httpx.get(f"http://127.0.0.1:{port}/metrics", trust_env=False).text
    assert 'errata_auditor_duration_seconds_count{outcome="answered",work="tier1"}' in metrics


@pytest.mark.parametrize("has_a_model", [True, False])
def test_when_the_last_auditor_on_kafka_dies_the_home_takes_over_or_says_so(desk, model_server, has_a_model):
    model_server.answer = reads_the_ticket
    shared = desk(judges={"tier1": {"url": model_server.url}} if has_a_model else {})
    auditor = shared.auditor_process(shared.model(lambda body: auditor.kill()))
    await_auditors(shared.home, Work.TIER1, 1)
    summary = run_audit(shared.home)
    assert (summary.verdicts, summary.waiting) == ((CASES, 0) if has_a_model else (0, CASES))
    assert any("No auditor answered" in problem for problem in summary.problems) != has_a_model


def test_a_budget_on_kafka_cuts_the_plan_and_not_the_slow_auditors_cases(desk):
    def slowly(request):
        time.sleep(0.2)
        return reads_the_ticket(request)

    shared = desk(tier1_budget={"tokens": 2000})
    shared.auditor(shared.model(name="quick"))
    shared.auditor(shared.model(slowly, "slow"))
    await_auditors(shared.home, Work.TIER1, 2)
    run_audit(shared.home)
    verdicts = shared.events(Verdict)

    planned = desk(tier1_budget={"cases": len(verdicts)})
    planned.audit(judge := planned.judge())
    assert 4 < len(verdicts) < CASES / 2
    assert {verdict.action_id for verdict in verdicts} == {case.id for case in judge.asked}
    assert {verdict.judge for verdict in verdicts} == {"quick", "slow"}


def test_vectors_of_another_embedder_on_kafka_are_refused(desk, embedder, monkeypatch, caplog):
    class Other:
        identity = "other"

    monkeypatch.setattr("errata.auditors.sharing.auditor.Embedder", lambda settings: Other())
    shared = desk(memory=True)
    shared.auditor()
    await_auditors(shared.home, Work.EMBEDDING, 1)
    run_audit(shared.home)
    assert "another embedder than the home" in caplog.text
    assert shared.mistakes() == []


def test_cases_leave_kafka_when_the_audit_ends_and_expire_if_it_never_does(desk):
    shared = desk()
    shared.auditor(shared.model())
    await_auditors(shared.home, Work.TIER1, 1)
    run_audit(shared.home)

    topics = plans(shared.home.settings)
    partitions = [TopicPartition(topic.name, n) for topic in topics for n in range(topic.partitions)]
    with closing(Reader(shared.home.settings.kafka, partitions)) as reader:
        assert sum(reader.end_offsets(partitions)) == 2 * CASES
        assert not any(reader.read(partition, 0, 1) for partition in partitions)
    assert all(
        int(each.configs["retention.ms"]) + int(each.configs["segment.ms"]) <= 40 * 60_000 for each in topics
    )


def test_a_case_and_its_memory_reach_an_auditor_unchanged():
    step = Step("m", "memory_write", {"z": [1, 2.5, None], "a": "thé"}, {"content": "tea"}, "failed", "desk")
    case = Case(
        "m", "step", "desk", step, similar=(Example("e", "tea", "right", 0.5, True),), session=(step,)
    )
    request = Judging(case=case, memory=action("m", input=step.input, user_id="ada"))
    assert Judging.model_validate_json(request.encode()) == request


def test_an_auditor_without_a_broker_says_what_it_needs(cli):
    outcome = cli("auditor")
    assert outcome.status == 2
    assert "Set ERRATA_KAFKA" in outcome.err
    assert "errata.cases.tier1" in cli("topics", "--auditors", "--script").out
    assert "errata.cases.tier1" not in cli("topics").out
