import asyncio
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from errata import Errata
from errata.schemas.events.actions import Action, Usage
from errata.schemas.events.gate import GateDecision
from errata.schemas.events.sessions import SessionEnd
from tests.support import desks

ORDER = {"order_id": "A-1042"}
LOOK, REFUND = ("get_order", ORDER), ("refund", ORDER)


@pytest.mark.parametrize("how", ["sync", "async", "stream"])
def test_a_call_is_blocked_and_the_model_reads_why_looks_the_order_up_and_succeeds(framework, shop, how):
    desk = framework(shop.client, shop.tools, [REFUND, LOOK, REFUND, "It is on its way."])
    assert desk.ask("Refund A-1042, please.", how) == "It is on its way."
    assert "blocked" in desk.read[0]
    assert "Look the order up before you refund it." in desk.read[0]
    assert (desk.read[2], shop.refunded) == ("refunded", ["A-1042"])
    assert [d.decision for d in shop.events(GateDecision)] == ["block", "allow", "allow"]

    done = sorted(shop.done(), key=lambda action: action.time)
    steps = "user_message llm_call llm_call get_order llm_call refund llm_call message"
    assert [action.tool or action.action_type for action in done] == steps.split()
    assert (done[0].input, done[-1].input) == (
        {"text": "Refund A-1042, please."},
        {"text": "It is on its way."},
    )
    assert (done[5].input["arguments"], done[5].output, done[5].model) == (
        ORDER,
        {"text": "refunded"},
        "scripted",
    )
    [end] = shop.events(SessionEnd)
    assert {action.session_id for action in shop.events(Action)} == {end.session_id}
    usages = [call.usage for call in shop.done("llm_call")]
    if (framework, how) == (desks.PydanticAI, "stream"):  # its scripted model estimates a stream's tokens
        assert all(usage.input_tokens and usage.output_tokens for usage in usages)
    else:
        assert usages == [Usage(input_tokens=40, cached_tokens=60, output_tokens=5)] * 4


def test_a_warning_follows_the_result_and_is_not_stored_in_it(framework, shop):
    desk = framework(shop.client, shop.tools, [LOOK, REFUND, "Done."])
    desk.ask("Where is A-1042?")
    assert desk.read[1].startswith("refunded\n\nThis call ran, with a warning.")
    assert "The user asked for no refund." in desk.read[1]
    assert shop.done("tool_call")[1].output == {"text": "refunded"}


def test_a_gate_that_only_observes_changes_nothing_for_the_model(framework, shop):
    with Path("errata.yml").open("a") as settings:
        settings.write("gate: {mode: observe}")
    with Errata("desk") as client:
        desk = framework(client, shop.tools, [REFUND, "Done."])
        desk.ask("Refund A-1042.")
    assert (desk.read, [d.decision for d in shop.events(GateDecision)]) == (["refunded"], ["block"])


def test_a_model_may_be_blocked_again_and_again(framework, shop):
    desk = framework(shop.client, shop.tools, [REFUND] * 4 + ["I can't."])
    assert (desk.ask("Refund A-1042."), shop.refunded) == ("I can't.", [])


@pytest.mark.parametrize("named_by", ["framework", "session"])
def test_a_conversation_is_one_session_with_each_turn_once(framework, shop, named_by, caplog):
    desk = framework(shop.client, shop.tools, [LOOK, "It was 30.", REFUND, "Done."])
    for text in ("How much was A-1042?", "Refund it."):
        with ExitStack() as stack:
            if named_by == "session":
                stack.enter_context(shop.client.session("chat-1", user_id="u-9"))
            desk.ask(text, conversation="chat-1" if named_by == "framework" else "other")
    assert desk.read[1] == "refunded"
    assert [turn.input["text"] for turn in shop.done("user_message")] == [
        "How much was A-1042?",
        "Refund it.",
    ]
    user = "u-9" if named_by == "session" else None
    assert {(action.session_id, action.user_id) for action in shop.done()} == {("chat-1", user)}
    assert (len(shop.events(SessionEnd)), caplog.text) == (2, "")


@pytest.mark.parametrize("framework", [desks.OpenAIAgents, desks.LangChain])
def test_a_conversation_with_no_name_is_complained_of(framework, shop, caplog):
    desk = framework(shop.client, shop.tools, ["Hello.", "Goodbye."])
    desk.ask("Hello.")
    assert not caplog.text
    desk.ask("Goodbye.")
    assert "errata.session(" in caplog.text


def test_runs_at_the_same_time_keep_their_own_sessions(framework, shop):
    careful = framework(shop.client, shop.tools, [LOOK, LOOK, "Seen."])
    hasty = framework(shop.client, shop.tools, [LOOK, REFUND, "Done."])
    blind = framework(shop.client, shop.tools, [REFUND, REFUND, "Sorry."])

    async def together():
        await asyncio.gather(*(desk.arun("Refund A-1042.", None) for desk in (careful, hasty, blind)))

    asyncio.run(together())
    assert (hasty.read[1], shop.refunded) == ("refunded", ["A-1042"])
    assert len({action.session_id for action in shop.done()}) == 3


def test_a_tool_that_raises_has_failed_whatever_the_framework_makes_of_it(framework, shop):
    desk = framework(shop.client, shop.tools, [("get_order", {"order_id": "B-7"}), "Not found."])
    if framework in (desks.PydanticAI, desks.LangChain):
        with pytest.raises(KeyError):
            desk.ask("Refund B-7.")
    else:
        desk.ask("Refund B-7.")
    [call] = shop.done("tool_call")
    assert "KeyError" in call.error
    assert len(shop.events(SessionEnd)) == 1


