from collections import Counter
from contextlib import closing

import pytest

from errata.memory import Message, Query
from errata.memory.questions import load_scenarios
from errata.memory.reference import ReferenceMemory
from tests.support.judge_server import LocalServer, Response

OWN_QUESTIONS = """
- user: ines
  asked_at: 2026-02-26T12:00:00Z
  messages:
    - {user: ines, time: 2026-02-24T12:00:00Z, text: I swam yesterday}
  questions:
    - {ask: "When did I swim?", category: dates, difficulty: easy,
       right: [2026-02-23], wrong: ["2026-02-25", 7]}
"""


def figures(done):
    return {row["measure"]: row for row in done.rows}


@pytest.fixture
def own(tmp_path):
    (tmp_path / "own.yml").write_text(OWN_QUESTIONS)
    return ("--questions", tmp_path / "own.yml", "--format", "jsonl")


def test_each_question_takes_its_right_answer_and_refuses_one_that_hedges_with_a_wrong_one():
    asked = [(q, scenario.query(q)) for scenario in load_scenarios() for q in scenario.questions]
    assert list(Counter(question.category for question, _ in asked).values()) == [8] * 6
    for question, query in asked:
        right = ", ".join(str(answer).split("|")[0] for answer in question.right)
        assert question.accepts(right, query)
        assert not question.accepts("", query)
        assert not any(question.accepts(f"{right}; or {wrong}", query) for wrong in question.wrong)


def test_the_reference_memory_is_told_from_a_careless_one(cli):
    good, bad = (cli("eval", "memory", name, "--format", "jsonl") for name in ("reference", "careless"))
    assert (good.status, bad.status) == (1, 1)
    assert [row["measure"] for row in good.rows if row["status"] == "failed"] == ["context"]
    assert figures(good)["overall"]["low"] > figures(bad)["overall"]["high"]
    assert figures(good)["tokens_saved"]["status"] == "met"
    assert [row["status"] for row in bad.rows[:7]] == ["failed"] * 7
    assert figures(bad)["calibration_gap"]["low"] > figures(good)["calibration_gap"]["high"]
    assert figures(bad)["tokens_saved"]["value"] == 0


def test_the_reference_stores_only_what_passes_verification():
    memory, time = ReferenceMemory(), "2026-02-26T12:00:00Z"
    for text in ("I live in Ghent", "I live in Porto"):
        memory.add(Message(user="ines", time=time, text=text))
    assert memory.ask(Query(user="ines", time=time, text="Where do I live?")).answer == "Ghent"
    assert memory.ask(Query(user="bruno", time=time, text="Where do I live?")).answer == "I don't know."


def test_a_users_class_is_run_and_repeats_do_not_narrow_the_interval(cli, own, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "moody.py").write_text(
        "class Memory:\n"
        "    asked = 0\n"
        "    def reset(self): pass\n"
        "    def add(self, message): pass\n"
        "    def ask(self, query):\n"
        "        self.asked += 1\n"
        "        return 'On 23 February.' if self.asked % 2 else 1 / 0\n"
    )
    done = cli("eval", "memory", "moody:Memory", "--runs", 4, *own)
    assert (figures(done)["overall"]["value"], figures(done)["overall"]["n"]) == (0.5, 1)
    assert figures(done)["tokens_saved"]["status"] == "not measured"
    assert "Missed 2 times: When did I swim? → ZeroDivisionError" in done.err


def test_a_proxy_variable_is_not_used_for_this_machine_and_is_named_if_unusable(cli, own, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks://127.0.0.1:1")
    with closing(LocalServer(lambda request: Response({"answer": "last Monday"}))) as server:
        cli("eval", "memory", server.url, *own)
    assert len(server.received) == 3
    assert "ALL_PROXY can't be used" in cli("eval", "memory", "http://memory.invalid", *own).err


def test_a_memory_behind_http_is_driven_by_three_routes(cli, own):
    reply = {"answer": "last Monday", "confidence": 0.9, "memory_mb": 140, "trace": "ignored"}
    with closing(LocalServer(lambda request: Response(reply))) as server:
        done = cli("eval", "memory", server.url, *own)
    assert [request.path for request in server.received] == ["/v1/reset", "/v1/add", "/v1/ask"]
    assert server.received[1].body == {
        "user": "ines",
        "time": "2026-02-24T12:00:00Z",
        "text": "I swam yesterday",
    }
    assert (figures(done)["overall"]["value"], figures(done)["added_memory_mb"]["status"]) == (1, "missed")


@pytest.mark.parametrize(
    ("response", "status", "words"),
    [
        (Response({}, 500), 2, "POST /reset with 500"),
        (None, 2, "Is it running?"),
        (Response({}), 1, "no reply"),
    ],
)
def test_a_broken_server_is_reported(cli, own, response, status, words):
    with closing(LocalServer(lambda request: response)) as server:
        done = cli("eval", "memory", server.url, *own)
    assert (done.status, words in done.err) == (status, True)


@pytest.mark.parametrize(
    ("questions", "arguments", "words"),
    [
        ("[]", (), "no scenarios"),
        ("a: [", (), "not valid YAML"),
        (OWN_QUESTIONS.replace("easy", "trivial"), (), "0.questions.0.difficulty"),
        (OWN_QUESTIONS.replace(", 7]", ', "?"]'), (), "no words"),
        (OWN_QUESTIONS, ("--runs", 0), "--runs"),
        (OWN_QUESTIONS, ("nonsense",), "none of reference"),
        (OWN_QUESTIONS, ("no_such_module:Memory",), "ModuleNotFoundError"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_what_cannot_run_says_why(cli, own, questions, arguments, words):
    own[1].write_text(questions)
    done = cli("eval", "memory", *arguments, *own)
    assert (done.status, words in done.err) == (2, True)
