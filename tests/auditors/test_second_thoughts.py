"""A later answer withdraws the earlier one, and every reader agrees on what then stands."""

import random

import pytest

from errata.analytics.reader import open_snapshot
from errata.analytics.snapshot import publish
from errata.auditors import reviews
from errata.auditors.dossier import whole_dossier
from errata.auditors.learning import learn, library
from errata.auditors.learning.training import corrected_actions
from errata.gate import orders
from errata.ingest.appending import ingest_rows
from errata.operations.pipeline import work
from errata.schemas.errors import BadMessage
from errata.schemas.events.audit import ReviewVote
from errata.schemas.events.findings import standing_correction
from errata.server import duties
from errata.streams.corrections import read_corrections
from tests.support.coding import home_path
from tests.support.workers import wait_until


def route(action_id, output):
    return {
        "action_id": action_id,
        "agent": "desk",
        "action_type": "route",
        "input": "parcel",
        "output": output,
    }


@pytest.fixture(autouse=True)
def tickets(home):
    teams = {"a1": "billing", "a2": "billing", "a3": "shipping"}
    ingest_rows(home, [route(action_id, {"team": team}) for action_id, team in teams.items()])


def answer(home, reviewer="ada", action_id="a1", *, team=None, **said):
    return reviews.resolve(home, action_id, reviewer, expected=team and {"team": team}, **said)


def team_of(home):
    return whole_dossier(home, "a1").output["team"]


def test_wrong_takes_back_a_reviewers_correction_and_names_a_users(cli, home):
    cli("review", "resolve", "a1", "--set", "team=shipping")
    cli("review", "resolve", "a1", "--wrong")
    assert (team_of(home), cli("export", "regression").out) == ("billing", "")
    ingest_rows(home, [{"feedback_on": "a2", "agent": "desk", "expected": {"team": "shipping"}}])
    work(home)
    assert "The correction by a user or a rule stands" in cli("review", "resolve", "a2", "--wrong").err


def test_undoing_the_last_answer_does_not_bring_back_the_one_before(home):
    answer(home, team="shipping")
    answer(home, team="sales")
    reviews.undo(home, "a1", "ada")
    assert team_of(home) == "billing"


def test_another_reviewers_answer_is_replaced_only_knowingly(cli, home):
    answer(home, team="shipping")
    bob = ("review", "resolve", "a1", "--right", "--reviewer", "bob")
    assert 'ada has already decided a1: corrected to {"team":"shipping"}' in cli(*bob).err
    assert team_of(home) == "shipping"
    assert (cli(*bob, "--replace").status, team_of(home)) == (0, "billing")


def test_a_new_comment_and_a_second_reviewers_agreement_are_kept(home):
    for reviewer, comment in (("ada", "first"), ("ada", "second"), ("bob", None)):
        ballot = answer(home, reviewer, correct=False, comment=comment)
    assert (ballot.resolution.reviewers, ballot.resolution.comment) == (["ada", "bob"], "second")
    assert answer(home, correct=False, comment="second").is_repeat
    assert [vote.comment for vote in home.store.events(ReviewVote)] == ["first", "second", None]


def test_a_null_that_was_null_is_no_change(home):
    output = {"name": "Bo", "due": None, "at": {"city": None, "day": 1}}
    ingest_rows(home, [route("n", output) | {"action_type": "extract"}])
    assert reviews.resolve(home, "n", "ada", expected=output).resolution.correct
    edited = output | {"name": "bo", "at": {"city": None, "day": 2}}
    reviews.resolve(home, "n", "ada", expected=edited)
    assert whole_dossier(home, "n").output == edited


def test_a_label_takes_its_known_spelling_and_a_slip_is_queried(cli, home):
    def set_team(team, *flags):
        return cli("review", "resolve", "a1", "--set", f"team={team}", *flags)

    assert "the agent was right" in set_team("Billing").out
    assert '{"team":"shipping"}' in set_team("SHIPPING").out.replace(": ", ":")
    for slip in ("shiping", "shippnig", "billinh"):
        assert "Did you mean" in set_team(slip).err
    assert "returns is a new label" in set_team("returns").err
    with pytest.raises(BadMessage, match="Did you mean returns"):
        answer(home, action_id="a2", team="retruns")
    assert (set_team("shopping", "--as-typed").status, team_of(home)) == (0, "shopping")


