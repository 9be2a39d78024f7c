"""`errata audit`, `errata review` and `errata eval judge`."""

from pathlib import Path

import pytest

from tests.support.builders import action
from tests.support.judge_server import Response


@pytest.fixture(autouse=True)
def _no_memory(tmp_path):
    (tmp_path / "errata.yml").write_text("audit: {memory: {enabled: false}}\n")


def queue(cli, *options):
    return cli("review", "list", *options, "--format", "jsonl").rows


def test_audit_says_what_it_did_and_then_has_nothing_to_do(cli, world):
    world.add_day(sure=10)
    assert "8 queued for review" in cli("audit").out
    assert cli("audit").out == "Nothing new to audit.\n"
    assert cli("audit", "--day", "yesterday").status == 2
    assert "low_confidence" in cli("review", "list").out
    assert {row["reason"] for row in queue(cli, "--unresolved")} == {"low_confidence"}


def test_a_failing_server_is_named_and_its_cases_are_asked_again(cli, world, model_server, monkeypatch):
    monkeypatch.setenv("ERRATA_JUDGE", model_server.url)
    world.add_day(sure=8, wrong=0, unsure=0)
    model_server.answer = lambda request: Response({"error": "no such thing"}, 400)
    failed = cli("audit")
    assert "not evaluated by" in failed.err
    assert "8 waiting" in failed.out
    model_server.answer = lambda request: {"A": 0.9, "B": 0.1}
    assert "8 verdicts" in cli("audit").out


def test_resolve_claim_and_undo(cli, world):
    world.add_day(sure=5, wrong=3, unsure=0)
    world.audit(world.judge())
    first, second, third = (row["action_id"] for row in queue(cli)[:3])
    assert cli("review", "resolve", first, "--accept").status == 0
    assert world.label(first) == world.truth[first]
    assert cli("review", "undo", first).status == 0
    assert first in world.mistakes()
    assert cli("review", "claim", "--reviewer", "bo", "--format", "jsonl").rows[0]["action_id"] == second
    assert "bo has claimed" in cli("review", "resolve", second, "--right").err
    assert "the agent was wrong" in cli("review", "resolve", second, "--wrong", "--reviewer", "bo").out
    cli("review", "resolve", third, "--set", "queue=404", "--set", "confidence=1")
    assert world.dossier(third).output == {"queue": "404", "confidence": 1}
    assert "FIELD=VALUE" in cli("review", "resolve", third, "--set", "billing").err
    assert "no open proposal" in cli("review", "resolve", third, "--accept").err


def test_import_takes_the_good_lines_and_names_the_bad(cli, world, jsonl):
    world.add_day(sure=5, wrong=1, unsure=0)
    path = jsonl(
        [
            {"action_id": "wrong-0-0", "expected": {"queue": world.truth["wrong-0-0"]}},
            {"action_id": "nobody", "correct": True},
            {"action_id": "sure-0-0", "correct": "perhaps"},
            {"action_id": "sure-0-1", "correct": True, "reviewer": "bo"},
            7,
        ]
    )
    outcome = cli("review", "import", path)
    assert (outcome.status, outcome.out) == (1, "Read 5 answers: 1 confirmed, 1 corrected, 3 rejected.\n")
    assert f"{path}:2: There is no action nobody" in outcome.err
    assert world.mistakes() == []
    before = world.home.store.last_seq()
    assert "2 already known" in cli("review", "import", path).out
    assert world.home.store.last_seq() == before


def test_import_on_kafka_finds_actions_that_the_mirror_lacks(cli, kafka_home, jsonl):
    kafka_home.log.append([action(action_id=name, output={"queue": "billing"}) for name in "ab"])
    path = jsonl([{"action_id": name, "expected": {"queue": "cards"}} for name in "aba"])
    assert cli("review", "import", path).out == "Read 3 answers: 1 already known, 2 corrected.\n"


def test_on_kafka_votes_keep_their_order(cli, kafka_home, jsonl):
    names = [f"a-{n}" for n in range(16)]
    kafka_home.log.append([action(action_id=name, output={"queue": "billing"}) for name in names])
    path = jsonl([{"action_id": name, "expected": {"queue": "cards"}} for name in names])
    assert cli("review", "import", path).out == "Read 16 answers: 16 corrected.\n"
    assert cli("review", "import", path).out == "Read 16 answers: 16 already known.\n"


def test_eval_scores_a_judge_without_showing_it_the_labels(cli, jsonl, model_server, monkeypatch):
    monkeypatch.setenv("ERRATA_JUDGE", model_server.url)
    model_server.answer = lambda request: {"A": 0.99, "B": 0.01}
    pairs = [("ham", "ham")] * 4 + [("spam", "ham")] + [("spam", "spam")] * 2 + [("ham", "secret_label")]
    rows = [
        {"agent": "mail", "action_type": "classify", "input": f"mail {n}", "output": {"label": given}}
        | {"expected": {"label": right}}
        for n, (given, right) in enumerate(pairs)
    ]
    agent, judge, audit = cli("eval", "judge", jsonl(rows), "--format", "jsonl").rows
    assert (agent["accuracy"], audit["accuracy"], audit["harms"]) == (0.75, 0.75, 0)
    assert (judge["accuracy"], judge["fixes"], judge["harms"]) == (0.625, 1, 2)
    assert "secret_label" not in str(model_server.requests)
    assert not Path("home").exists()


def test_eval_takes_labels_from_a_file_of_their_own(cli, jsonl, model_server, monkeypatch):
    monkeypatch.setenv("ERRATA_JUDGE", model_server.url)
    actions = jsonl([{"action_id": id_, "agent": "coder", "action_type": "shell"} for id_ in "ab"])
    assert "No action has a label" in cli("eval", "judge", actions).err
    labels = jsonl([{"action_id": id_, "correct": id_ == "a"} for id_ in "abc"], "labels.jsonl")
    outcome = cli("eval", "judge", actions, labels, "--format", "jsonl")
    assert [row["accuracy"] for row in outcome.rows] == [0.5] * 3
    assert "1 labels name no action" in outcome.err


@pytest.mark.parametrize(
    ("output", "assignment", "right"),
    [
        ({"date": "2026-01-02", "who": "Bo"}, "date=null", {"who": "Bo"}),
        ({"cost": {"sum": 1, "tax": 2}}, "cost.sum=NaN", {"cost": {"sum": "NaN", "tax": 2}}),
        ("x = 1", "x = 2", "x = 2"),
        (3, "4", 4),
    ],
)
def test_set_gives_a_value_of_the_kind_that_was_there(cli, world, output, assignment, right):
    world.add({"action_id": "a", "output": output})
    assert cli("review", "resolve", "a", "--set", assignment).status == 0
    assert world.dossier("a").output == right
