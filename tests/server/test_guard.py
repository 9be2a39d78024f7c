import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from errata.schemas.events.actions import Action
from tests.support.secrets import noise

ROW = {"agent": "coder", "action_type": "shell", "input": {"command": "ls"}}
TOKENS = {"produce": noise(20), "read": noise(21), "review": noise(22)}


@pytest.fixture
def tokens(monkeypatch):
    for right, token in TOKENS.items():
        monkeypatch.setenv(f"TOKEN_{right}", token)
    return {right: {"env": f"TOKEN_{right}", "rights": [right]} for right in TOKENS}


def test_a_page_in_the_browser_can_not_reach_it(server):
    refused = [
        {"Origin": "https://example.com"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
        {"Host": "example.com", "Origin": "http://example.com", "Sec-Fetch-Site": "same-origin"},
        {"Host": "127.0.0.1.example.com"},
        {"Host": "[broken"},
    ]
    for headers in refused:
        assert server.http.post("/v1/actions", json=ROW, headers=headers).status_code == 403, headers
    assert server.events(Action) == []
    for headers in ({"Origin": server.url}, {"Host": "localhost:1"}, {"Host": "[::1]:8742"}):
        assert server.http.post("/v1/actions", json=ROW, headers=headers).status_code == 200, headers


def test_a_link_from_another_site_opens_but_a_frame_does_not(server):
    def status(destination):
        headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": destination}
        return server.http.get("/v1/reviews", headers=headers).status_code

    assert (status("document"), status("iframe"), status("script")) == (200, 403, 403)


def test_every_route_needs_its_own_right(start_server, tokens):
    server = start_server(server={"tokens": tokens})
    paths = server.http.get("/openapi.json").json()["paths"]
    routes = [
        (m, path, op["tags"][0]) for path, ops in paths.items() for m, op in ops.items() if "/v1/" in path
    ]
    assert len(routes) >= 11
    for method, path, tag in routes:
        needed = "read" if method == "get" else tag
        assert server.http.request(method, path, json={}).status_code == 401
        for right, token in [*TOKENS.items(), ("none", noise(23))]:
            status = server.http.request(
                method, path, json={}, headers={"Authorization": f"Bearer {token}"}
            ).status_code
            assert (
                status not in (401, 403) if right == needed else status == (401 if right == "none" else 403)
            )
    assert server.http.get("/readyz", headers={"Host": "10.1.2.3"}).status_code == 200


@pytest.mark.parametrize(("allowed", "status"), [([], 200), (["Errata"], 200), (["other"], 403)])
def test_beyond_loopback_it_answers_to_its_names(start_server, tokens, allowed, status):
    server = start_server(server={"host": "0.0.0.0", "tokens": tokens, "allowed_hosts": allowed})
    headers = {"Host": "errata:8742", "Authorization": f"Bearer {TOKENS['read']}"}
    assert server.http.get("/v1/reviews", headers=headers).status_code == status


@pytest.mark.parametrize(("at_once", "gate_status"), [(1, 429), (2, 200)])
def test_a_slow_log_gives_429_and_leaves_room_for_the_gate(start_server, monkeypatch, at_once, gate_status):
    server = start_server(server={"requests_at_once": at_once})
    entered, go_on = threading.Event(), threading.Event()
    monkeypatch.setattr(server.home.log, "append", lambda _: (entered.set(), go_on.wait(60)))
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(server.http.post, "/v1/actions", json=ROW)
        entered.wait(60)
        second, gate = (server.http.post(path, json=ROW) for path in ("/v1/actions", "/v1/gate"))
        was_waiting = not slow.done()
        go_on.set()
    assert (second.status_code, second.headers["Retry-After"], gate.status_code) == (429, "2", gate_status)
    assert was_waiting
    assert slow.result().status_code == 200
