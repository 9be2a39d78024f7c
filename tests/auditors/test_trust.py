"""A judge changes an answer only where its record supports it."""

import pytest

from errata.auditors import reviews
from errata.auditors.voting import auditor_wins, correction_confidence
from errata.schemas.events.audit import JudgeRecord, Verdict
from errata.schemas.settings.audit import VoteWeights
from tests.support.audit_world import Scripted

BARE = {"enabled": False}


def says(label, confidence=0.99, name="scripted"):
    return Scripted(lambda case: {"stance": "label", "label": label, "confidence": confidence}, name)


def record(world):
    return world.home.store.latest(JudgeRecord)[0]


@pytest.mark.parametrize(
    ("agent", "auditor", "wins"),
    [(0.72, 0.88, True), (0.8, 0.6, False), (0.8, 0.61, True), (0.4, 0.3, False)],
)
def test_the_vote_weighs_each_side_and_a_tie_keeps_the_original(agent, auditor, wins):
    assert auditor_wins(agent, auditor, VoteWeights()) is wins


@pytest.mark.parametrize(
    ("rise", "evidence", "by_person", "confidence"),
    [
        (0.2, 3, False, 0.6),
        (0.21, 3, False, 0.7),
        (0.3, 4, False, 0.8),
        (0, 0, True, 0.8),
        (0.5, 9, True, 0.95),
    ],
)
def test_correction_confidence(rise, evidence, by_person, confidence):
    assert correction_confidence(rise, evidence, by_person=by_person) == confidence


def test_a_good_judge_corrects_on_the_first_night(world):
    world.add_day()
    summary = world.audit(world.judge())
    assert world.mistakes() == []
    assert summary.corrections == 10
    assert "matched 60 of 60 checked answers" in world.automatic()[0].reason
    assert (record(world).has_say, record(world).checked, record(world).right) == (True, 60, 60)


def test_a_judge_that_states_no_confidence_can_earn_a_say(world):
    world.add_day(sure=100)
    world.audit(world.judge(confidence=None))
    assert world.mistakes() == []


@pytest.mark.parametrize("accuracy", [0.25, 0.5])
def test_a_bad_judge_changes_nothing_however_confident(world, accuracy):
    world.add_day()
    world.audit(world.judge(accuracy))
    assert world.automatic() == []
    assert not record(world).has_say


def test_with_no_record_a_judge_only_proposes(world):
    world.add_day(sure=5, wrong=3, unsure=0)
    world.audit(world.judge())
    assert world.automatic() == []
    proposals = {review.action_id: review.proposed for review in world.queue() if review.reason == "conflict"}
    assert proposals == {action_id: {"queue": world.truth[action_id]} for action_id in world.mistakes()}


def test_a_judge_that_gets_worse_loses_its_say_that_same_night(world):
    world.add_day(0, sure=300)
    world.audit(world.judge())
    earlier = world.automatic()
    world.clock.advance(days=1)
    world.add_day(1)
    world.audit(world.judge(0.3))
    assert len(earlier) == 10
    assert world.automatic() == earlier
    assert not record(world).has_say


def test_trust_is_earned_by_name_and_by_task(world):
    world.add_day()
    world.audit(world.judge())
    world.add(world.ticket("new-model", "my invoice", "login", 0.3, truth="billing", day=1))
    world.audit(world.judge(name="another"))
    elsewhere = [
        world.ticket(f"other-{n}", "my invoice", n, 0.3, truth="billing") for n in ("login", "billing")
    ]
    world.add(*(row | {"agent": "other", "action_type": "classify"} for row in elsewhere))
    world.audit(world.judge())
    assert world.mistakes() == ["new-model", "other-login"]


def test_people_who_undo_its_corrections_take_away_its_say(world):
    world.add_day()
    world.audit(world.judge())
    for number in range(3):
        reviews.undo(world.home, f"wrong-0-{number}", "ada")
    world.add_day(1)
    world.audit(world.judge())
    assert len(world.automatic()) == 10
    assert "people overturned 3" in record(world).reason


def test_stored_confidence_is_calibrated_once_there_is_a_record(world):
    judge = world.judge(0.7)
    for day in (0, 1):
        world.add_day(day)
        world.audit(judge)
    first, second = (world.dossier(f"sure-{day}-0").last(Verdict) for day in (0, 1))
    assert (first.confidence, second.stated_confidence) == (0.99, 0.99)
    assert 0.3 < second.confidence < 0.7


