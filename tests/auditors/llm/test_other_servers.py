"""Servers other than vLLM. The replies of llama.cpp and Ollama are recorded from the real ones.

To record again, serve the small model as `smol` with a context of 1024 tokens, and run this file
with RECORD=1 and LLAMACPP_URL or OLLAMA_URL.
"""

import os
from contextlib import closing
from dataclasses import replace

import pytest

from errata.auditors.llm import ModelClient, ModelError, Prompt
from errata.auditors.llm.judge import LlmJudge
from errata.schemas.settings.judges import ModelSettings
from tests.support.judge_cases import ANSWER, CLASSIFICATION, SESSION, opinion, opinions
from tests.support.judge_recordings import FOLDER, Recorder, replaying
from tests.support.judge_server import ModelServer, Response, completion


@pytest.fixture(scope="module", params=["llamacpp", "ollama"])
def server(request):
    url = os.environ.get(f"{request.param.upper()}_URL")
    with closing(Recorder(url) if url else replaying(request.param)) as opened:
        yield opened
        if url and os.environ.get("RECORD"):
            opened.save(FOLDER / f"{request.param}.jsonl")


@pytest.fixture
def client(server):
    with closing(ModelClient(server.url, ModelSettings(reply_tokens=200))) as opened:
        yield opened


@pytest.fixture
def hosted():
    with closing(ModelServer(lambda _body: '{"answer": "B"}', owner="system", window_tokens=None)) as opened:
        yield opened


@pytest.mark.parametrize("case", [CLASSIFICATION, ANSWER], ids=lambda case: case.kind)
def test_verdicts_come_with_probabilities_over_the_labels_alone(client, case):
    verdict = LlmJudge(client).opinion(case)
    assert verdict.stance != "not_evaluated", verdict.reason
    assert sum(verdict.probabilities.values()) == pytest.approx(1)


def test_a_schema_is_filled_in(client):
    verdict = LlmJudge(client).locate(SESSION)
    assert verdict.first_wrong_step in ("s1", "s2", "s3"), verdict.reason


@pytest.mark.parametrize("text", ["cat " * 1500, "0123456789" * 110], ids=["deep", "shallow"])
def test_a_prompt_over_the_window_never_gets_an_answer(client, text):
    with pytest.raises(ModelError, match=r"read only 1024 tokens|context size"):
        client.pick(Prompt("Pick.", text), ["A", "B"])


def test_a_case_over_the_window_is_fitted_to_it(client):
    verdict = LlmJudge(client).opinion(replace(CLASSIFICATION, text="My parcel never came. " * 300))
    assert verdict.stance == "label", verdict.reason
    assert verdict.tokens < 1024


def test_a_hosted_api_gets_its_key_and_only_standard_parameters(hosted, monkeypatch):
    monkeypatch.setenv("MY_KEY", "open-sesame\n")
    verdict = opinion(CLASSIFICATION, url=hosted.url, api_key_env="MY_KEY")
    assert (verdict.label, verdict.confidence) == ("delivery", None)
    assert {request.headers["authorization"] for request in hosted.received} == {"Bearer open-sesame"}
    standard = {
        "model",
        "messages",
        "temperature",
        "logprobs",
        "top_logprobs",
        "response_format",
        "max_tokens",
    }
    assert hosted.requests[0].keys() == standard


def test_a_missing_key_is_named_and_nothing_is_sent(hosted):
    verdict = opinion(CLASSIFICATION, url=hosted.url, api_key_env="UNSET_KEY")
    assert (verdict.stance, hosted.received) == ("not_evaluated", [])
    assert "UNSET_KEY" in verdict.reason


def test_a_refused_key_is_tried_once_and_never_quoted(hosted):
    hosted.answer = lambda _body: Response({"error": {"message": "Bad key open-sesame"}}, 401)
    verdicts = opinions([CLASSIFICATION] * 5, url=hosted.url, concurrency=1)
    assert all("api_key_env" in each.reason and "open-sesame" not in each.reason for each in verdicts)
    assert len(hosted.requests) == 1


def test_parameters_that_a_hosted_model_refuses_are_dropped_for_good(hosted):
    def answer(body):
        refused = sorted(body.keys() & {"temperature", "logprobs", "top_logprobs", "max_tokens"})
        return Response({"error": {"param": refused[0]}}, 400) if refused else '{"answer": "A"}'

    hosted.answer = answer
    verdicts = opinions([CLASSIFICATION] * 2, url=hosted.url, concurrency=1)
    assert [verdict.label for verdict in verdicts] == ["billing", "billing"]
    assert len(hosted.requests) == 3 + 2
    assert hosted.requests[-1]["max_completion_tokens"] == 512


@pytest.mark.parametrize(
    "text",
    [
        '```json\n{"answer": "B"}\n```',
        '<think>{"answer": "A"}?</think>\n{"answer":"B"}',
        '{"answer":"B"}\n\n\t',
    ],
)
def test_a_fence_thinking_or_padding_around_the_object_is_passed_over(hosted, text):
    hosted.answer = lambda body: completion(text, body, finish_reason="length")
    assert opinion(CLASSIFICATION, url=hosted.url).label == "delivery"


def test_a_long_prompt_that_was_read_whole_is_checked_only_once(hosted):
    long_case = replace(CLASSIFICATION, text="Where is it? " * 200)
    assert [each.label for each in opinions([long_case] * 3, url=hosted.url, concurrency=1)] == [
        "delivery"
    ] * 3
    assert len(hosted.requests) == 3 + 1


def test_among_several_models_one_must_be_picked(hosted):
    hosted.models = [{"id": "big"}, {"id": "small"}]
    assert "serves big, small. Pick one" in opinion(CLASSIFICATION, url=hosted.url).reason
    assert opinion(CLASSIFICATION, url=hosted.url, model="small").stance == "label"
    assert hosted.requests[0]["model"] == "small"


def test_a_gateway_that_lists_no_models_works_with_a_named_one(hosted):
    listing = hosted.respond
    hosted.respond = lambda request: listing(request) if request.body else Response("", 404)
    assert opinion(CLASSIFICATION, url=hosted.url, model="any").stance == "label"