@pytest.mark.parametrize("framework", [desks.PydanticAI, desks.LangChain])
def test_a_model_that_fails_is_recorded(framework, shop):
    with pytest.raises(TimeoutError):
        framework(shop.client, shop.tools, [TimeoutError()]).ask("Hello.")
    assert [call.error for call in shop.done("llm_call")] == ["TimeoutError"]


def test_an_identifier_from_the_instructions_is_no_invention(framework, shop):
    def close(shop_id: str) -> str:
        """Close a shop."""
        return "closed"

    desk = framework(
        shop.client, [close], [("close", {"shop_id": s}) for s in ("S-7741", "S-9152")] + ["Done."]
    )
    desk.ask("Close up.")
    assert desk.read[0] == "closed"
    assert "Don't guess an identifier." in desk.read[1]


def test_a_tool_that_is_tracked_too_is_one_action_and_what_it_does_joins_it(framework, shop):
    @shop.client.track(gate=True)
    def refund(order_id: str) -> str:
        """Pay an order back."""
        shop.client.record("bank_transfer", {"order_id": order_id})
        return "refunded"

    desk = framework(shop.client, [shop.get_order, refund], [LOOK, REFUND, "Done."])
    desk.ask("Refund A-1042.")
    [_, call], [transfer] = shop.done("tool_call"), shop.done("bank_transfer")
    assert desk.read[1] == "refunded"
    assert (transfer.parent_id, transfer.session_id) == (call.action_id, call.session_id)


def test_a_block_inside_a_tool_reaches_the_model(framework, shop):
    def tidy() -> str:
        """Tidy up."""
        with shop.client.action("shell", {"command": "rm -rf ~"}, gate=True):
            return "tidied"

    desk = framework(shop.client, [tidy], [("tidy", {}), "I can't."])
    assert desk.ask("Tidy up.") == "I can't."
    assert "blocked" in desk.read[0].lower()
    assert "findings" not in desk.read[0]
    assert "This deletes ~." in desk.read[0]


def test_a_subagents_calls_count_as_its_parents_and_its_prompt_is_not_the_users(framework, shop):
    clerk = framework(shop.client, shop.tools, [REFUND, "Done."])

    async def delegate(task: str) -> str:
        """Give a task to the clerk."""
        return await clerk.arun(task, None)

    script = [LOOK, ("delegate", {"task": "Refund A-1042."}), "Done."]
    framework(shop.client, [shop.get_order, delegate], script).ask("Where is A-1042?", "async", "chat-1")
    assert clerk.read[0].startswith("refunded")
    assert "The user asked for no refund." in clerk.read[0]
    [refund] = [call for call in shop.done("tool_call") if call.tool == "refund"]
    assert (refund.session_id.partition("/")[0], refund.tags) == ("chat-1", ["subagent"])
    assert (len(shop.done("llm_call")), len(shop.events(SessionEnd))) == (5, 1)


@pytest.fixture
def traced(framework, server):
    """Has the framework's usual instrumentation send each span to the server as it ends."""
    from openinference.instrumentation.langchain import LangChainInstrumentor
    from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor
    from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
    from opentelemetry.sdk.trace import SpanProcessor, TracerProvider
    from pydantic_ai import Agent, InstrumentationSettings

    class Exporter(SpanProcessor):
        def on_end(self, span):
            body, headers = (
                encode_spans([span]).SerializeToString(),
                {"content-type": "application/x-protobuf"},
            )
            sent.append(server.http.post("/v1/traces", content=body, headers=headers).status_code)

    provider, sent = TracerProvider(), []
    provider.add_span_processor(Exporter())
    if framework is desks.PydanticAI:
        Agent.instrument_all(InstrumentationSettings(tracer_provider=provider))
        yield sent
        Agent.instrument_all(False)
    else:
        instrumentor = (
            OpenAIAgentsInstrumentor() if framework is desks.OpenAIAgents else LangChainInstrumentor()
        )
        instrumentor.instrument(tracer_provider=provider)
        yield sent
        instrumentor.uninstrument()


@pytest.mark.parametrize("how", ["sync", "stream"])
def test_what_also_comes_by_otlp_is_stored_once(framework, shop, server, traced, how):
    with Errata("desk", url=server.url) as client:
        framework(client, shop.tools, [LOOK, "It was 30."]).ask("How much was A-1042?", how)
    assert traced.count(200) == len(traced) >= 4
    done = [action.action_type for action in server.events(Action) if action.phase == "completed"]
    assert sorted(done) == ["llm_call", "llm_call", "message", "tool_call", "user_message"]


def test_the_spans_of_an_agent_that_is_not_watched_are_stored(framework, shop, server, traced):
    framework(shop.client, shop.tools, ["Hello."]).ask("Hello.")
    framework(desks.NOBODY, shop.tools, [REFUND, "Done."]).ask("Refund A-1042.")
    assert [action.tool for action in server.events(Action) if action.tool] == ["refund"]


def test_no_framework_is_imported_until_it_is_asked_for():
    code = "import sys; from errata import Errata; Errata('a').track(len)([]); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"agents", "pydantic_ai", "langchain_core", "langgraph", "opentelemetry"} & set(loaded)
