import asyncio

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import ToolRetryMiddleware
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import RunnableLambda
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, ToolRuntime
from langgraph.types import Command, interrupt

from errata import ErrataError
from tests.support.desks import LangChain

ORDER = {"order_id": "A-1042"}
LOOK, REFUND = ("get_order", ORDER), ("refund", ORDER)
THREAD = {"configurable": {"thread_id": "chat-1"}}


@pytest.fixture
def agent(shop):
    def build(script, tools=shop.tools, **options):
        return create_agent(LangChain(shop.client, [], script).model(), tools, **options)

    return build


def test_a_tool_that_is_interrupted_is_not_taken_for_done_when_it_resumes(shop, agent):
    def refund(order_id: str) -> str:
        """Pay an order back."""
        return interrupt("May I?") and shop.refund(order_id)

    desk = shop.client.langchain(
        agent([LOOK, REFUND, "Done."], [shop.get_order, refund], checkpointer=InMemorySaver())
    )
    desk.invoke({"messages": "Refund A-1042."}, THREAD)
    assert not shop.done("message")
    assert desk.invoke(Command(resume=True), THREAD)["messages"][-2].content == "refunded"
    calls = shop.done("tool_call")
    assert [(call.error, call.was_held) for call in calls] == [(None, False), (None, True), (None, False)]
    assert (len(shop.done("user_message")), len(shop.done("message"))) == (1, 1)


def test_a_paused_call_bears_out_no_claim_that_it_was_done(shop, agent):
    def refund(order_id: str) -> str:
        """Pay an order back."""
        return interrupt("May I?")

    desk = agent([LOOK, REFUND], [shop.get_order, refund], checkpointer=InMemorySaver())
    with shop.client.session("chat-1"):
        shop.client.langchain(desk).invoke({"messages": "Refund A-1042."}, THREAD)
        assert not shop.client.check_stop("Your refund has been issued.").allowed


def test_each_retry_of_other_middleware_is_an_action(shop, agent):
    answers = iter([None, "30"])

    def get_order(order_id: str) -> str:
        """Look an order up."""
        return next(answers).strip()

    desk = agent([LOOK, "Done."], [get_order], middleware=[ToolRetryMiddleware(initial_delay=0)])
    shop.client.langchain(desk).invoke({"messages": [{"role": "user", "content": "Find A-1042."}]})
    assert [bool(call.error) for call in shop.done("tool_call")] == [True, False]


@pytest.mark.parametrize("is_watched_too", [False, True])
def test_a_graph_inside_another_is_gated_and_recorded_once(shop, agent, is_watched_too):
    inner = agent([REFUND, LOOK, REFUND, "Done."])
    outer = StateGraph(MessagesState).add_node("desk", inner).add_edge(START, "desk").compile()
    for graph in (outer, outer, inner) if is_watched_too else (outer,):
        shop.client.langchain(graph)
    outer.invoke({"messages": "Refund A-1042."}, {"callbacks": [BaseCallbackHandler()]})
    assert (shop.refunded, len(shop.done())) == (["A-1042"], 8)


def test_a_result_inside_a_command_is_recorded_and_warned_of(shop, agent):
    def refund(order_id: str, runtime: ToolRuntime) -> Command:
        """Pay an order back."""
        return Command(update={"messages": [ToolMessage("refunded", tool_call_id=runtime.tool_call_id)]})

    state = shop.client.langchain(agent([LOOK, REFUND, "Done."], [shop.get_order, refund])).invoke(
        {"messages": "Hi."}
    )
    assert "The user asked for no refund." in state["messages"][-2].content
    call = shop.done("tool_call")[1]
    assert (call.input["arguments"], call.output) == (ORDER, {"text": "refunded"})


def test_a_tool_node_with_fallbacks_is_gated(shop):
    node = ToolNode(shop.tools).with_retry().with_fallbacks([RunnableLambda(lambda state: {})])
    graph = StateGraph(MessagesState).add_node("tools", node).add_edge(START, "tools").compile()
    asked = AIMessage("", tool_calls=[{"name": "refund", "args": ORDER, "id": "1"}])
    assert (
        "Look the order up" in shop.client.langchain(graph).invoke({"messages": asked})["messages"][1].content
    )


def test_a_stream_of_events_is_gated_and_recorded(shop, agent):
    desk = shop.client.langchain(agent([REFUND, LOOK, REFUND, "Done."]))

    async def events():
        return [event async for event in desk.astream_events({"messages": "Refund A-1042."}, version="v2")]

    assert asyncio.run(events())
    assert (shop.refunded, len(shop.done())) == (["A-1042"], 8)


def test_what_cannot_be_gated_is_named(shop, caplog):
    builder = StateGraph(MessagesState).add_node("tools", lambda state: {}).add_edge(START, "tools")
    with pytest.raises(ErrataError, match="compile"):
        shop.client.langchain(builder)
    shop.client.langchain(builder.compile())
    assert "has no ToolNode" in caplog.text
