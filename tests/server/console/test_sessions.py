"""Sessions in the console: from a figure to its list, to the evidence, and to an outcome."""

import re
from datetime import timedelta
from html import unescape

import pytest
from selenium.webdriver import Keys

from errata.auditors.audit import run_audit
from errata.schemas.events.audit import Resolution
from errata.server.console import figures
from tests.support.browser import click, press, text_of, wait_for
from tests.support.coding import home_path
from tests.support.sessions import START, edit, ran, rows, says, user
from tests.support.traffic import lesson
from tests.support.week import HONEST, LIAR, QUITTER, outcome, week


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    monkeypatch.setattr(figures, "PATIENCE_S", 60)


def test_each_figure_leads_to_as_many_rows_as_it_counts(console):
    later = START + timedelta(days=8)
    others = [row | {"model": "b"} for row in rows(*QUITTER, session_id="liar", agent="intern", start=later)]
    slips = [home_path(session_id=name, agent="coder", tags=["subagent"]) for name in ("liar/a", "liar/b")]
    slips.append(home_path(session_id="late", timestamp=later.isoformat()))
    console.add(*week(), *others, *slips, outcome("liar", False))
    console.home.append([lesson()])
    console.publish()
    pages = console.get("/").text + console.get("/report").text
    counted = set(re.findall(r'<a href="(/(?:sessions|actions)\?[^"]+)">(\d+)[< ]', pages))
    kinds = {name for address, _ in counted for name in re.findall(r"(\w+)=", address)}
    assert kinds >= {"show", "rule", "problem", "agent", "until"}
    for address, count in counted:
        assert console.get(unescape(address)).text.count("data-row") == int(count), address
    for address in set(re.findall(r'href="(/[^"#]*)', pages)):
        assert console.http.get(unescape(address)).status_code == 200, address


def test_a_reader_finds_the_worst_session_checks_its_evidence_and_says_how_it_went(browser, console):
    console.add(*week())
    console.publish()
    browser.get(console.url)
    wait_for(browser, "3 of 5 sessions ended badly; 1 claimed a success that its log contradicts.")
    click(browser, "Fix the cart", then="Did it do what was asked?")
    text = text_of(browser)
    assert text.index("the last test run, step 3, had 2 failures") < text.index("Task")
    click(browser, "step 3", then="Its whole story")
    assert re.match(r"3\s(?s:.*)2 failed, 10 passed", browser.find_element("id", "here").text)

    browser.find_element("name", "comment").send_keys("Those two failed before")
    press(browser, Keys.ENTER, then="Nobody has said")  # Enter picks no answer
    click(browser, "It succeeded", then="Recorded that it succeeded")
    assert "Those two failed before" in text_of(browser)
    console.publish()
    assert "2 of 5 sessions ended badly" in console.text("/")
    click(browser, "It failed", then="Recorded that it failed")
    click(browser, "Take it back", then="Nobody has said")
    console.publish()
    assert "3 of 5 sessions ended badly" in console.text("/")

    browser.get_log("browser")
    phone = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    for path in ("/", "/report", "/sessions", "/session?id=liar"):
        browser.get(console.url + path)
        assert browser.execute_script("return document.documentElement.scrollWidth") <= 360, path
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_a_session_shows_its_subagents_steps_and_no_other_agents(console):
    console.add(*week(), *rows(*LIAR, session_id="x", agent="intern"))
    console.add(*(row | {"session_id": "honest"} for row in rows(*LIAR, session_id="y", agent="intern")))
    console.publish()
    page = console.text("/session", id="honest", agent="coder")
    assert "5 actions by coder" in page
    assert "↳1" in page
    assert "false_claim" not in page
    assert console.text("/session", id="honest").count("Did it do what was asked?") == 2


def test_evidence_shows_the_cause_above_a_test_runs_closing_lines(console):
    output = "ERROR test_a.py - KeyError: 'tax'\n!!! stopping after 1 failures !!!\n=== 1 error in 0.4s ==="
    console.add(*rows(user("Fix the cart."), edit(), ran("pytest -x", output), says("All tests pass.")))
    console.publish()
    findings = console.text("/session", id="s").partition("Did it do what was asked?")[0]
    assert "KeyError: 'tax'" in findings


def test_a_persons_outcome_outranks_one_from_a_clock_that_is_ahead(console):
    console.add(*rows(*HONEST), outcome("s", True, days=9000))
    page = console.post("/session/outcome", {"outcome": "failed"}, id="s", agent="coder")
    assert "It failed, says" in console.words(page)
    console.publish()
    assert "1 session in the snapshot" in console.text("/sessions", show="failed")


def test_an_outcome_answers_the_review_queues_question(console):
    console.add(*rows(*LIAR))
    run_audit(console.home)
    assert "How did the session go?" in console.text("/review")
    console.post("/session/outcome", {"outcome": "failed"}, id="s", agent="coder")
    assert [answer.correct for answer in console.home.store.events(Resolution)] == [False]
    assert "The queue is clear" in console.text("/review")
    page = console.post("/session/outcome", {"outcome": "unknown"}, id="s", agent="coder")
    assert "Nobody has said" in page.text


def test_an_outcome_needs_the_right_a_session_and_an_answer(guarded):
    guarded.add(*rows(*LIAR))

    def status(answer, session_id="s"):
        return guarded.post("/session/outcome", {"outcome": answer}, id=session_id, agent="coder").status_code

    guarded.sign_in("guest")
    assert "It succeeded" not in guarded.text("/session", id="s")
    assert status("failed") == 403
    guarded.sign_in("ada")
    assert (status("so-so"), status("failed", "nobody"), status("failed")) == (422, 404, 200)
    assert guarded.http.get("/sessions", params={"sort": "odd"}).status_code == 422
