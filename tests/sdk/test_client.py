import asyncio
import inspect
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from pydantic import BaseModel

import errata
from errata import Blocked, Errata, ErrataError
from errata.schemas.events.actions import Action, Feedback
from errata.schemas.events.delivery import DeadLetter
from errata.schemas.events.findings import Correction
from errata.schemas.events.gate import GateDecision
from tests.support.builders import NOON
from tests.support.kafka_broker import free_ports

HARD_CODED = {"path": "src/app.py", "content": 'DATA = "/home/alice/data"\n'}


class Connected:
    def __init__(self, client, home, server=None):
        self.client, self.home, self._server = client, home, server

    def events(self, *kinds):
        assert self.client.flush(60)
        self.home.sync()
        return (self._server or self.home.store).events(*kinds)


@pytest.fixture
def local(home):
    with Errata("coder", version="v1") as client:
        yield Connected(client, home)


@pytest.fixture(params=["embedded", "server", "kafka"])
def anywhere(request):
    server = request.getfixturevalue("server") if request.param == "server" else None
    home = request.getfixturevalue("kafka_home" if request.param == "kafka" else "home")
    with Errata("coder", url=server and server.url) as client:
        yield Connected(client, home, server)


def test_actions_feedback_and_rejects_reach_every_destination(anywhere):
    client = anywhere.client
    action_id = client.record("intent", {"text": "hi"}, {"label": "greeting"}, own_field=1)
    client.feedback(action_id, expected={"label": "other"})
    client.record("", {"text": "no type"})

    action, feedback = anywhere.events(Action, Feedback)
    assert (action.action_id, action.output, action.extra) == (
        action_id,
        {"label": "greeting"},
        {"own_field": 1},
    )
    assert (feedback.action_id, feedback.disputes) == (action_id, True)
    assert "action_type" in anywhere.events(DeadLetter)[0].reason
    assert (client.stats.sent, client.stats.rejected, client.stats.dropped) == (2, 1, 0)


def test_a_blocked_block_never_runs(anywhere):
    with (
        pytest.raises(Blocked, match="/home/alice") as blocked,
        anywhere.client.action("file_write", HARD_CODED, gate=True),
    ):
        pytest.fail("it ran")
    assert blocked.value.decision.findings[0].rule == "hardcoded_path"
    assert [action.phase for action in anywhere.events(Action)] == ["proposed"]


def test_the_gate_knows_of_failures_that_are_still_on_their_way(anywhere):
    rules = []
    for _ in range(4):
        with anywhere.client.action("shell", {"command": "make test"}, gate=True) as run:
            run.error = "make: *** No rule to make target 'test'.  Stop."
        rules.append({finding.rule for finding in run.decision.findings})
        if len(rules) == 1:
            anywhere.client.flush()  # this one it hears of twice, and must count once
    assert ["repetitive_errors" in found for found in rules] == [False, False, False, True]


def test_corrections_are_followed_from_a_cursor(anywhere):
    def correct(name, agent="coder"):
        given = {"corrected_by": "human", "output": {"label": "b"}, "confidence": 0.9, "reason": "said so"}
        anywhere.home.append([Correction(id=name, time=NOON, action_id=name, agent=agent, **given)])

    async def follow(cursor):
        asyncio.get_running_loop().call_later(0.1, correct, "two")
        return (await anext(aiter(anywhere.client.corrections(cursor, follow=True)))).id

    correct("one")
    correct("other", agent="router")
    corrections = anywhere.client.corrections()
    assert [correction.id for correction in corrections] == ["one"]
    assert asyncio.run(follow(corrections.cursor)) == "two"
    with pytest.raises(ErrataError, match="not from this log"):
        list(anywhere.client.corrections("99"))
    assert anywhere.client.briefing("anything") == ""


@pytest.mark.parametrize(("policy", "allowed"), [("open", True), ("closed", False)])
def test_a_gate_out_of_reach_is_open_or_closed_and_counted(server, policy, allowed):
    Path("errata.yml").write_text(f"sdk: {{gate_unreachable: {policy}}}")
    server.stop()
    with Errata("coder", url=server.url) as client:
        decisions = [
            client.check("shell", {"command": "ls"}),
            asyncio.run(client.acheck("shell", {"command": "ls"})),
        ]
        assert asyncio.run(client.abriefing("a task")) == ""
        server.start()
        assert client.flush(60)
    assert [(d.decision, d.allowed) for d in decisions] == [("not_evaluated", allowed)] * 2
    assert [(d.decision, d.allowed) for d in server.events(GateDecision)] == [("not_evaluated", allowed)] * 2


