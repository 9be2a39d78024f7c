from errata.schemas.events.actions import Action
from tests.support.browser import click
from tests.support.coding import shell


def test_a_person_sees_what_would_go_and_then_the_receipt(browser, console):
    console.add(shell("ls", user_id="kim"), shell("ls", user_id="lee", session_id="s-2"))
    browser.get(f"{console.url}/forget")
    browser.find_element("name", "id").send_keys("kin")
    click(browser, "Show what would go", then="is unknown")
    browser.find_element("name", "id").clear()
    browser.find_element("name", "id").send_keys("kim")
    click(browser, "Show what would go", then="Forgetting the user kim would remove")
    assert console.home.store.count(Action) == 2
    click(browser, "Forget for good", then="forgot a user: 1 action")
    assert [each.user_id for each in console.home.store.events(Action)] == ["lee"]
    assert "kim" not in browser.current_url


def test_a_reviewer_may_not_forget(guarded):
    guarded.add(shell("ls", user_id="kim"))
    guarded.sign_in("ada")
    assert "lacks the right to forget" in guarded.text("/forget")
    assert guarded.post("/forget", {"id": "kim", "confirm": "yes"}).status_code == 403
    assert guarded.home.store.count(Action) == 1
