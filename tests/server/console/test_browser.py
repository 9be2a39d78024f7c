"""The console in a real browser."""

from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

from errata.analytics.reader import open_snapshot
from errata.auditors import reviews
from errata.schemas.events.audit import Resolution
from tests.support.browser import press, wait_for
from tests.support.coding import home_path, shell


def test_a_reviewer_signs_in_and_clears_the_queue_by_keyboard(browser, guarded):
    for number in (1, 2, 3):
        guarded.queue(f"t-{number}", f"Ticket {number}")
    guarded.publish()

    browser.get(f"{guarded.url}/review")
    browser.find_element("name", "token").click()
    press(browser, "not it", Keys.ENTER, then="none of this server's tokens")
    browser.find_element("name", "token").clear()
    browser.find_element("name", "token").click()
    press(browser, guarded.token("ada"), Keys.ENTER, then="Ticket 1")
    press(browser, "j", then="Ticket 2")
    press(browser, "c", "a lost wallet", Keys.ENTER, "1", then="Ticket 3")  # typed letters answer nothing
    press(browser, "e", Keys.ENTER, then="Pick an answer")
    press(browser, "fraud", Keys.ENTER, then="Ticket 1")
    press(browser, "2", then="The queue is clear")
    press(browser, "u", then="A new answer replaces that")
    press(browser, "a", then="The queue is clear")

    guarded.publish()
    with open_snapshot(guarded.home) as snapshot:
        rows = snapshot.rows(
            "SELECT output ->> 'queue' AS queue, corrected_by FROM current_actions ORDER BY action_id"
        )
    assert [row["queue"] for row in rows] == ["billing", "cards", "fraud"]
    assert {row["corrected_by"] for row in rows} == {"human"}
    first = guarded.home.store.events(Resolution)[0]
    assert (first.action_id, first.reviewers, first.comment) == ("t-2", ["ada"], "a lost wallet")


def test_pages_fit_a_phone_and_load_cleanly_whatever_an_agent_wrote(browser, console):
    markup = "<img src=x><b id=injected>" + "W" * 400
    console.add(shell(markup, agent=markup[:200], action_id="odd"), home_path())
    console.queue("t-1", markup)
    console.publish()
    console.get("/")
    browser.get_log("browser")
    phone = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)

    for path in (
        "/",
        "/review",
        "/actions",
        "/action?id=odd",
        "/sessions",
        "/session?id=s-1",
        "/gate",
        "/lessons",
    ):
        browser.get(console.url + path)
        assert browser.execute_script("return document.documentElement.scrollWidth") <= 360, path
        assert not browser.find_elements("id", "injected"), path
    assert browser.get_log("browser") == []  # which is where a breach of the content policy shows

    press(browser, "g", "a", then="Newest first")
    press(browser, "j", Keys.ENTER, then="History")
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_no_key_acts_behind_the_help(browser, console):
    console.queue("t-1")
    browser.get(f"{console.url}/review")
    press(browser, "?", then="Leave a field")
    press(browser, "a", "w", Keys.ESCAPE, "1", then="The queue is clear")
    assert [each.expected for each in console.home.store.events(Resolution)] == [{"queue": "cards"}]


def test_back_shows_the_filters_of_the_rows_that_it_shows(browser, console):
    console.add(shell("make", error="no rule"), shell("ls"), home_path())
    console.publish()
    browser.get(f"{console.url}/actions?q=make")
    Select(browser.find_element("name", "show")).select_by_value("mistakes")
    browser.find_element("name", "q").send_keys("file", Keys.ENTER)
    wait_for(browser, "Nothing matches")
    browser.back()
    wait_for(browser, "1 action in the snapshot")
    assert [browser.find_element("name", name).get_property("value") for name in ("q", "show")] == [
        "make",
        "",
    ]


def test_a_reviewer_is_told_of_an_answer_given_since_the_page_was_loaded(browser, console):
    console.queue("t-1")
    browser.get(f"{console.url}/review?id=t-1")
    reviews.resolve(console.home, "t-1", "another", expected={"queue": "cards"})
    press(browser, "a", then="another has already decided t-1")
    browser.refresh()
    wait_for(browser, "A new answer replaces that")
    press(browser, "e", "loanz", Keys.ENTER, then="Did you mean loans?")
    browser.find_element("name", "as_typed").click()
    browser.find_element("id", "typed").click()
    wait_for(browser, "Corrected: queue: billing → loanz")


def test_the_editor_keeps_nulls_and_an_untouched_output_is_no_correction(browser, console):
    console.add(
        {"action_id": "n", "agent": "notes", "action_type": "extract", "output": {"a": 1, "due": None}}
    )
    browser.get(f"{console.url}/review?id=n")
    press(browser, "e", then="Ctrl Enter")
    browser.find_element("id", "typed").click()
    wait_for(browser, "The agent’s answer stands")
    press(browser, "r", then="A new answer replaces that")
    press(browser, "e", then="Ctrl Enter")
    browser.find_element("name", "output").clear()
    browser.find_element("name", "output").send_keys('{"a": 2, "due": null}', Keys.CONTROL, Keys.ENTER)
    wait_for(browser, "Corrected: a: 1 → 2.")
