import json

import pytest

from errata.auditors import reviews
from errata.auditors.dossier import whole_dossier
from errata.schemas.events.audit import Precedent, Review
from tests.support.builders import NOON
from tests.support.coding import home_path, row, shell


def output_of(console, action_id):
    return whole_dossier(console.home, action_id).output


def test_a_case_shows_the_proposals_and_the_similar_cases(console):
    settled = {"agent": "desk", "action_type": "route"}
    console.add(settled | {"action_id": "old", "input": "I lost my card", "output": {"queue": "cards"}})
    pruned = Precedent(id="p", time=NOON, action_id="gone", text="Card stolen", label="fraud", **settled)
    console.home.append([pruned])
    console.queue("t-1", evidence=["old", "gone", "unknown"])
    page = console.text("/review")
    for shown in ("My card is gone", "1cardsmemory", "2loans", "I lost my cardcards", "Card stolenfraud"):
        assert shown in page


def test_a_spot_check_hides_what_the_judges_think(console):
    console.queue("t-1", spot_check=True, reason="spot_check")
    page = console.text("/review")
    assert "billing" in page
    assert "cards" not in page
    assert "memory" not in page


def test_answering_claims_the_next_case_so_that_two_reviewers_part_ways(guarded):
    for number in (1, 2, 3):
        guarded.queue(f"t-{number}", f"Ticket {number}")
    guarded.sign_in("ada")
    assert "Ticket 2" in guarded.post("/review", {"answer": "right"}, id="t-1").text
    guarded.sign_in("bo")
    assert "Ticket 3" in guarded.text("/review")
    assert "ada is working on this one" in guarded.text("/review", id="t-2")
    assert guarded.post("/review", {"answer": "wrong"}, id="t-2").status_code == 409


def test_a_vote_waits_for_its_quorum(guarded):
    guarded.queue("t-1", quorum=2)
    vote = {"answer": "label", "label": "cards"}
    guarded.sign_in("ada")
    page = guarded.words(guarded.post("/review", vote, id="t-1"))
    assert "Your vote is in" in page
    assert "Nothing is left for you" in page
    guarded.sign_in("bo")
    guarded.post("/review", vote, id="t-1")
    assert "Decided by ada, bo" in guarded.text("/action", id="t-1")


def test_any_output_can_be_edited_and_the_correction_undone(console):
    original = {"city": "Bern", "guess": True, "at": {"day": 1, "hour": 9}}
    console.add({"action_id": "a/../1", "agent": "notes", "action_type": "extract", "output": original})
    edit = {"answer": "output", "output": '{"city": "Basel", "at": {"day": 1}}'}
    assert "What it says now" in console.post("/review", edit, id="a/../1").text
    assert output_of(console, "a/../1") == {"city": "Basel", "at": {"day": 1}}
    assert "undid a correction" in console.post("/action/undo", id="a/../1").text
    assert output_of(console, "a/../1") == original


def test_a_step_is_shown_after_those_before_it(console):
    console.add(shell("ls docs"), shell("make", action_id="step"), shell("echo later"))
    page = console.text("/review", id="step")
    assert "Just before it ls docs" in page
    assert "echo later" not in page


def test_a_review_can_be_answered_after_its_action_is_pruned(console):
    fields = {"agent": "notes", "action_type": "extract", "reason": "unsure", "priority": "low", "value": 0.1}
    said = {"output": {"city": "Bern"}, "proposed": {"city": "Basel"}}
    console.home.append([Review(id="r", time=NOON, day=NOON.date(), action_id="gone", **fields, **said)])
    assert "1city: Bern → Basel" in console.text("/review")
    page = console.post("/review", {"patch": '{"city": "Basel"}'}, id="gone").text
    assert "Corrected: city: Bern → Basel" in page
    assert not reviews.open_reviews(console.home)


@pytest.mark.parametrize(
    ("form", "why"),
    [
        ({}, "Pick an answer"),
        ({"answer": "output", "output": "{"}, "not JSON"),
        ({"answer": "veto"}, "Vetoes"),
    ],
)
def test_a_bad_answer_is_explained_and_decides_nothing(console, form, why):
    console.queue("t-1")
    assert why in console.post("/review", form, id="t-1").text
    assert len(reviews.open_reviews(console.home)) == 1


def test_a_correction_is_told_by_the_fields_that_it_changes(console):
    memory = {"content": "Mara might move to Paris", "date": "2026-03-01", "confidence": 0.9, "note": "guess"}
    memory["source"] = "word " * 40 + "May"
    console.add(row("memory_write", "remember", action_id="m", output=memory))
    edited = memory | {"date": "2026-04-01", "confidence": 0.5, "source": "word " * 40 + "June"}
    del edited["note"]
    page = console.words(console.post("/review", {"answer": "output", "output": json.dumps(edited)}, id="m"))
    assert "Corrected: date: 2026-03-01 → 2026-04-01; removed note;" in page
    changes = (
        "date 2026-03-01 → 2026-04-01; removed note; "
        "source …word word word word May → …word word word word June; confidence 0.9 → 0.5"
    )
    assert changes in page.partition("Corrected by")[2]
    assert changes in console.text("/session", id="s-1")


def test_a_restored_answer_is_not_corrected_and_a_cleared_finding_is_struck(console):
    console.add(home_path(action_id="w", output={"ok": True}))
    console.post("/review", {"patch": '{"ok": false}'}, id="w")
    page = console.post("/review", {"answer": "right"}, id="w").text
    assert "restored the agent’s answer" in page
    assert '"tag struck">hardcoded_path' in page
    assert ">corrected<" not in page
    assert "What it says now" not in page
    console.publish()
    for show in ("corrected", "mistakes"):
        assert "0 actions" in console.text("/actions", show=show)
