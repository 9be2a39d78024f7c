"""What a person decides in the console takes effect, under their name."""

import json
import re

from errata.auditors.learning import learn, library
from errata.gate import Gate
from errata.ingest import dead_letters
from errata.schemas.events.delivery import DeadLetterClosed
from errata.schemas.events.gate import Halt, Rating, Resume
from tests.support.coding import home_path, secret, shell


def is_allowed(console, row):
    gate = Gate(console.home)
    try:
        return gate.check(row).allowed
    finally:
        gate.close()


def test_halt_and_resume(guarded):
    guarded.sign_in("ada")
    assert guarded.post("/gate/halt").status_code == 422
    guarded.add(shell("ls"))
    page = guarded.words(guarded.post("/gate/halt", {"agent": "coder", "reason": "It loops."}))
    assert "coder is halted until a person resumes it. By ada, " in page
    assert ": It loops." in page
    assert not is_allowed(guarded, shell("ls"))
    [halt] = guarded.home.store.events(Halt)
    assert "No agent is halted" in guarded.post("/gate/resume", id=halt.id).text
    assert is_allowed(guarded, shell("ls"))
    assert guarded.home.store.events(Resume)[0].author == "ada"


def test_a_mistyped_name_halts_nothing_and_says_so(console):
    console.add(shell("ls"))
    console.publish()
    console.add(shell("ls", agent="newcomer"))
    for mistyped in ({"agent": "codr"}, {"agent": "coder", "session_id": "s-l"}):
        refusal = console.post("/gate/halt", mistyped)
        assert (refusal.status_code, "Nothing was halted" in refusal.text) == (422, True)
    assert not console.home.store.events(Halt)
    for meant in (
        {"agent": "coder"},
        {"agent": "coder", "session_id": "s-1"},
        {"agent": "newcomer"},
        {"agent": "tomorrows", "unseen": "yes"},
    ):
        assert "Halted" in console.post("/gate/halt", meant).text


def test_a_wrong_block_is_allowed_and_the_waiver_withdrawn(console):
    assert not is_allowed(console, secret(action_id="stopped"))
    assert "blocked" in console.text("/gate").partition("Latest blocks")[2]
    assert "Allow once" in console.text("/action", id="stopped")
    assert "Its halt has ended" in console.post("/gate/allow", {"always": "yes"}, id="stopped").text
    assert is_allowed(console, secret())
    assert "Allowed by a person" in console.text("/gate")
    console.post("/gate/revoke", id="stopped")
    assert not is_allowed(console, secret())


def test_rating_a_finding_and_its_guidance(guarded):
    guarded.add(home_path(action_id="a"))
    guarded.sign_in("ada")
    for rating in ("wrong", "helpful", "nonsense"):
        guarded.post("/action/rate", {"rating": rating}, id="a", rule="hardcoded_path")
    ratings = [(each.right, each.helpful, each.author) for each in guarded.home.store.events(Rating)]
    assert ratings == [(False, None, "ada"), (None, True, "ada")]
    page = guarded.get("/action", id="a").text
    assert 'value="wrong" aria-pressed="true"' in page
    assert 'value="helpful" aria-pressed="true"' in page


def test_a_lesson_is_added_retired_and_approved_again(guarded):
    guarded.sign_in("ada")
    assert "The pattern is" in guarded.post("/lessons", {"text": "Use pnpm.", "pattern": "("}).text
    added = guarded.post("/lessons", {"text": "Use pnpm.", "pattern": "^npm ", "block": "yes"})
    assert not is_allowed(guarded, shell("npm ci"))
    lesson_id = added.url.params["id"]
    guarded.post("/lesson/retire", id=lesson_id)
    assert is_allowed(guarded, shell("npm ci"))
    assert "Use pnpm." not in guarded.text("/lessons")
    assert "Use pnpm." in guarded.text("/lessons", status="retired")
    guarded.sign_in("bo")
    assert "Approved bybo" in guarded.words(guarded.post("/lesson/approve", id=lesson_id))


def test_a_pattern_keeps_its_space_and_a_blank_field_is_not_given(console):
    console.post("/lessons", {"text": "Use trash.", "agent": " ", "pattern": "^rm ", "block": "yes"})
    assert not is_allowed(console, shell("rm notes.txt"))
    assert is_allowed(console, shell("rmdir empty"))


def test_a_learned_lesson_shows_where_it_happened_the_latest_first(console):
    for day in "687":
        console.add(home_path(action_id=day, timestamp=f"2026-01-0{day}T08:00:00Z"))
        console.post("/action/rate", {"rating": "right"}, id=day, rule="hardcoded_path")
    learn(console.home)
    [lesson_id] = library.read_book(console.home).lessons
    cases = console.get("/lesson", id=lesson_id).text.partition("Where it happened")[2]
    assert re.findall(r'href="/action\?id=(\d)"', cases) == ["8", "7", "6"]


def test_a_dead_letter_is_sent_again_once_mended(guarded):
    guarded.add({"agent": "desk", "input": "no type"}, shell("ls", action_id="taken"))
    guarded.sign_in("ada")
    [letter] = dead_letters.open_letters(guarded.home, 10)
    assert letter.reason in guarded.text("/dead-letters")
    assert "no type" in guarded.text("/dead-letter", id=letter.id)

    def retry(**mends):
        payload = json.dumps(json.loads(letter.payload) | mends)
        return guarded.post("/dead-letter/retry", {"payload": payload}, id=letter.id)

    assert "action_type" in retry().text
    assert "already has taken" in retry(action_type="route", action_id="taken").text
    assert dead_letters.count_open(guarded.home) == 1
    sent = retry(action_type="route")
    assert "Mended from a dead letter by ada" in guarded.words(sent)
    assert guarded.home.store.action(sent.url.params["id"]).origin == "import"
    assert "ada has already dealt with" in retry(action_type="other").text


def test_a_dead_letter_can_be_dismissed(console):
    console.http.post("/v1/actions", json=[{"agent": "desk"}])
    [letter] = dead_letters.open_letters(console.home, 10)
    assert "Nothing waits here" in console.post("/dead-letter/dismiss", id=letter.id).text
    assert console.home.store.events(DeadLetterClosed)[0].action_id is None
