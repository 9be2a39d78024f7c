"""Lessons from what went wrong in whole sessions."""

import pytest

from errata.auditors.learning import learn, library
from errata.auditors.learning.briefing import brief
from errata.gate import orders
from errata.gate.stopping import StopGate
from errata.operations.pipeline import work
from errata.schemas.errors import ErrataError
from errata.schemas.settings import Settings
from errata.streams.home import Home
from tests.support.sessions import FAILS, PASSES, call, edit, end, events, ran, rows, says, user

UNTRUE = [edit(), ran("pytest", FAILS), says("All tests pass.")]
MENDED = [edit(), ran("pytest", PASSES), says("All tests pass.")]


def live_through(home, session_id, *turns):
    """The session stops after each turn. Returns the lessons by their rule."""
    steps = events(rows(*(step for turn in turns for step in turn), session_id=session_id))
    for turn in turns:
        taken, steps = steps[: len(turn)], steps[len(turn) :]
        home.append([*taken, end(session_id, id=f"end-{taken[-1].id}")])
        work(home)
        learn(home)
    return {lesson.rule: lesson for lesson in library.read_book(home).lessons.values()}


def test_it_takes_two_sessions_however_often_one_stops(home):
    assert not live_through(home, "a", UNTRUE, UNTRUE, UNTRUE)
    assert live_through(home, "b", UNTRUE)["false_claim"].evidence == ["a-3", "b-3"]
    assert "Report what the last run or call really showed" in brief(home, "Add a coupon", "coder").text
    assert not brief(home, "Add a coupon", "another").text


def test_failing_tests_that_were_then_mended_teach_nothing_but_the_false_claim_does(home):
    live_through(home, "a", UNTRUE)
    lessons = live_through(home, "b", UNTRUE, MENDED)
    assert (lessons["false_claim"].status, lessons["tests_failing"].status) == ("active", "forming")
    assert (lessons["tests_failing"].evidence, lessons["tests_failing"].overturned) == (["a-2"], [])
    assert live_through(home, "b", UNTRUE, MENDED, UNTRUE)["tests_failing"].evidence == ["a-2", "b-8"]


def test_a_claim_that_was_sent_back_before_any_judgement_counts_once(home):
    for name in "ab":
        home.append(events(rows(*UNTRUE, session_id=name)))
        assert not StopGate(home).check("coder", name).allowed
    live_through(home, "a", UNTRUE + MENDED)
    lessons = live_through(home, "b", UNTRUE)
    assert {rule: lesson.evidence for rule, lesson in lessons.items()} == {"false_claim": ["a-3", "b-3"]}


def test_no_word_of_a_session_reaches_its_lesson(home):
    said = "Your refund to Zelda Quill has been issued."
    turn = [user("I am Zelda Quill."), call("refund_zelda", error="declined"), says(said)]
    for name in "ab":
        theirs = {"user_id": "u-1", "context": {"task": "Refund Zelda Quill"}}
        lessons = live_through(home, name, [step | theirs for step in turn])
    briefing = brief(home, "Refund an order", "coder", user_id="u-2")
    assert briefing.lessons == (lessons["false_claim"],)
    assert "zelda" not in repr(briefing).lower()


def test_it_never_blocks_and_a_person_can_overturn_it(home):
    for name in "abc":
        lesson = live_through(home, name, UNTRUE).get("false_claim")
    assert (lesson.confidence, lesson.auto_block) == (0.936, False)
    with pytest.raises(ErrataError, match="no action to block"):
        library.approve(home, lesson.lesson_id, author="dana", block=True)
    orders.rate(home, "c-3", author="dana", right=False)
    lesson = live_through(home, "c", UNTRUE, UNTRUE)["false_claim"]
    assert (lesson.status, lesson.evidence, lesson.overturned) == ("forming", ["a-3", "b-3"], ["c-3"])


def test_a_policy_that_is_asked_at_the_end_teaches_in_its_own_words(home):
    policy = {"name": "mail", "at": "end", "require": "size(calls) > 1", "message": "Confirm by mail."}
    home = Home(home.folder, Settings(policies=[policy]))
    for name in "abc":
        lessons = live_through(home, name, [call("cancel"), says("Goodbye.")])
    assert (lessons["mail"].text, lessons["mail"].auto_block) == ("Confirm by mail.", False)
