import base64
import hmac
import shutil
import threading
from contextlib import closing

import pytest

from errata.auditors.notifications import delivery, notify, run_notifications
from errata.schemas.events.audit import Review
from errata.schemas.events.findings import Correction
from errata.schemas.events.notifications import Undelivered
from errata.schemas.settings import Settings
from errata.streams.home import Home
from errata.streams.seals.check import check
from errata.streams.seals.seal import Seal
from tests.support.builders import NOON, ManualClock, action
from tests.support.judge_server import LocalServer, Response
from tests.support.workers import wait_until

KEY = bytes(range(32))


@pytest.fixture
def receiver():
    with closing(LocalServer(lambda _request: Response(""))) as server:
        yield server


@pytest.fixture
def hooked(tmp_path, receiver, monkeypatch):
    monkeypatch.setattr(delivery, "QUICK_RETRY_WAITS_S", (0, 0))
    monkeypatch.setenv("HOOK_SECRET", "whsec_" + base64.b64encode(KEY).decode())
    homes = []

    def make(**webhook):
        webhooks = {"team": {"url": receiver.url, "secret_env": "HOOK_SECRET", **webhook}}
        settings = Settings.model_validate({"notifications": {"webhooks": webhooks}})
        homes.append(Home(tmp_path / "home", settings, ManualClock()))
        return homes[-1]

    yield make
    for home in homes:
        home.close()


def correction(action_id, **fields):
    defaults = {"id": f"c-{action_id}", "time": NOON, "agent": "router", "reason": "Like a settled case."}
    return Correction(
        action_id=action_id,
        corrected_by="auditor",
        output={"label": "b"},
        confidence=0.9,
        **defaults | fields,
    )


def review(action_id, priority="normal"):
    about = {"action_id": action_id, "agent": "router", "action_type": "intent", "day": NOON.date()}
    return Review(id=f"r-{action_id}", time=NOON, reason="conflict", priority=priority, value=0.5, **about)


def told(receiver):
    return [request.body["data"]["action_id"] for request in receiver.received]


def test_a_correction_is_sent_once_and_signed(hooked, receiver):
    home = hooked()
    home.append([correction("a")])
    notify(home)
    notify(home)
    [request] = receiver.received
    assert (request.body["type"], request.body["data"]["output"]) == ("correction.created", {"label": "b"})
    assert request.headers["webhook-id"] == request.body["id"]
    signed = f"{request.body['id']}.{int(NOON.timestamp())}.".encode() + request.content
    assert base64.b64decode(request.headers["webhook-signature"][3:]) == hmac.digest(KEY, signed, "sha256")


def test_an_undoing_says_which_correction_it_withdraws(hooked, receiver):
    home = hooked()
    home.append([correction("a"), correction("a", id="undo", undoes="c-a")])
    notify(home)
    made, undone = (request.body for request in receiver.received)
    assert (undone["type"], undone["data"]["undoes"]) == ("correction.undone", made["data"]["id"])


def test_a_days_reviews_share_one_notice(hooked, receiver):
    home = hooked(events=["reviews"])
    home.append([review("a", "high"), correction("x"), review("b")])
    notify(home)
    [request] = receiver.received
    assert (request.body["type"], request.body["data"]["count"]) == ("reviews.waiting", 2)


def test_imported_history_and_other_agents_are_never_sent(hooked, receiver):
    home = hooked(agents=["router"])
    home.append([action("old", origin="import"), action("new")])
    home.append([correction("old"), review("old"), correction("gone", origin="import")])
    home.append([correction("theirs", agent="other"), correction("new")])
    notify(home)
    assert told(receiver) == ["new"]


def test_agent_text_cannot_ping_a_slack_channel(hooked, receiver, monkeypatch):
    monkeypatch.setenv("SLACK_URL", receiver.url)
    home = hooked(format="slack", url=None, url_env="SLACK_URL", secret_env=None)
    home.append([correction("a", reason="<!channel> & more")])
    notify(home)
    assert receiver.received[0].body["text"].endswith("&lt;!channel&gt; &amp; more")


def test_after_an_outage_notices_arrive_in_order_under_the_same_id(hooked, receiver):
    home = hooked()
    home.append([correction("a"), correction("b")])
    receiver.respond = lambda _request: Response("", 503)
    notify(home)
    receiver.respond = lambda _request: Response("")
    notify(home)
    assert told(receiver) == ["a"] * 4 + ["b"]
    assert len({request.headers["webhook-id"] for request in receiver.received}) == 2


