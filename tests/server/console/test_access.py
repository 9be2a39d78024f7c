import pytest

from errata.server.access import Caller
from errata.server.console import actions, dead_letters, gate, lessons, overview, review
from errata.server.console.sign_ins import MOST_SIGN_INS, SignIns
from tests.support.builders import ManualClock

ROUTES = [
    (method, route.path)
    for pages in (actions, gate, lessons, dead_letters, overview, review)
    for route in pages.router.routes
    for method in route.methods
]


def test_every_page_asks_a_stranger_to_sign_in(guarded):
    for method, path in ROUTES:
        response = guarded.http.request(method, path, params={"id": "x"})
        assert response.status_code == 303, path
        assert response.headers["location"].startswith("/sign-in"), path
    assert "Token" in guarded.text("/")


def test_a_reader_may_look_but_not_decide(guarded):
    guarded.queue("t-1")
    guarded.sign_in("guest")
    assert "guest (read only)" in guarded.text("/review")
    for path in (path for method, path in ROUTES if method == "POST"):
        assert guarded.post(path, id="t-1").status_code == 403, path


@pytest.mark.parametrize(("name", "why"), [("agent", "lacks the right to read"), ("eve", "none of this")])
def test_sign_in_says_why_a_token_is_refused(guarded, name, why):
    response = guarded.sign_in(name)
    assert response.status_code == 403
    assert why in guarded.words(response)
    assert not guarded.http.cookies


def test_the_cookie_is_not_the_token_and_dies_with_sign_out(guarded):
    header = guarded.sign_in("ada").headers["set-cookie"]
    assert "HttpOnly" in header
    assert guarded.token("ada") not in header
    key = guarded.http.cookies["errata"]
    guarded.post("/sign-out")
    assert guarded.http.get("/review", headers={"cookie": f"errata={key}"}).status_code == 303


def test_sign_in_returns_only_to_this_server(guarded):
    def destination(back):
        form = {"token": guarded.token("ada")}
        return guarded.http.post("/sign-in", params={"back": back}, data=form).headers["location"]

    assert destination("/review?id=t-1") == "/review?id=t-1"
    for back in ("//a.invalid", "/\\a.invalid", "https://a.invalid", "/\t/a.invalid"):
        assert destination(back) == "/"


def test_sign_ins_lapse_and_are_bounded():
    clock, ada = ManualClock(), Caller("ada", frozenset())
    sign_ins = SignIns(clock)
    oldest, *_, newest = (sign_ins.begin(ada) for _ in range(MOST_SIGN_INS + 1))
    assert (sign_ins.caller(oldest), sign_ins.caller(newest)) == (None, ada)
    clock.advance(hours=12)
    assert sign_ins.caller(newest) is None


def test_without_tokens_there_is_no_sign_in_and_other_sites_are_still_refused(console):
    assert console.http.get("/sign-in").headers["location"] == "/"
    form, site = {"agent": "coder"}, {"sec-fetch-site": "cross-site"}
    assert console.http.post("/gate/halt", data=form, headers=site).status_code == 403
