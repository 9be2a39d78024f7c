"""The official exporter, unmodified, against a real `errata serve`."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest
from google.protobuf.json_format import ParseDict
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor, SpanExportResult
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from errata.schemas.events.actions import Action
from errata.schemas.settings import Settings
from errata.streams.home import Home
from tests.ingest.agents_logs import AGENTS_LOGS, log_records
from tests.ingest.logs import LOGS
from tests.ingest.logs import span as flat_span

EXAMPLE = Path(__file__).parents[2] / "examples/langgraph-agent/agent.py"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """The server's address, and a function that gives an agent's actions."""
    folder = tmp_path_factory.mktemp("served")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "errata", "serve", "--edge", "--port", str(port)]
    server = subprocess.Popen(command, cwd=folder, env=os.environ | {"ERRATA_HOME": str(folder)})

    def actions_of(agent):
        with Home(folder, Settings()) as home:
            return sorted((a for a in home.store.events(Action) if a.agent == agent), key=lambda a: a.time)

    try:
        wait_for(server, port)
        yield f"http://127.0.0.1:{port}", actions_of
    finally:
        server.terminate()
        server.wait(60)


def wait_for(server, port):
    for _ in range(1200):
        assert server.poll() is None
        with socket.socket() as probe:
            if not probe.connect_ex(("127.0.0.1", port)):
                return
        time.sleep(0.1)
    pytest.fail("The server did not start.")


def test_each_span_lands_once_though_it_is_exported_twice(served):
    url, actions_of = served
    finished = InMemorySpanExporter()
    provider = TracerProvider(resource=Resource.create({"service.name": "builder"}))
    provider.add_span_processor(SimpleSpanProcessor(finished))
    span = provider.get_tracer("test").start_as_current_span
    call = {"gen_ai.tool.name": "bash", "gen_ai.tool.call.arguments": '{"command": "make"}'}
    with span("run", attributes={"gen_ai.operation.name": "invoke_agent"}):
        with span("chat", attributes={"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 9}):
            pass
        with span("GET /"):
            pass
        tool = span("tool", attributes={"gen_ai.operation.name": "execute_tool", **call})
        with pytest.raises(TimeoutError), tool:
            raise TimeoutError("too slow")

    for compression in (Compression.NoCompression, Compression.Gzip):
        exporter = OTLPSpanExporter(f"{url}/v1/traces", compression=compression, timeout=60)
        assert exporter.export(finished.get_finished_spans()) is SpanExportResult.SUCCESS

    run, chat, shell = actions_of("builder")
    assert (run.action_type, chat.usage.input_tokens, chat.parent_id) == ("agent_run", 9, run.action_id)
    assert (shell.input, shell.error) == ({"command": "make"}, "TimeoutError: too slow")
    assert run.trace_id == f"{finished.get_finished_spans()[0].context.trace_id:032x}"


def test_a_span_with_no_id_is_a_partial_success(served):
    request = {"resourceSpans": [{"scopeSpans": [{"spans": [{"name": "chat"}]}]}]}
    answer = httpx.post(f"{served[0]}/v1/traces", json=request, timeout=60)
    assert (answer.status_code, answer.json()["partialSuccess"]["rejectedSpans"]) == (200, "1")


def test_a_call_that_a_hook_and_the_logs_both_report_counts_once(served):
    url, actions_of = served
    httpx.post(
        f"{url}/v1/hooks/claude-code", json=LOGS["claude_code_hooks"][3], timeout=60
    ).raise_for_status()
    (export,) = AGENTS_LOGS["otlp_logs"]
    body = ParseDict(export, ExportLogsServiceRequest()).SerializeToString()
    headers = {"Content-Type": "application/x-protobuf"}
    assert httpx.post(f"{url}/v1/logs", content=body, headers=headers, timeout=60).status_code == 200
    assert httpx.post(f"{url}/v1/logs", json=export, timeout=60).json() == {}
    types = sorted(action.action_type for action in actions_of("claude-code"))
    assert types == ["file_edit", "llm_call", "message", "shell", "user_message"]


def test_a_prompt_that_a_hook_and_the_logs_both_report_counts_once(server):
    hook = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt_id": "p-1", "prompt": "Fix it."}
    server.http.post("/v1/hooks/claude-code", json=hook).raise_for_status()
    logged = log_records(("claude_code.user_prompt", {"prompt": "Fix it.", "prompt.id": "p-1"}))
    server.http.post("/v1/logs", json=logged).raise_for_status()
    assert [action.input for action in server.events(Action)] == [{"text": "Fix it."}]


def test_the_spans_that_repeat_qwen_codes_logs_are_passed_over(served):
    url, actions_of = served
    for scope in ("qwen-code", "other"):
        chat = flat_span(1, {"gen_ai.operation.name": "chat", "service.name": scope})
        request = {"resourceSpans": [{"scopeSpans": [{"scope": {"name": scope}, "spans": [chat]}]}]}
        httpx.post(f"{url}/v1/traces", json=request, timeout=60).raise_for_status()
    assert (len(actions_of("qwen-code")), len(actions_of("other"))) == (0, 1)


def test_the_langgraph_example(served):
    url, actions_of = served
    settings = {"OTEL_EXPORTER_OTLP_ENDPOINT": url, "LANGSMITH_TRACING": "false"}
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("OTEL_")}
    subprocess.run([sys.executable, EXAMPLE], env=inherited | settings, check=True, timeout=300)

    turn, run, *steps, reply = actions_of("order-desk")
    assert (turn.input, reply.input["text"]) == (
        {"text": "Where is order A-1042?"},
        "Your order shipped on Tuesday.",
    )
    assert [step.action_type for step in steps] == ["llm_call", "tool_call"] * 2 + ["llm_call"]
    assert {action.session_id for action in (run, *steps)} == {"ticket-7"}
    assert steps[0].context == {"task": "Where is order A-1042?"}
    assert "no order 1042" in steps[1].error
    assert (steps[3].tool, steps[3].output) == ("find_order", {"text": "shipped on Tuesday"})