def test_a_refused_notice_is_recorded_and_holds_up_no_other(hooked, receiver):
    home = hooked()
    home.append([correction("a"), correction("b")])
    receiver.respond = lambda request: Response("", 400 if request.body["data"]["action_id"] == "a" else 200)
    notify(home)
    assert told(receiver) == ["a", "b"]
    assert [lost.notice_id for lost in home.store.events(Undelivered)] == [receiver.received[0].body["id"]]


def test_after_a_day_of_failures_notices_are_recorded_as_undelivered(hooked, receiver, caplog):
    home = hooked()
    home.append([correction("a"), correction("b")])
    receiver.close()
    notify(home)
    assert home.store.events(Undelivered) == []
    home.clock.advance(hours=25)
    notify(home)
    assert len(home.store.events(Undelivered)) == 2
    assert "can't be reached" in caplog.text
    assert receiver.origin not in "".join(r.message for r in caplog.records if r.name.startswith("errata"))


@pytest.mark.parametrize("secret", ["", "whsec_", "whsec_a"])
def test_without_a_usable_secret_nothing_is_sent_or_lost(hooked, receiver, monkeypatch, caplog, secret):
    home = hooked()
    home.append([correction("a")])
    monkeypatch.setenv("HOOK_SECRET", secret)
    notify(home)
    assert (receiver.received, "HOOK_SECRET" in caplog.text) == ([], True)
    monkeypatch.setenv("HOOK_SECRET", "plain words")
    notify(home)
    assert told(receiver) == ["a"]


def test_a_lost_position_repeats_only_the_last_day_under_the_same_ids(hooked, receiver):
    home = hooked()
    home.append([correction("a")])
    notify(home)
    home.clock.advance(days=2)
    home.append([correction("b", time=home.clock())])
    notify(home)
    shutil.rmtree(home.folder / "bookmarks")
    notify(home)
    assert told(receiver) == ["a", "b", "b"]
    assert receiver.received[1].body == receiver.received[2].body


def test_a_server_keeps_trying_and_follows_the_log(hooked, receiver, monkeypatch):
    monkeypatch.setattr(delivery, "POLL_S", 0.01)
    home, stop = hooked(events=["corrections"]), threading.Event()
    receiver.respond = lambda _request: Response("", 500 if len(receiver.received) <= 4 else 200)
    follower = threading.Thread(target=run_notifications, args=(home, stop))
    follower.start()
    try:
        home.append([correction("a"), correction("b")])
        wait_until(lambda: "b" in told(receiver), "the second notice")
    finally:
        stop.set()
        follower.join()
    assert told(receiver) == ["a"] * 5 + ["b"]


def test_a_server_sends_one_seal_a_day_and_tries_again(hooked, receiver, monkeypatch):
    monkeypatch.setattr(delivery, "POLL_S", 0.01)
    home, stop = hooked(), threading.Event()
    receiver.respond = lambda _request: Response("", 500 if len(receiver.received) <= 3 else 200)
    follower = threading.Thread(target=run_notifications, args=(home, stop))
    follower.start()
    try:
        home.append([action()])
        wait_until(lambda: len(receiver.received) == 4, "the first seal")
        home.append([action(), correction("a")])
        wait_until(lambda: len(receiver.received) == 5, "the correction")
        with home.lock("webhook-team"):
            home.clock.advance(days=1)
        wait_until(lambda: len(receiver.received) == 6, "the second seal")
    finally:
        stop.set()
        follower.join()
    first, between, second = (request.body for request in receiver.received[3:])
    assert [first["type"], between["type"], second["type"]] == [
        "log.sealed",
        "correction.created",
        "log.sealed",
    ]
    assert first["data"] != second["data"]
    for body in (first, second):
        report = check(home, Seal.parse(body["data"]["seal"]))
        assert (report.breaks, report.intact) == (0, 3)


def test_a_webhook_for_some_agents_gets_seals_only_by_asking(hooked, receiver):
    def gets_seals(**webhook):
        return hooked(**webhook).settings.notifications.webhooks["team"].gets_seals

    assert not gets_seals(agents=["router"])
    assert gets_seals(agents=["router"], events=["seals"])
    home = hooked(events=["seals"])
    home.append([correction("a")])
    notify(home)
    assert not receiver.received
