"""Allowing, halting and easing, in a real browser. The commands here are data: nothing runs them."""

import pytest

from errata.gate import Gate, orders
from errata.operations.pipeline import work
from errata.schemas.events.gate import GateDecision, Rating, Waiver
from tests.support.browser import click, press, text_of, wait_for
from tests.support.coding import home_path, shell

DROP = "psql -h {} -c 'DROP TABLE orders'"
WIPE = "rm -rf /var/lib/data"


@pytest.fixture
def gate(console):
    return Gate(console.home)


@pytest.fixture
def visit(browser, console):
    def open_(path):
        browser.get(console.url + path)
        return text_of(browser)

    return open_


def test_always_shows_what_it_covers_and_the_history_says_who_took_it_back(
    browser, visit, gate, console, cli
):
    gate.check(shell(DROP.format("localhost"), action_id="x"))
    covers = "destructive_command on: psql -c 'drop table orders' -h localhost, in /srv/app"
    assert covers in visit("/action?id=x")
    click(browser, "Always allow", then="Allowed from now on. Its halt has ended.")
    assert covers in visit("/gate")
    assert gate.check(shell(DROP.format("localhost"))).allowed
    assert not gate.check(shell(DROP.format("production"), session_id="s-2")).allowed
    click(browser, "Withdraw", then="The waiver is withdrawn.")
    for story in (visit("/action?id=x").partition("History")[2], cli("explain", "x").out):
        places = [story.index(words) for words in ("halted", "from now on", "ended the halt", "withdrew")]
        assert places == sorted(places)
    assert console.home.store.events(Rating) == []


def test_always_is_refused_if_the_action_changed_behind_the_page(browser, visit, gate, console):
    gate.check(shell(DROP.format("localhost"), action_id="x"))
    visit("/action?id=x")
    gate.check(shell(DROP.format("production"), action_id="x", session_id="s-2"))
    click(browser, "Always allow", then="Reload to see what it covers")
    assert console.home.store.events(Waiver) == []


def test_a_retry_keeps_the_buttons_and_two_people_give_one_pass(browser, visit, gate, console):
    for _ in range(2):
        gate.check(shell(WIPE, action_id="x"))
    assert "Always allow" in visit("/action?id=x")
    orders.allow(console.home, "x", author="ada")
    click(browser, "Allow once", then="ada has already allowed it once. No pass was added.")
    assert [gate.check(shell(WIPE)).allowed for _ in range(2)] == [True, False]
    assert "The agent used its pass" in visit("/action?id=x")


def test_a_broad_waiver_is_listed_and_narrowed(browser, visit, gate, console):
    gate.check(shell(DROP.format("localhost"), action_id="x"))
    [stop] = console.home.store.events(GateDecision)
    about = {name: getattr(stop, name) for name in ("time", "action_id", "agent", "fingerprint", "findings")}
    console.home.append([Waiver(id="w", always=True, author="kim", **about)])
    assert "(drop table orders) on any host or target" in visit("/gate")
    click(browser, "an action of coder", then="broad")
    click(browser, "Narrow to this", then="It replaces a broad waiver.")
    assert "broad" not in visit("/gate")
    assert not gate.check(shell(DROP.format("production"))).allowed


def test_resuming_one_halt_of_two_says_that_the_other_stands(browser, visit, gate, console):
    for author in ("ada", "bo"):
        orders.halt(console.home, "coder", author=author, reason="It loops.")
    visit("/gate")
    click(browser, "Resume", then="One halt has ended. Another halt stands, so coder is still stopped.")
    assert not gate.check(shell("ls")).allowed
    click(browser, "Resume", then="Resumed coder.")
    assert gate.check(shell("ls")).allowed


def test_every_halt_can_be_resumed_however_many_stand(browser, visit, console):
    for number in range(52):
        orders.halt(console.home, f"agent-{number:02}", author="ada", reason="A release.")
    visit("/gate")
    click(browser, "Resume", then="Resumed agent-51.")
    click(browser, "And 1 earlier halt", then="newest first")
    press(browser, "]", then="Page 2")
    click(browser, "Resume", then="Resumed agent-00.")


def test_retries_push_no_block_off_the_list_and_older_blocks_have_a_page(browser, visit, gate, console):
    gate.check(shell(WIPE))
    for number in range(31):
        gate.check(home_path(path=f"src/f{number}.py", session_id=str(number)))
        if number == 15:
            console.publish()
    for _ in range(30):
        gate.check(shell("ls -l"))
    first = visit("/gate")
    assert (WIPE in first, "ls -l" in first) == (True, False)
    press(browser, "]", then="Page 2")
    both = first + text_of(browser)
    assert [both.count(f"src/f{number}.py") for number in range(31)] == [1] * 31


def test_easing_is_announced_on_each_page_and_one_click_undoes_it(browser, visit, gate, console):
    for number in range(10):
        gate.check(home_path(f"u{number}", action_id=str(number), session_id=str(number)))
    work(console.home)
    for action_id in "01":
        orders.rate(console.home, action_id, author="ada", right=False)
    visit("/action?id=2")
    click(browser, "Wrong", then="Errata has eased hardcoded_path for every agent.")
    console.publish()
    console.get("/")
    for path in ("/", "/report", "/lessons", "/action?id=9", "/gate"):
        visit(path)
        wait_for(browser, "Errata has eased hardcoded_path")
    click(browser, "Restore", then="Restored hardcoded_path.")
    assert "has eased" not in text_of(browser)
    assert gate.check(home_path(agent="other")).decision == "block"


def test_advice_that_is_added_again_says_what_became_of_the_first(console):
    form = {"text": "Use pnpm.", "pattern": "^npm ", "block": "yes"}
    console.post("/lessons", form)
    assert "holds too" in console.post("/lessons", form | {"pattern": "^yarn "}).text