def test_the_snapshot_and_the_exports_agree_with_the_dossier(home):
    chance = random.Random(7)
    texts = [route(f"text-{n}", "billing") for n in range(10)]
    writes = [
        home_path(action_id=f"write-{n}", session_id=f"s-{n}", output={"team": "billing"}) for n in range(30)
    ]
    ingest_rows(home, texts + writes)
    work(home)
    for row in texts + writes:
        action_id, is_write = row["action_id"], row in writes
        for step in chance.choices(["right", "wrong", "set", "undo", "rate"], k=chance.randrange(5)):
            if step == "rate" and is_write:
                orders.rate(home, action_id, author="ada", rule="hardcoded_path", right=chance.random() < 0.5)
            elif step == "undo" and whole_dossier(home, action_id).correction:
                reviews.undo(home, action_id, "ada")
            elif step == "set":
                reviews.resolve(home, action_id, "ada", expected={"team": "sales"} if is_write else "sales")
            elif step in ("right", "wrong"):
                reviews.resolve(home, action_id, "ada", correct=step == "right")
    dossiers = {row["action_id"]: whole_dossier(home, row["action_id"]) for row in texts + writes}
    corrected = {action_id for action_id, dossier in dossiers.items() if dossier.is_corrected}
    mistaken = {
        w["action_id"] for w in writes if dossiers[w["action_id"]].was_right("hardcoded_path") is not False
    }
    assert corrected
    assert 0 < len(mistaken) < len(writes)

    publish(home)
    with open_snapshot(home) as snapshot:
        for relation, wanted in (("corrections WHERE corrects", corrected), ("mistakes", mistaken)):
            assert {row["action_id"] for row in snapshot.rows(f"FROM {relation}")} == wanted
        sums = snapshot.rows("SELECT sum(corrected) AS a, sum(with_mistakes) AS b FROM daily_metrics")
        assert sums == [{"a": len(corrected), "b": len(mistaken)}]
        outputs = {row["action_id"]: row["output"] for row in snapshot.rows("FROM current_actions")}
    assert all(outputs[action_id] == dossier.output for action_id, dossier in dossiers.items())
    exported = corrected_actions(home.store, agent=None, with_auditor=True)
    assert {case.action.action_id for case in exported} == corrected


@pytest.mark.parametrize("learns_in_between", [True, False])
def test_answers_that_were_taken_back_teach_nothing(cli, home, learns_in_between):
    def taught():
        return [row["text"] for row in cli("lessons", "--format", "jsonl").rows if row["status"] == "active"]

    for action_id in ("a1", "a2"):
        answer(home, action_id=action_id, team="returns")
    if learns_in_between:
        assert "`billing` have been corrected to `returns`" in taught()[0]
    answer(home, correct=True)
    answer(home, action_id="a2", team="sales")
    assert taught() == []
    answer(home, team="sales")
    assert ["`sales`" in text for text in taught()] == [True]


def user_says(home, action_id="a1", **said):
    ingest_rows(home, [{"feedback_on": action_id, "agent": "desk"} | said])
    work(home)


def evidence(home):
    learn(home)
    lessons = [x for x in library.read_book(home).lessons.values() if x.rule != "untested_change"]
    return [(sorted(x.evidence), x.overturned, x.status) for x in lessons]


def test_a_reviewers_right_holds_against_feedback_that_comes_later(cli, home):
    answer(home, correct=True)
    user_says(home, expected={"team": "shipping"})
    assert (team_of(home), cli("export", "regression").out) == ("billing", "")
    assert standing_correction(read_corrections(home, None, "desk").corrections).output == {}
    answer(home, correct=False)
    work(home)
    assert team_of(home) == "shipping"


def test_a_server_upholds_it_too(home, monkeypatch):
    monkeypatch.setattr(duties, "LEARN_INTERVAL_S", 0.05)
    answer(home, correct=True)
    with duties.running(home, {name: duties.home_duties(None)[name] for name in ("worker", "learner")}):
        ingest_rows(home, [{"feedback_on": "a1", "agent": "desk", "expected": {"team": "sales"}}])
        wait_until(lambda: len(read_corrections(home, None, "desk").corrections) == 2, "it is restored", 30)
    assert team_of(home) == "billing"


def test_a_user_can_take_their_correction_back_and_give_another(home):
    teams = []
    for said in ({"expected": {"team": "shipping"}}, {"correct": True}, {"expected": {"team": "sales"}}):
        user_says(home, **said)
        teams.append(team_of(home))
    assert teams == ["shipping", "billing", "sales"]


def test_feedback_whose_correction_was_undone_is_no_label(cli, home):
    user_says(home, expected={"team": "shipping"})
    reviews.undo(home, "a1", "ada")
    publish(home)
    with open_snapshot(home) as snapshot:
        assert snapshot.rows("FROM labels") == []


def test_an_answer_that_is_undone_does_not_count_against_the_others(home):
    ingest_rows(home, [route("a4", {"team": "billing"})])
    for action_id in ("a1", "a2", "a4"):
        answer(home, action_id=action_id, team="returns")
    learn(home)
    reviews.undo(home, "a4", "ada")
    assert evidence(home) == [(["a1", "a2"], [], "active")]


def test_a_flag_that_comes_after_right_teaches_nothing(home):
    ingest_rows(home, [home_path(action_id=f"w-{n}", session_id=f"s-{n}") for n in range(3)])
    for n in range(3):
        answer(home, action_id=f"w-{n}", correct=True)
    learn(home)
    work(home)
    assert evidence(home) == []


def test_a_disputed_call_teaches_nothing_once_its_correction_is_undone(home):
    call = {"agent": "desk", "action_type": "tool_call", "input": {"tool": "refund", "arguments": {"sum": 9}}}
    ingest_rows(home, [call | {"action_id": name} for name in ("c1", "c2")])
    for name in ("c1", "c2"):
        user_says(home, name, expected={"arguments": {"sum": 2}})
    assert evidence(home) == [(["c1", "c2"], [], "active")]
    reviews.undo(home, "c2", "ada")
    assert evidence(home) == [(["c1"], ["c2"], "forming")]
