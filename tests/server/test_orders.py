"""Halts and waivers over HTTP. The commands here are data: nothing runs them."""

import json

import pytest

from errata.schemas.events.gate import Rating
from tests.support.coding import shell
from tests.support.secrets import GITHUB_TOKEN, noise


def passes(server, command="ls", **fields):
    return server.http.post("/v1/gate", json=shell(command, **fields)).json()["allowed"]


def test_a_halt_holds_until_it_is_resumed(server):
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
    assert [rating.right for rating in server.events(Rating)] == [False]
    assert server.http.post("/v1/allow/revoke", json={"action_id": "a"}).json() == [allowed["waiver"]]
    assert not passes(server, wipe)
    assert server.http.post("/v1/allow", json={"action_id": "unknown"}).status_code == 404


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
    for route in ("halts", "resume", "allow", "allow/revoke"):
        assert server.http.post(f"/v1/{route}", json={}).status_code == 403
    assert server.http.get("/v1/halts").json() == []
