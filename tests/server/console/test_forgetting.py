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


def test_whoever_may_forget_is_not_called_read_only(start_server, monkeypatch):
    monkeypatch.setenv("OFFICER", token := "officer" * 4)
    server = start_server(server={"tokens": {"officer": {"env": "OFFICER", "rights": ["read", "forget"]}}})
    page = server.http.post("/sign-in?back=/forget", data={"token": token}, follow_redirects=True).text
    assert ("Show what would go" in page, "read only" in page) == (True, False)
