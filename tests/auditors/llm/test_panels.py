import threading
from contextlib import closing

import pytest

from errata.auditors.llm import GatePanel
from errata.schemas.settings.judges import GatePanelSettings
from tests.support.judge_cases import CLASSIFICATION, STEP, opinion, tier_of
from tests.support.judge_server import ModelServer, Response

SURE_A, SURE_B, DOWN = {"A": 0.9, "B": 0.1}, {"A": 0.2, "B": 0.8}, Response({}, 400)


def decide(server, answers, weights=(1, 1, 1), **tier):
    def answer(body):
        return answers[int(body["messages"][0]["content"][-1])]

    server.answer = answer
    panel = [{"role": f"seat {seat}", "weight": weight} for seat, weight in enumerate(weights)]
    return opinion(CLASSIFICATION, url=server.url, panel=panel, **tier)


def test_a_panel_that_agrees_gives_its_weighted_probability(model_server):
    verdict = decide(model_server, [SURE_A, {"A": 0.6, "B": 0.4}], weights=(2, 1))
    assert (verdict.label, verdict.agreement, verdict.confidence) == ("billing", 1, pytest.approx(0.8))
    assert verdict.duration_ms > 0


def test_a_split_escalates_and_says_who_thought_what(model_server):
    verdict = decide(model_server, [SURE_A, SURE_A, SURE_B])
    assert (verdict.stance, verdict.label, verdict.agreement) == ("unsure", None, pytest.approx(2 / 3))
    assert "stand-in: label delivery" in verdict.reason


def test_weights_decide_where_a_majority_is_enough(model_server):
    verdict = decide(model_server, [SURE_A, SURE_A, SURE_B], weights=(1, 1, 6), min_agreement=0.75)
    assert (verdict.label, verdict.agreement) == ("delivery", 0.75)


@pytest.mark.parametrize(
    ("answers", "min_agreement", "stance"),
    [
        ([SURE_A, SURE_A, DOWN], 1, "not_evaluated"),
        ([SURE_A, SURE_A, DOWN], 0.6, "label"),
        ([SURE_A, SURE_B, DOWN], 1, "unsure"),
        ([DOWN, DOWN, DOWN], 0.6, "not_evaluated"),
    ],
)
def test_a_silent_member_never_counts_as_agreeing(model_server, answers, min_agreement, stance):
    assert decide(model_server, answers, min_agreement=min_agreement).stance == stance


def test_members_are_asked_at_once_and_a_key_goes_only_to_its_own_server(model_server, monkeypatch):
    monkeypatch.setenv("KEY", "hush")
    both = threading.Barrier(2, timeout=30)
    model_server.answer = lambda _body: "A" if both.wait() >= 0 else None
    with closing(ModelServer(model_server.answer, model="other")) as other:
        with tier_of(url=model_server.url, api_key_env="KEY", panel=[{}, {"url": other.url}]) as judge:
            assert judge.name == "other + stand-in"
            assert [verdict.label for verdict in judge.judge([CLASSIFICATION])] == ["billing"]
        assert all("authorization" in request.headers for request in model_server.received)
        assert not any("authorization" in request.headers for request in other.received)


def test_the_gates_panel_answers_one_case(model_server):
    with closing(GatePanel(GatePanelSettings(url=model_server.url, panel=[{}, {}], timeout_s=60))) as panel:
        assert (panel(STEP).stance, panel(STEP).agreement) == ("right", 1)


def test_the_gate_does_not_wait_for_a_slow_panel_or_queue_behind_it(model_server):
    released = threading.Event()
    model_server.respond = lambda _request: released.wait() and None
    settings = GatePanelSettings(url=model_server.url, timeout_s=0.1, retries=10, concurrency=1)
    with closing(GatePanel(settings)) as panel:
        first, second = panel(STEP), panel(STEP)
    released.set()
    assert (first.stance, second.stance) == ("not_evaluated", "not_evaluated")
    assert "no answer in 0.1 s" in first.reason
    assert "busy" in second.reason
