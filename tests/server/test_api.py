import gzip
import json
from datetime import date

import pytest

from errata.schemas.errors import BadMessage, Unavailable
from errata.schemas.events.actions import Action, Feedback
from errata.schemas.events.audit import Resolution, Review
from errata.schemas.events.delivery import DeadLetter
from errata.schemas.events.findings import Correction
from errata.schemas.events.gate import GateDecision
from tests.support.builders import NOON, action
from tests.support.secrets import GITHUB_TOKEN, noise

ROW = {"agent": "coder", "action_type": "shell", "input": {"command": "ls"}}
HARD_CODED = {
    "agent": "coder",
    "action_type": "file_write",
    "input": {"path": "src/app.py", "content": 'DATA = "/home/alice/data"\n'},
}
SPAN = {
    "traceId": "5b" * 16,
    "spanId": "e1" * 8,
    "name": "execute_tool search",
    "startTimeUnixNano": "1767622825000000000",
    "endTimeUnixNano": "1767622826000000000",
    "attributes": [{"key": "gen_ai.operation.name", "value": {"stringValue": "execute_tool"}}],
}


def export(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


def test_each_item_of_a_batch_has_its_own_result(start_server):
    server = start_server(limits={"action_bytes": 1000})
    bad = [{"agent": GITHUB_TOKEN}, 7, ROW | {"input": "x" * 2000}]
    answer = server.http.post("/v1/actions", json=[ROW | {"action_id": "a"}, *bad, ROW | {"action_id": "b"}])

    results = answer.json()["results"]
    assert (answer.status_code, answer.json()["accepted"], answer.json()["rejected"]) == (200, 2, 3)
    assert [result["action_id"] for result in results] == ["a", None, None, None, "b"]
    assert "action_type" in results[1]["error"]
    assert "limits.action_bytes" in results[3]["error"]
    assert [(a.action_id, a.origin) for a in server.home.store.events(Action)] == [
        ("a", "live"),
        ("b", "live"),
    ]
    letters = server.home.store.events(DeadLetter)
    assert len(letters) == 3
    assert not any(GITHUB_TOKEN.encode() in letter.payload for letter in letters)


def test_a_batch_with_nothing_right_in_it_is_no_success(server):
    assert server.http.post("/v1/actions", json={"agent": "a"}).status_code == 422


def test_a_retry_adds_nothing_but_a_repeat_without_a_time_does(server):
    rows = [ROW | {"action_id": "a"}, ROW | {"timestamp": "2026-01-05T14:23:45Z"}, ROW]
    for _ in range(2):
        server.http.post("/v1/actions", json=rows)
    assert len(server.events(Action)) == 4


def test_half_an_emoji_and_nan_cost_nothing(server):
    body = '{"agent": "a", "action_type": "t", "input": "cut \\ud83d", "output": {"score": NaN}}'
    assert server.http.post("/v1/actions", content=body).status_code == 200
    assert [(a.input, a.output) for a in server.events(Action)] == [("cut ?", {"score": None})]


@pytest.mark.parametrize(
    ("body", "encoding", "status"),
    [
        (gzip.compress(json.dumps(ROW).encode()), "gzip", 200),
        (gzip.compress(b" " * 200_000), "gzip", 413),
        (gzip.compress(json.dumps(ROW).encode())[:-9], "gzip", 400),
        (b"plain", "gzip", 400),
        (b"{}", "br", 415),
        (b" " * 200_000, "identity", 413),
        (b"[" * 50_000, "identity", 400),
        (b"{", "identity", 400),
        (json.dumps([ROW] * 3).encode(), "identity", 413),
    ],
    ids=["gzip", "bomb", "cut", "not-gzip", "brotli", "large", "deep", "broken", "many"],
)
def test_bodies(start_server, body, encoding, status):
    server = start_server(server={"body_bytes": 100_000, "batch_items": 2})
    answer = server.http.post("/v1/actions", content=body, headers={"Content-Encoding": encoding})
    assert answer.status_code == status
    assert len(server.events(Action)) == (status == 200)


def test_without_the_log_writes_are_503_and_the_gate_goes_on(server, monkeypatch):
    def refuse(*_):
        raise Unavailable("the disk is full")

    with monkeypatch.context() as outage:
        outage.setattr(server.home.log, "append", refuse)
        for path, body in (("/v1/actions", ROW), ("/v1/traces", export(SPAN))):
            answer = server.http.post(path, json=body)
            assert (answer.status_code, answer.headers["Retry-After"]) == (503, "2")
        outage.setattr(server.home.log, "end_offsets", refuse)
        server.services.probe()
        assert server.http.get("/readyz").status_code == 503
        assert server.http.get("/v1/corrections").status_code == 503
        assert server.http.get("/healthz").json()["log"] == "down"
        assert server.http.post("/v1/gate", json=HARD_CODED).json()["allowed"] is False
    server.services.probe()
    assert server.http.get("/readyz").status_code == 200
    assert [decision.decision for decision in server.events(GateDecision)] == ["block"]


def test_an_event_that_the_log_refuses_sinks_no_other(server, monkeypatch):
    append = server.home.log.append

    def with_a_low_limit(events):
        if any(getattr(event, "action_id", "") == "c" for event in events):
            raise BadMessage("larger than the topic takes")
        append(events)

    monkeypatch.setattr(server.home.log, "append", with_a_low_limit)
    results = server.http.post("/v1/actions", json=[ROW | {"action_id": n} for n in "abcd"]).json()["results"]
    assert [result["action_id"] for result in results] == ["a", "b", None, "d"]
    assert [action.action_id for action in server.events(Action)] == ["a", "b", "d"]
    assert [letter.reason for letter in server.events(DeadLetter)] == [results[2]["error"]]


def test_feedback_needs_its_action(server):
    rows = [{"agent": "a", "feedback_on": "a-1", "correct": False}, ROW]
    results = server.http.post("/v1/feedback", json=rows).json()["results"]
    assert [result["action_id"] for result in results] == ["a-1", None]
    assert [type(event) for event in server.events(Action, Feedback)] == [Feedback]


def test_the_gate_sees_a_secret_that_is_never_stored(server):
    row = HARD_CODED | {"input": {"path": "src/app.py", "content": f'TOKEN = "{GITHUB_TOKEN}"\n'}}
    decision = server.http.post("/v1/gate", json=row).json()
    assert (decision["allowed"], decision["findings"][0]["rule"]) == (False, "secret")
    assert GITHUB_TOKEN not in repr(server.events())
    assert server.events(Action)[0].phase == "proposed"


@pytest.mark.parametrize("body", [[ROW], {"agent": "a"}, ROW | {"recent": 3}])
def test_the_gate_takes_one_action(server, body):
    assert server.http.post("/v1/gate", json=body).status_code == 422


def test_verification(server):
    row = {
        "agent": "notes",
        "action_type": "memory_write",
        "timestamp": "2026-02-26T10:00:00Z",
        "input": {"text": "I went to the dentist yesterday", "user": "ada"},
        "output": {"resolved_date": "2026-01-01"},
    }
    verified = server.http.post("/v1/verify", json=row).json()
    assert verified["passed"] is False
    assert verified["dates"][0]["value"] == "2026-02-25"
    assert server.events(Action) == []


def test_corrections_are_read_by_cursor(server):
    def correct(name, agent):
        given = {"corrected_by": "human", "output": {"label": "b"}, "confidence": 0.9, "reason": "said so"}
        server.home.append([Correction(id=name, time=NOON, action_id=name, agent=agent, **given)])

    def page(**query):
        found = server.http.get("/v1/corrections", params={"agent": "router", **query}).json()
        return [correction["id"] for correction in found["corrections"]], found["cursor"]

    correct("one", "router")
    correct("other", "coder")
    first, cursor = page()
    assert (first, page(after=cursor)) == (["one"], ([], cursor))
    correct("two", "router")
    assert page(after=cursor)[0] == ["two"]
    assert server.http.get("/v1/corrections?after=99.0.0.0").status_code == 422


def test_a_review_is_claimed_by_one_and_resolved_under_the_tokens_name(start_server, monkeypatch):
    tokens = {"ada": noise(20), "bo": noise(21)}
    for name, token in tokens.items():
        monkeypatch.setenv(name, token)
    server = start_server(server={"tokens": {n: {"env": n, "rights": ["read", "review"]} for n in tokens}})
    ada, bo = ({"Authorization": f"Bearer {token}"} for token in tokens.values())
    case = action("a/1", output={"label": "a"})
    about = {"action_id": "a/1", "agent": case.agent, "action_type": case.action_type, "output": case.output}
    asked = {"day": date(2026, 1, 5), "reason": "unsure", "priority": "high", "value": 1}
    server.home.append([case, Review(id="r", time=NOON, **about, **asked)])
    answer = {"action_id": "a/1", "expected": {"label": "b"}, "comment": f"see {GITHUB_TOKEN}"}

    assert server.http.post("/v1/reviews/claim", json={}, headers=ada).json()["claimed_by"] == "ada"
    assert server.http.post("/v1/reviews/claim", json={}, headers=bo).json() is None
    assert server.http.post("/v1/reviews/resolve", json=answer, headers=bo).status_code == 409
    assert server.http.post("/v1/reviews/resolve", json={"action": 1}, headers=ada).status_code == 422
    assert [w["review"]["action_id"] for w in server.http.get("/v1/reviews", headers=bo).json()] == ["a/1"]
    outcome = server.http.post("/v1/reviews/resolve", json=answer, headers=ada).json()

    assert (outcome["correction"]["output"], outcome["correction"]["author"]) == ({"label": "b"}, "ada")
    assert server.http.get("/v1/reviews", headers=bo).json() == []
    assert GITHUB_TOKEN not in repr(server.events(Resolution, Correction))


def test_spans_land_once_and_a_bad_one_is_a_partial_success(server):
    assert server.http.post("/v1/traces", json=export(SPAN)).json() == {}
    again = server.http.post("/v1/traces", json=export(SPAN, SPAN | {"spanId": ""}))
    assert (again.status_code, again.json()["partialSuccess"]["rejectedSpans"]) == (200, "1")
    assert [a.tool for a in server.events(Action)] == ["search"]


@pytest.mark.parametrize(("kind", "status"), [("application/x-protobuf", 400), ("text/plain", 415)])
def test_what_is_not_otlp_is_not_retried(server, kind, status):
    assert (
        server.http.post("/v1/traces", content=b"\xff", headers={"Content-Type": kind}).status_code == status
    )


def test_an_edge_server_on_kafka_builds_no_mirror(start_server, kafka, topic_prefix, tmp_path):
    server = start_server(is_home=False, kafka={"servers": kafka, "prefix": topic_prefix})
    assert server.http.post("/v1/actions", json=ROW).status_code == 200
    assert server.http.post("/v1/gate", json=ROW).json()["allowed"]
    assert server.http.get("/v1/reviews").status_code == 404
    assert not list(tmp_path.glob("home/*.sqlite"))
    assert len(server.events(Action, GateDecision)) == 3


def test_a_batch_may_be_shaped_like_a_file(server):
    lines = f"{json.dumps(ROW)}\r\n\n{json.dumps(ROW)}\n"
    for form in (
        {"json": {"actions": [ROW, ROW]}},
        {"content": lines, "headers": {"Content-Type": "application/x-ndjson"}},
    ):
        assert server.http.post("/v1/actions", **form).json()["accepted"] == 2
    assert len(server.events(Action)) == 4


def test_feedback_may_name_its_action_by_action_id(server):
    server.http.post("/v1/feedback", json={"agent": "a", "action_id": "a-1", "correct": False})
    assert [(event.action_id, event.correct) for event in server.events(Feedback)] == [("a-1", False)]


def test_json_sent_as_a_form_is_told_the_cure(server):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    answer = server.http.post("/v1/briefing", content='{"task": "x"}', headers=form)
    assert (answer.status_code, "application/json" in answer.json()["detail"]) == (415, True)