def test_a_block_keeps_its_first_input_its_error_and_its_children(local):
    messages = ["hello"]

    def chat():
        with local.client.action("llm_call", {"messages": messages}) as call:
            messages.append("added later")
            call.update(usage={"input_tokens": 3})
            local.client.record("child")
            raise KeyError("lost")

    with local.client.session("s-1", task="greet", user_id="u"), pytest.raises(KeyError):
        chat()
    local.client.record("after")

    child, call, after = local.events(Action)
    assert (call.input, call.error, call.usage.input_tokens) == (
        {"messages": ["hello"]},
        "KeyError: 'lost'",
        3,
    )
    assert (call.session_id, call.context, call.user_id, call.version) == (
        "s-1",
        {"task": "greet"},
        "u",
        "v1",
    )
    assert call.duration_ms > 0
    assert (child.parent_id, after.parent_id, after.session_id) == (call.action_id, None, None)


def test_an_error_or_output_is_kept_however_it_is_given(local):
    local.client.record("t", error=TimeoutError())
    with local.client.action("t") as action:
        action.update(output={"text": "half"}, error=KeyError("lost"))
    assert [(a.output, a.error) for a in local.events(Action)] == [
        (None, "TimeoutError"),
        ({"text": "half"}, "KeyError: 'lost'"),
    ]


def test_a_field_of_the_wrong_type_is_rejected_and_never_raised(local):
    with local.client.action("t", resource_usage=12):
        pass
    assert "resource_usage" in local.events(DeadLetter)[0].reason


def test_large_recent_actions_do_not_keep_the_gate_from_reviewing(start_server):
    with Errata("coder", url=start_server(server={"body_bytes": 20_000}).url) as client:
        for _ in range(6):
            client.record("llm_call", {"messages": ["word " * 1_500]})
        assert client.check("file_write", HARD_CODED).decision == "block"


def test_the_decorator_keeps_each_kind_of_function(local):
    track = local.client.track

    class Tools:
        @track
        def add(self, a, *more, scale=1):
            return (a + sum(more)) * scale

    @track("answer")
    async def answer(user_query):
        return "yes"

    @track("llm_call")
    def stream():
        try:
            sent = yield "a"
            yield sent
        except ValueError:
            yield "c"
        return "end"

    @track("llm_call")
    async def astream():
        try:
            yield (yield 1)
        except ValueError:
            yield 3

    async def drive():
        chunks = astream()
        got = [await anext(chunks), await chunks.asend(2), await chunks.athrow(ValueError())]
        return await answer("ok?"), got + [chunk async for chunk in chunks]

    assert inspect.iscoroutinefunction(answer)
    assert Tools().add(1, 2, scale=2) == 6
    chunks, abandoned = stream(), stream()
    assert [next(chunks), chunks.send("b"), chunks.throw(ValueError())] == ["a", "b", "c"]
    with pytest.raises(StopIteration, match="end"):
        next(chunks)
    next(abandoned)
    abandoned.close()
    assert asyncio.run(drive()) == ("yes", [1, 2, 3])

    assert [(a.input, a.output, a.error, a.parent_id) for a in local.events(Action)] == [
        ({"tool": "add", "arguments": {"a": 1, "more": [2], "scale": 2}}, 6, None, None),
        ({}, {"text": "abc"}, None, None),
        ({}, {"text": "a"}, None, None),
        ({"user_query": "ok?"}, {"text": "yes"}, None, None),
        ({}, {"items": [1, 2, 3]}, None, None),
    ]


def test_tasks_keep_their_own_sessions(home):
    async def converse(client, name):
        with client.session(name):
            async with client.action("shell", {"command": f"echo {name}"}, gate=True):
                await asyncio.sleep(0.01)
            client.record("shell", {"command": f"echo {name}"})

    async def main():
        async with Errata("coder") as client:
            await asyncio.gather(converse(client, "a"), converse(client, "b"))
            assert await client.aflush(60)

    asyncio.run(main())
    seen = [(action.session_id, action.input["command"]) for action in home.store.events(Action)]
    assert sorted(seen) == [("a", "echo a")] * 3 + [("b", "echo b")] * 3