@pytest.mark.parametrize(("confidence", "label"), [(0.88, "groceries"), (0.54, "dining")])
def test_the_bare_vote_needs_no_record(make_world, confidence, label):
    world = make_world(
        trust=BARE, agents={"desk": {"classifications": {"route": {"choices": ["dining", "groceries"]}}}}
    )
    world.add(world.ticket("a", "a corner shop", "dining", 0.72))
    world.audit(says("groceries", confidence))
    assert world.label("a") == label


def test_an_agent_that_reports_no_confidence_votes_with_its_measured_accuracy(make_world):
    world = make_world(trust=BARE, reviews={"daily_budget": 30, "spot_check_share": 1})
    world.add(*(world.ticket(f"t{n}", f"text {n}", "ab"[n % 2], None, truth="ba"[n % 2]) for n in range(30)))
    judge = Scripted(lambda case: {"stance": "label", "label": world.truth[case.id], "confidence": 0.5})
    world.audit(judge)
    assert world.automatic() == []  # 0.5 × 0.8 loses to the assumed 0.8 × 0.6
    for review in world.queue():
        world.answer(review.action_id)
    world.add(world.ticket("later", "more text", "a", None, truth="b", day=1))
    judge.name = "untried"
    world.audit(judge)
    assert world.label("later") == "b"


def test_a_later_tier_withdraws_a_wrong_correction(make_world):
    world = make_world(trust=BARE)
    world.add_day(sure=8, wrong=0, unsure=1)
    world.audit(world.judge(0))
    assert world.mistakes()
    world.audit(world.judge(0), world.judge(name="large"))
    assert world.mistakes() == []
    assert world.dossier("unsure-0-0").correction is None


def test_past_the_limit_only_a_person_changes_an_action(make_world):
    world = make_world(trust=BARE, max_corrections=1)
    world.add_day(sure=8, wrong=0, unsure=1)
    world.audit(world.judge(0))
    world.audit(world.judge(0), world.judge(name="large"))
    assert "unsure-0-0" in world.mistakes()
    world.answer("unsure-0-0")
    assert "unsure-0-0" not in world.mistakes()


def test_no_judge_overrules_a_reviewer_or_a_user(world):
    world.add_day()
    reviews.resolve(world.home, "wrong-0-0", "ada", correct=True)
    world.add({"feedback_on": "wrong-0-1", "agent": "desk", "correct": False, "expected": {"queue": "sales"}})
    world.audit(world.judge())
    assert world.mistakes() == ["wrong-0-0", "wrong-0-1"]
    assert world.label("wrong-0-1") == "sales"


def test_an_answer_is_rewritten_only_after_people_have_vouched_for_the_judge(world):
    def answers(names, day):
        stamp = f"2026-01-0{5 + day}T12:00:00Z"
        return [
            {"action_id": n, "action_type": "answer", "timestamp": stamp, "output": {"text": "no"}}
            for n in names
        ]

    judge = Scripted(lambda case: {"stance": "wrong", "confidence": 0.95, "corrected_text": "yes"})
    world.add(*answers([f"a{n}" for n in range(40)], 0))
    world.audit(judge)
    assert world.automatic() == []
    assert (world.queue()[0].priority, world.queue()[0].proposed) == ("high", {"text": "yes"})
    for number in range(40):
        reviews.resolve(world.home, f"a{number}", "ada", expected={"text": "yes"})
    world.add(*answers(["later"], 1))
    world.audit(judge)
    assert world.dossier("later").output == {"text": "yes"}
    world.audit(judge, day=world.clock().date())
    assert len(world.automatic()) == 1


@pytest.mark.parametrize("feedback", [{"expected": {"queue": "sales"}}, {"correct": True}])
def test_a_correction_gives_way_to_a_users_later_word(world, feedback):
    world.add_day()
    world.audit(world.judge())
    world.add({"feedback_on": "wrong-0-0", "agent": "desk"} | feedback)
    world.audit(world.judge())
    assert (
        world.label("wrong-0-0")
        == feedback.get("expected", world.dossier("wrong-0-0").action.output)["queue"]
    )
