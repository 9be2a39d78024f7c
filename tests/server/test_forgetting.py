import pytest

from errata.forgetting import erasing
from errata.forgetting.subject import Subject
from errata.ingest.appending import ingest_rows
from errata.schemas.events.actions import Action
from errata.server import duties
from tests.support.coding import shell
from tests.support.traces import traces
from tests.support.workers import wait_until

RIGHTS = {"officer": ["forget"], "staff": ["produce", "read", "review"]}


@pytest.fixture
def post(start_server, monkeypatch):
    for name in RIGHTS:
        monkeypatch.setenv(name, name * 4)
    server = start_server(server={"tokens": {name: {"env": name, "rights": r} for name, r in RIGHTS.items()}})

    def post(name, path, body):
        return server.http.post(path, json=body, headers={"Authorization": f"Bearer {name * 4}"})

    post.server = server
    post("staff", "/v1/gate", shell("cat quokka", user_id="kim"))
    return post


def test_it_takes_a_right_of_its_own_and_a_confirmation(post):
    assert post("staff", "/v1/forget", {"user_id": "kim", "confirm": True}).status_code == 403
    told = post("officer", "/v1/forget", {"user_id": "kim"}).json()
    assert (told["state"], told["actions"], len(post.server.events(Action))) == ("preview", 1, 1)
    told = post("officer", "/v1/forget", {"user_id": "kim", "confirm": True}).json()
    assert (told["state"], told["author"], told["events"]["GateDecision"]) == ("forgotten", "officer", 1)
    assert traces(post.server.home, "quokka") == set()
    assert post("officer", "/v1/forget", {"user_id": "kim"}).json()["state"] == "already_forgotten"


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({"user_id": "lee"}, 404),
        ({}, 422),
        ({"user_id": " "}, 422),
        ({"user_id": "kim", "session_id": "s"}, 422),
    ],
)
def test_an_order_that_names_nobody_is_refused(post, body, status):
    assert post("officer", "/v1/forget", body | {"confirm": True}).status_code == status
    assert post.server.events(Action)


def test_a_server_finishes_a_killed_forget_when_it_starts(home, monkeypatch):
    ingest_rows(home, [shell("cat quokka", user_id="kim")])
    with monkeypatch.context() as patch:
        patch.setattr(erasing, "remove", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            erasing.forget(home, Subject.of(user="kim"), author="ada")
    with duties.running(home, {"forgetter": duties.home_duties(None)["forgetter"]}):
        wait_until(lambda: not erasing.is_unfinished(home), "the forget to finish", timeout_s=45)
    assert traces(home, "quokka") == set()
