"""Hosted judges, on stand-ins: each provider's refusals, rate limits, unknown windows and proxies."""

import os
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from errata.auditors.judge import Step
from errata.auditors.llm import pace
from errata.schemas.events.audit import Verdict
from tests.support import providers
from tests.support.judge_cases import ANSWER, CLASSIFICATION, SESSION, STEP, opinion, opinions
from tests.support.judge_server import Response, in_turn
from tests.support.providers import filled, hosted, refusal
from tests.support.secrets import noise

CASES = [replace(CLASSIFICATION, id=str(number)) for number in range(40)]
TICKETS = [
    {
        "agent": "router",
        "action_type": "routing",
        "input": {"user_query": f"Order {number} is late."},
        "output": {"queue": ("billing", "delivery")[number % 2], "confidence": 0.3},
    }
    for number in range(20)
]
every_provider = pytest.mark.parametrize(
    "provider",
    [
        providers.anthropic,
        providers.anthropic_ignoring_the_schema,
        providers.openai_reasoning,
        providers.gemini,
        providers.gemini_in_other_words,
        providers.gateway_without_schemas,
    ],
)


@pytest.fixture
def judged_by(cli, jsonl, monkeypatch):
    def configure(url):
        Path("errata.yml").write_text("audit: {memory: {enabled: false}}")
        monkeypatch.setenv("ERRATA_JUDGE", url)
        monkeypatch.setenv("ERRATA_JUDGE_MODEL", "stand-in")
        cli("ingest", jsonl(TICKETS))

    return configure


@pytest.fixture
def only_proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return lambda url: monkeypatch.setenv("ALL_PROXY", url)


def diagnosis(cli):
    [row] = [row for row in cli("doctor", "--format", "jsonl").rows if row["check"] == "judges"]
    return row


@every_provider
def test_every_case_of_an_audit_gets_a_verdict(provider, judged_by, cli, home):
    with closing(provider()) as server:
        judged_by(server.url)
        assert "answered a trial question" in diagnosis(cli)["found"]
        assert cli("audit").status == 0
    outcomes = [verdict.outcome for verdict in home.store.events(Verdict)]
    assert len(outcomes) == 20
    assert set(outcomes) <= {"agree", "disagree"}


@every_provider
def test_wrong_is_explained_for_every_kind_of_case(provider):
    with closing(provider()) as server:
        verdicts = opinions([ANSWER, STEP, SESSION], url=server.url, model="stand-in")
    assert [(verdict.stance, verdict.reason) for verdict in verdicts] == [("wrong", "So.")] * 3


@pytest.mark.parametrize("command", ["audit", "run"])
def test_a_listed_model_that_gives_no_verdict_fails_doctor_and_the_audit(judged_by, cli, jsonl, command):
    with closing(hosted(lambda _body: refusal(400, "Not in your region."))) as server:
        judged_by(server.url)
        found, outcome = diagnosis(cli), cli(command, *[jsonl(TICKETS)] * (command == "run"))
    assert (found["status"], "Not in your region." in found["found"]) == ("fail", True)
    assert outcome.status == 1
    assert "NO VERDICT from tier 1 (stand-in)" in outcome.err.splitlines()[-1]


def test_a_refusal_that_only_quotes_one_case_drops_no_parameter_for_the_next():
    def answer(body):
        return refusal(400, "Filtered: a high temperature") if "fever" in str(body) else filled(body)

    with closing(hosted(answer)) as server:
        opinions([replace(CLASSIFICATION, text="A fever."), CLASSIFICATION], url=server.url, concurrency=1)
    assert "temperature" in server.requests[-1]


def test_a_rate_limit_slows_every_thread_and_loses_nothing():
    with closing(providers.rate_limited(5, period_s=0.1)) as server:
        verdicts = opinions(CASES, url=server.url)
    assert [verdict.stance for verdict in verdicts] == ["label"] * 40
    assert 0 < server.refused < 80