def test_a_session_is_entered_with_async_with_too(local):
    async def main():
        async with local.client.session(task="greet") as session_id:
            local.client.record("message")
        local.client.record("message")
        return session_id

    session_id = asyncio.run(main())
    inside, after = local.events(Action)
    assert (inside.session_id, inside.context, after.session_id) == (session_id, {"task": "greet"}, None)


def test_a_context_of_the_callers_own_keeps_the_sessions_task_and_cwd(local):
    with local.client.session(task="greet", cwd="/srv", context={"tenant": "a", "turn": 0}):
        local.client.record("message", context={"turn": 1})

    assert local.events(Action)[0].context == {"task": "greet", "cwd": "/srv", "tenant": "a", "turn": 1}


def test_a_session_is_not_entered_inside_itself(local):
    session = local.client.session("s-1")
    with session, pytest.raises(ErrataError, match="already running"), session:
        pass
    local.client.record("message")
    assert local.events(Action)[0].session_id is None


@pytest.mark.parametrize(
    "usage",
    [
        {"input_tokens": 30, "cached_tokens": 20, "output_tokens": 9},
        {"prompt_tokens": 50, "completion_tokens": 9, "prompt_tokens_details": {"cached_tokens": 20}},
        {"input_tokens": 50, "output_tokens": 9, "input_tokens_details": {"cached_tokens": 20}},
        {
            "input_tokens": 5,
            "output_tokens": 9,
            "cache_read_input_tokens": 20,
            "cache_creation_input_tokens": 25,
        },
    ],
    ids=["errata", "openai-chat", "openai-responses", "anthropic"],
)
def test_a_providers_usage_is_counted_without_overlap(local, usage):
    with local.client.action("llm_call") as call:
        call.update(usage=usage | {"cost_usd": 0.5})

    used = local.events(Action)[0].usage
    assert (used.input_tokens, used.cached_tokens, used.output_tokens, used.cost_usd) == (30, 20, 9, 0.5)


def test_no_value_raises_into_the_agent_or_costs_the_action(local):
    class Model(BaseModel):
        label: str

    @dataclass
    class Point:
        x: int

    class Unprintable:
        def __str__(self):
            raise RuntimeError

    loop = []
    loop.append(loop)
    expected = [
        (Model(label="a"), {"label": "a"}),
        (Point(1), {"x": 1}),
        ({1: {2}, "b": b"\xff"}, {"1": [2], "b": "\ufffd"}),
        (Path("a"), "a"),
        ("\ud83d", "?"),
        (float("nan"), None),
        (2**70, str(2**70)),
        (loop, "<list, which JSON can't hold>"),
        (Unprintable(), "<Unprintable, which JSON can't hold>"),
    ]
    for value, _ in expected:
        with local.client.action("odd", value, resource_usage={"memory_mb": 1}) as span:
            span.output = value
    assert [(a.input, a.output) for a in local.events(Action)] == [(stored, stored) for _, stored in expected]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"url": "localhost:8742"}, "url: write it as http://"),
        ({"url": "http://localhost:port"}, "not a server's address"),
        ({"kafka": "kafka://x"}, "host:port"),
        ({"url": "http://localhost", "kafka": "localhost"}, "either"),
        ({"config": "missing.yml"}, "missing.yml"),
        ({"agent": " "}, "agent's name"),
    ],
)
def test_bad_settings_raise_at_once(options, cause):
    with pytest.raises(ErrataError, match=cause):
        Errata(**{"agent": "coder"} | options)


def test_an_argument_wins_over_the_environment(home, monkeypatch):
    monkeypatch.setenv("ERRATA_URL", f"http://127.0.0.1:{free_ports(1)[0]}")
    with Errata("coder") as client:
        client.record("t")
    assert [path.name[:6] for path in (home.folder / "spool").iterdir()] == ["server"]
    with Errata("coder", kafka=f"127.0.0.1:{free_ports(1)[0]}") as client:
        client.record("t")
        client.flush(0)
        assert len(list((home.folder / "spool").glob("kafka-*/*.v1"))) == 1


def test_importing_loads_nothing_heavy():
    code = "import sys; from errata import Errata; Errata('a').record('t'); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"faust", "kafka", "duckdb", "numpy", "onnxruntime", "fastapi", "httpx"}


def test_every_public_name_is_there():
    assert [getattr(errata, name).__name__ for name in dir(errata)] == errata.__all__
    assert not hasattr(errata, "Client")
