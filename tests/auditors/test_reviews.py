"""The human queue."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from errata.auditors import reviews
from errata.operations.pruning import prune
from errata.schemas.errors import BadMessage, UnknownAction
from errata.schemas.events.audit import AuditRun, Review
from errata.schemas.events.findings import Correction
from tests.support.audit_world import Scripted


def audited(make_world, **settings):
    world = make_world(reviews=settings)
    world.add_day(sure=20)
    world.audit()
    return world, world.queue()[0].action_id


def test_the_budget_goes_to_hard_cases_and_spot_checks_and_the_rest_stays_visible(make_world):
    world, _ = audited(make_world)
    queue, left = world.queue(), reviews.unresolved(world.home)
    assert [review.reason for review in queue] == ["low_confidence"] * 6 + ["spot_check"] * 2
    assert [review.chance for review in queue] == [None] * 6 + [2 / 34] * 2
    called_for = {id_ for id_ in world.truth if not id_.startswith("sure")}
    assert {case.action_id for case in left} == called_for - {review.action_id for review in queue}
    assert world.events(AuditRun)[0].unresolved == len(left)
    world.answer(left[0].action_id)
    assert reviews.unresolved(world.home) == left[1:]


def test_the_budget_counts_by_the_actions_day_and_an_action_is_queued_once(make_world):
    world, _ = audited(make_world)
    for review in world.queue():
        world.answer(review.action_id)
    world.add(world.ticket("late", "my bill", "login", 0.1))
    world.add_day(1)
    world.audit()
    assert [review.day.day for review in world.events(Review)] == [5] * 8 + [6] * 8
    assert "late" in [case.action_id for case in reviews.unresolved(world.home)]


def test_a_suspected_hallucination_comes_first_and_may_need_more_reviewers(make_world):
    world = make_world(reviews={"high_priority_quorum": 2})
    world.add_day()
    output = {"content": "Met Bo", "summary": "Met Bo", "entities": [], "resolved_date": "2026-01-02"}
    note = {
        "action_type": "memory_write",
        "input": {"text": "I met Bo recently", "user": "ada"},
        "output": output,
    }
    world.add(note | {"action_id": "note"})
    world.audit()
    first = world.queue()[0]
    assert (first.action_id, first.reason, first.priority, first.quorum) == (
        "note",
        "date_fabrication",
        "high",
        2,
    )


def test_a_complaint_without_the_right_value_and_an_unsure_judge_call_for_a_person(world):
    world.add_day(sure=10, wrong=0, unsure=0)
    world.add({"feedback_on": "sure-0-1", "agent": "desk", "correct": False})
    honest = world.judge()
    world.audit(Scripted(lambda case: {"stance": "unsure"} if case.id == "sure-0-2" else honest.reply(case)))
    hard = [(review.action_id, review.reason) for review in world.queue() if not review.spot_check]
    assert hard == [("sure-0-1", "user_disagreement"), ("sure-0-2", "unsure")]


def test_agreement_is_no_correction_and_a_later_decision_replaces_an_earlier(make_world):
    world, _ = audited(make_world)
    assert world.answer("sure-0-0").resolution.correct
    assert world.events(Correction) == []
    correction = reviews.resolve(world.home, "sure-0-0", "ada", expected={"queue": "sales"}).correction
    assert (correction.corrected_by, correction.confidence, world.label("sure-0-0")) == (
        "human",
        0.8,
        "sales",
    )
    world.answer("sure-0-0")
    assert world.label("sure-0-0") == world.truth["sure-0-0"]
    assert world.answer("sure-0-0").is_repeat


def test_no_two_reviewers_are_handed_the_same_case(make_world):
    world, _ = audited(make_world)
    with ThreadPoolExecutor(5) as pool:
        claims = list(pool.map(lambda n: reviews.claim(world.home, f"reviewer-{n}"), range(10)))
    assert sorted(claim.review.action_id for claim in claims if claim) == sorted(
        r.action_id for r in world.queue()
    )


def test_a_claim_holds_until_it_lapses_or_is_released(make_world):
    world, first = audited(make_world)
    assert [reviews.claim(world.home, "bo").review.action_id for _ in range(2)] == [first, first]
    for attempt in (lambda: world.answer(first), lambda: reviews.claim(world.home, "ada", first)):
        with pytest.raises(reviews.Taken, match="bo has claimed"):
            attempt()
    reviews.release(world.home, "bo", first)
    assert reviews.claim(world.home, "cy").review.action_id == first
    world.clock.advance(minutes=31)
    assert world.answer(first).resolution
    with pytest.raises(BadMessage, match="no open review"):
        reviews.claim(world.home, "ada", first)


def test_a_quorum_needs_different_reviewers_and_a_majority(make_world):
    world, first = audited(make_world, quorum=2)

    def vote(reviewer, queue):
        return reviews.resolve(world.home, first, reviewer, expected={"queue": queue})

    assert [vote("ada", "x").votes, vote("ada", "x").votes, vote("bo", "y").votes] == [1, 1, 2]
    assert world.events(Correction) == []
    assert reviews.claim(world.home, "ada").review.action_id != first
    assert vote("cy", "y").resolution.reviewers == ["bo", "cy"]
    assert world.label(first) == "y"
    assert vote("ada", "x").resolution is None  # one dissenter can't turn a quorum's decision
    assert world.label(first) == "y"


def test_a_veto_keeps_the_agents_answer(make_world):
    world, first = audited(make_world, quorum=3, veto=True)
    for reviewer in ("ada", "bo"):
        reviews.resolve(world.home, first, reviewer, expected={"queue": "x"})
    assert reviews.resolve(world.home, first, "cy", veto=True).resolution.vetoed
    assert world.events(Correction) == []


def test_an_undone_correction_is_not_made_again(world):
    world.add_day()
    world.audit(world.judge())
    correction = world.dossier("wrong-0-0").correction
    assert reviews.undo(world.home, correction.id, "ada").undoes == correction.id
    world.audit(world.judge(), day=world.events(AuditRun)[0].day)
    assert world.mistakes() == ["wrong-0-0"]
    with pytest.raises(BadMessage, match="no standing correction"):
        reviews.undo(world.home, correction.id, "ada")


def test_a_review_can_be_answered_after_a_prune(make_world):
    world, first = audited(make_world)
    world.clock.advance(days=45)
    prune(world.home)
    assert world.answer(first).resolution
    assert len(world.queue()) == 7


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({}, "Give the right values"),
        ({"expected": "billing"}, "must be an object"),
        ({"expected": {"team": "billing"}}, "no field team. It has: queue, confidence"),
        ({"expected": {"queue": "sales"}}, "not among the choices"),
        ({"expected": {"queue": "billing"}, "correct": True}, "contradicts"),
        ({"expected": {"queue": "x" * 100_001}}, "longer than"),
        ({"veto": True}, "Vetoes are off"),
    ],
)
def test_an_answer_that_makes_no_sense_is_refused(make_world, answer, message):
    world = make_world(agents={"desk": {"classifications": {"route": {"choices": ["billing", "login"]}}}})
    world.add(world.ticket("a", "my bill", "login", 0.4))
    with pytest.raises(BadMessage, match=message):
        reviews.resolve(world.home, "a", "ada", **answer)
    with pytest.raises(UnknownAction):
        reviews.resolve(world.home, "b", "ada", correct=True)


@pytest.mark.parametrize(
    ("expected", "output"),
    [
        ({"queue": "login", "team": "b"}, {"queue": "login", "team": "b"}),
        ({"team": "b"}, {"queue": "billing", "team": "b"}),
        ({"team": None}, {"queue": "billing"}),
    ],
)
def test_a_reviewers_fields_hold_over_a_users_and_the_users_others_stay(world, expected, output):
    world.add({"action_id": "a", "input": "my bill", "output": {"queue": "login", "team": "a"}})
    world.add({"feedback_on": "a", "agent": "desk", "expected": {"queue": "billing"}})
    reviews.resolve(world.home, "a", "ada", expected={"team": "first thought"})
    reviews.resolve(world.home, "a", "ada", expected=expected)
    assert world.dossier("a").output == output


def test_a_credential_that_a_reviewer_pastes_is_not_stored(world):
    token = "ghp_" + "x7Kq9mP2vL4n" * 3
    world.add(world.ticket("a", "my bill", "login", 0.4))
    ballot = reviews.resolve(world.home, "a", "ada", expected={"queue": f"x {token}"}, comment=f"See {token}")
    withdrawal = reviews.undo(world.home, "a", "ada", f"No, {token}")
    assert token not in f"{ballot} {withdrawal}"
