"""Halts and waivers over HTTP. The commands here are data: nothing runs them."""

import json

import pytest

from errata.auditors.learning import learn
from errata.schemas.events.gate import Rating
from tests.support.coding import home_path, shell
from tests.support.secrets import GITHUB_TOKEN, noise


def passes(server, command="ls", **fields):
    return server.http.post("/v1/gate", json=shell(command, **fields)).json()["allowed"]


def test_a_halt_holds_until_it_is_resumed(server):
    assert passes(server)
    order = {"agent": "coder", "session_id": "s-1", "reason": f"it leaked {GITHUB_TOKEN}"}
    halt = server.http.post("/v1/halts", json=order).json()
    assert GITHUB_TOKEN not in halt["reason"]
    assert (passes(server), passes(server, session_id="s-2")) == (False, True)
    assert server.http.get("/v1/halts").json() == [halt]
    assert server.http.post("/v1/resume", json={"name": "coder"}).json() == [halt]
    assert passes(server)
    assert server.http.post("/v1/resume", json={"name": "coder"}).status_code == 404


def test_a_block_can_be_allowed_at_once_and_the_waiver_withdrawn(server):
    wipe = "rm -rf ~/Documents"
    assert not passes(server, wipe, action_id="a")
    allowed = server.http.post("/v1/allow", json={"action_id": "a", "always": True}).json()
    assert [halt["action_id"] for halt in allowed["resumed"]] == ["a"]
    assert passes(server, wipe)
    assert server.events(Rating) == []
    assert server.http.post("/v1/allow/revoke", json={"action_id": "a"}).json() == [allowed["waiver"]]
    assert not passes(server, wipe)
    assert server.http.post("/v1/allow", json={"action_id": "unknown"}).status_code == 404


def test_a_halt_under_an_unseen_name_stands_with_a_warning(server):
    assert passes(server)
    warnings = [
        server.http.post("/v1/halts", json=order).json().get("warning", "")
        for order in ({"agent": "codr"}, {"agent": "coder", "session_id": "s-l"}, {"agent": "coder"})
    ]
    assert [warning.partition(".")[0] for warning in warnings] == [
        "So far no agent is named codr",
        "So far coder has no session s-l",
        "",
    ]
    assert not passes(server, agent="codr")


def test_what_a_waiver_covers_is_shown_before_and_after_and_a_repeat_adds_none(server):
    passes(server, "redis-cli -h localhost FLUSHALL", action_id="a")
    covers = server.http.get("/v1/allow", params={"action_id": "a"}).json()["covers"]
    assert covers == ["destructive_command on: redis-cli -h localhost FLUSHALL, in /srv/app"]
    assert server.http.get("/v1/waivers").json() == []
    server.http.post("/v1/halts", json={"agent": "coder"})
    answers = [server.http.post("/v1/allow", json={"action_id": "a", "always": True}).json() for _ in "12"]
    assert [(a["repeat"], len(a["still_halted"])) for a in answers] == [(False, 1), (True, 1)]
    assert [(w["covers"], w["broad"]) for w in server.http.get("/v1/waivers").json()] == [(covers, False)]


def test_findings_that_are_called_wrong_ease_their_rule_until_it_is_restored(server):
    def decision(number):
        row = home_path(f"u{number}", action_id=str(number), session_id=str(number))
        return server.http.post("/v1/gate", json=row).json()["decision"]

    for number in range(10):
        decision(number)
        server.http.post("/v1/ratings", json={"action_id": str(number), "right": number > 2})
    learn(server.home)
    assert [(r["rule"], r["overturned"]) for r in server.http.get("/v1/rules/eased").json()] == [
        ("hardcoded_path", 3)
    ]
    assert decision(10) == "warn"
    statuses = [
        server.http.post("/v1/rules/restore", json={"rule": "hardcoded_path"}).status_code for _ in "12"
    ]
    assert (statuses, decision(11)) == ([200, 404], "block")


@pytest.mark.parametrize("fault", [{"minutes": 0}, {"minutes": 1e99}, {"session": "s"}, {"reason": "\ud83d"}])
def test_a_bad_order_halts_nobody(server, fault):
    body, kind = json.dumps({"agent": "coder"} | fault), {"Content-Type": "application/json"}
    assert server.http.post("/v1/halts", content=body, headers=kind).status_code == 422
    assert passes(server)


def test_orders_need_the_right_to_review(start_server, monkeypatch):
    monkeypatch.setenv("AGENTS_TOKEN", token := noise(32))
    rights = {"rights": ["produce", "read"], "env": "AGENTS_TOKEN"}
    server = start_server(server={"tokens": {"agents": rights}})
    server.http.headers["Authorization"] = f"Bearer {token}"
    for route in ("halts", "resume", "allow", "allow/revoke", "ratings", "rules/restore"):
        assert server.http.post(f"/v1/{route}", json={}).status_code == 403
    assert server.http.get("/v1/halts").json() == []
