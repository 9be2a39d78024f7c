"""A server that is slow, dead, overloaded or talking nonsense never yields a verdict."""

import threading
from dataclasses import replace
from itertools import islice
from types import SimpleNamespace

import pytest

from errata.auditors.llm import transport
from tests.support.judge_cases import ANSWER, CLASSIFICATION, opinion, opinions, tier_of
from tests.support.judge_server import Response, completion, in_turn

CASES = [replace(CLASSIFICATION, id=str(number)) for number in range(100)]


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(transport, "FIRST_BACKOFF_S", 0.001)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("", "empty"),
        ("Z", "not in the form"),
        ("A fine question", "not in the form"),
        (Response({"choices": []}), "not a chat completion"),
        (Response({"choices": [{"message": {"content": 7}}]}), "not a chat completion"),
        (Response({"choices": [{"message": {"content": None}, "finish_reason": "length"}]}), "cut off"),
        (Response("<html>Welcome</html>"), "did not answer in JSON"),
        (Response("x" * (transport.MAX_REPLY_BYTES + 1)), "reply of over"),
        (Response("Bad gateway", 502), "answered 502: Bad gateway"),
        (None, "broke off"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_reply_is_not_evaluated(model_server, answer, cause):
    model_server.answer = lambda _body: answer
    verdict = opinion(CLASSIFICATION, url=model_server.url)
    assert (verdict.stance, verdict.label, verdict.confidence) == ("not_evaluated", None, None)
    assert cause in verdict.reason


@pytest.mark.parametrize(
    "explanation",
    ["", '{"reason": "No', '{"reason": "No"}', '["No"]', '{"reason":"","corrected_answer":"x"} or'],
)
def test_wrong_without_a_whole_explanation_is_not_evaluated(model_server, explanation):
    model_server.answer = in_turn("B", explanation)
    verdict = opinion(ANSWER, url=model_server.url)
    assert (verdict.stance, verdict.corrected_text) == ("not_evaluated", None)


def test_overload_and_lost_connections_are_retried(model_server):
    model_server.answer = in_turn(Response({}, 429, {"Retry-After": "0"}), None, "B")
    assert opinion(CLASSIFICATION, url=model_server.url).label == "delivery"


def test_a_refusal_is_not_retried(model_server):
    model_server.answer = lambda _body: Response({"error": {"message": "No."}}, 400)
    assert opinion(CLASSIFICATION, url=model_server.url).stance == "not_evaluated"
    assert len(model_server.requests) == 1


def test_a_stopped_server_gives_every_case_a_reason(model_server):
    model_server.close()
    verdicts = opinions(CASES, url=model_server.url.replace("//", "//me:hush@"))
    assert sorted(verdict.case_id for verdict in verdicts) == sorted(case.id for case in CASES)
    assert {verdict.stance for verdict in verdicts} == {"not_evaluated"}
    assert all("can't be reached" in verdict.reason and "hush" not in verdict.reason for verdict in verdicts)


def test_a_hanging_server_is_not_waited_for_once_per_case(model_server):
    released = threading.Event()
    model_server.answer = lambda _body: released.wait() and None
    try:
        verdicts = opinions(CASES, url=model_server.url, concurrency=2, timeout_s=0.5, retries=0)
    finally:
        released.set()
    assert {verdict.stance for verdict in verdicts} == {"not_evaluated"}
    assert "no answer in 0.5 s" in verdicts[-1].reason
    assert len(model_server.requests) <= 5


def test_a_server_that_comes_back_is_asked_again(model_server, monkeypatch):
    monkeypatch.setattr(transport, "DOWN_FOR_S", 0)
    model_server.answer = in_turn(*[Response({}, 503)] * 3, "A")
    verdicts = opinions(CASES[:4], url=model_server.url, concurrency=1, retries=0)
    assert [verdict.stance for verdict in verdicts] == ["not_evaluated"] * 3 + ["label"]


def test_exactly_the_allowed_requests_are_in_flight(model_server):
    full, slots, excess = threading.Barrier(4, timeout=30), threading.Semaphore(4), []

    def answer(_body):
        excess.append(not slots.acquire(blocking=False))
        full.wait()
        slots.release()
        return "A"

    model_server.answer = answer
    verdicts = opinions(CASES[:20], url=model_server.url, concurrency=4, retries=0)
    assert {verdict.stance for verdict in verdicts} == {"label"}
    assert not any(excess)


def test_closing_early_stops_the_asking(model_server):
    with tier_of(url=model_server.url, concurrency=2) as judge:
        verdicts = judge.judge(CASES)
        assert len(list(islice(verdicts, 3))) == 3
        verdicts.close()
    assert len(model_server.requests) <= 3 + 2 * 2


def test_labels_that_the_model_hardly_considered_give_no_confidence(model_server):
    def answer(body):
        response = completion({"The": 0.999999, "A": 0.000001}, body)
        choice = response.body["choices"][0]
        choice["message"]["content"] = "A"
        choice["logprobs"]["content"][0].update(token="A", logprob=-13.8)
        return response

    model_server.answer = answer
    verdict = opinion(CLASSIFICATION, url=model_server.url)
    assert (verdict.label, verdict.confidence) == ("billing", None)


def test_cases_that_keep_coming_do_not_put_off_the_next_try(model_server, monkeypatch):
    now_s, respond = 0, model_server.respond
    monkeypatch.setattr(transport, "time", SimpleNamespace(monotonic=lambda: now_s))
    model_server.respond = lambda _request: Response({}, 503)
    stances = []
    with tier_of(url=model_server.url) as judge:
        for _ in range(3):
            stances += [verdict.stance for verdict in judge.judge([CLASSIFICATION])]
            model_server.respond = respond
            now_s += 20
    assert stances == ["not_evaluated", "not_evaluated", "label"]


@pytest.mark.parametrize("models", [7, ["m"], [{"id": 7}], [{"id": "m", "max_model_len": "long"}]])
def test_a_malformed_list_of_models_is_not_evaluated(model_server, models):
    model_server.models = models
    assert "list of models" in opinion(CLASSIFICATION, url=model_server.url).reason


def test_half_a_character_in_a_reply_can_still_be_stored(model_server):
    model_server.answer = in_turn("B", r'{"reason": "No \ud83d", "corrected_answer": "Nine."}')
    assert opinion(ANSWER, url=model_server.url).reason == "No ?"