@pytest.mark.parametrize(
    "limit",
    [
        Response({}, 429, {"Retry-After": "7200"}),
        Response({}, 429, {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}),
        Response([{"error": {"details": [{"retryDelay": "7200s"}]}}], 429),
        refusal(429, "You exceeded your current quota.", code="insufficient_quota"),
        refusal(402, "Insufficient balance."),
    ],
)
def test_a_limit_that_waiting_will_not_lift_is_asked_about_once(limit):
    with closing(hosted(lambda _body: limit)) as server:
        verdicts = opinions(CASES, url=server.url, concurrency=1)
    assert ({verdict.stance for verdict in verdicts}, len(server.requests)) == ({"not_evaluated"}, 1)


def test_a_limit_that_never_lifts_ends_the_waiting(monkeypatch):
    monkeypatch.setattr(pace, "PATIENCE_S", 0.5)
    with closing(hosted(lambda _body: refusal(429, "Slow down."))) as server:
        assert all("doesn't lift" in verdict.reason for verdict in opinions(CASES, url=server.url))


def test_without_retries_nobody_waits_out_a_long_pause():
    with closing(hosted(in_turn(Response({}, 429, {"Retry-After": "60"})))) as server:
        verdicts = opinions(CASES[:2], url=server.url, concurrency=1, retries=0, timeout_s=3)
    assert "asked for a pause" in verdicts[1].reason


@pytest.mark.parametrize("status", [400, 402, 429, 500])
@pytest.mark.parametrize("quote", ["Bad key {0}.", "x" * 280 + " {0}", "Bad key {0:.14}...", "key%3D{0}"])
def test_a_key_that_the_server_quotes_is_kept_out_of_the_reason(status, quote, monkeypatch):
    monkeypatch.setenv("MY_KEY", key := noise(30))
    with closing(hosted(lambda _body: refusal(status, quote.format(key)))) as server:
        reason = opinion(CLASSIFICATION, url=server.url, api_key_env="MY_KEY", retries=0).reason
    assert f"answered {status}" in reason
    assert key[:8] not in reason


def answer_from(characters):
    given = {"user_query": "When?", "context": "It opens at nine. " * (characters // 18)}
    return replace(ANSWER, action=Step("a", "answer", given, {"text": "At noon."}))


def test_where_no_window_is_stated_a_long_case_is_judged_and_doctor_says_what_is_assumed(judged_by, cli):
    with closing(hosted()) as server:
        assert opinion(answer_from(32_000), url=server.url).stance == "wrong"
        assert "set window_tokens" in opinion(answer_from(200_000), url=server.url).reason
        judged_by(server.url)
        found = diagnosis(cli)
    assert (found["status"], "32,768 tokens are assumed" in found["found"]) == ("warn", True)


def test_a_window_that_is_smaller_than_assumed_is_found():
    too_long = refusal(400, "prompt is too long: 9000 tokens > 8192 maximum")
    with closing(hosted(lambda body: too_long if len(str(body)) > 20_000 else filled(body))) as server:
        assert opinion(replace(CLASSIFICATION, text="Where is it? " * 3000), url=server.url).stance == "label"


def test_a_socks_proxy_carries_the_questions(only_proxy):
    with (
        closing(hosted()) as server,
        closing(providers.SocksProxy(int(server.origin.rpartition(":")[2]))) as proxy,
    ):
        only_proxy(f"socks5://127.0.0.1:{proxy.server_address[1]}")
        assert opinion(CLASSIFICATION, url="http://judge.invalid/v1").stance == "label"


def test_a_proxy_that_cannot_be_used_is_named_without_its_password(only_proxy, judged_by, cli):
    only_proxy("socks://me:hush@127.0.0.1:1")
    judged_by("http://judge.invalid/v1")
    for said in (diagnosis(cli)["found"], cli("audit").err):
        assert "ALL_PROXY can't be used" in said
        assert "hush" not in said
