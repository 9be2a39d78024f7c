import asyncio
import sys
from pathlib import Path

import agents
import pytest
from agents.mcp import MCPServerStdio
from agents.testing import ScriptedModel, assistant_message, function_call

from errata import ErrataError
from tests.support.desks import OpenAIAgents

ORDER = {"order_id": "A-1042"}
LOOK, REFUND = ("get_order", ORDER), ("refund", ORDER)
MCP_SERVER = """
from mcp.server import MCPServer

server = MCPServer("shop")
server.tool(name="get_order")(lambda order_id: "30")
server.tool(name="refund")(lambda order_id: "refunded")
server.run()
"""


def agent(name, script, tools=(), **more):
    steps = [
        [assistant_message(step) if isinstance(step, str) else function_call(*step, call_id=f"{name}{n}")]
        for n, step in enumerate(script)
    ]
    tools = [agents.function_tool(tool) if callable(tool) else tool for tool in tools]
    return agents.Agent(name, model=ScriptedModel(steps), tools=tools, **more)


def run(start, asked="Refund A-1042.", **options):
    return asyncio.run(agents.Runner.run(start, asked, **options))


@pytest.mark.parametrize("link", [lambda target: target, agents.handoff])
def test_an_agent_that_is_handed_off_to_is_gated_in_the_same_session(shop, link):
    clerk = agent("clerk", [REFUND, LOOK, REFUND, "Done."], shop.tools)
    desk = agent("desk", [("transfer_to_clerk", {})], handoffs=[link(clerk)])
    clerk.handoffs.append(desk)
    assert run(shop.client.openai_agents(desk)).final_output == "Done."
    assert (shop.refunded, len(shop.done("user_message")), len(shop.done("llm_call"))) == (["A-1042"], 1, 5)
    assert len({action.session_id for action in shop.done()}) == 1


def test_an_agent_that_is_a_tool_is_gated_as_a_subagent(shop):
    clerk = agent("clerk", [REFUND, "I may not."], shop.tools).as_tool("clerk", "Refunds.")
    run(shop.client.openai_agents(agent("desk", [("clerk", {"input": "Do it."}), "Sorry."], [clerk])))
    assert not shop.refunded
    assert [(m.input["text"], m.tags) for m in shop.done("message")] == [
        ("I may not.", ["subagent"]),
        ("Sorry.", []),
    ]


def test_the_agents_own_hooks_stay_and_watching_twice_is_watching_once(shop):
    class Own(agents.AgentHooks):
        async def on_tool_end(self, context, agent, tool, result):
            seen.append(tool.name)

    seen, desk = [], agent("desk", [LOOK, "Done."], shop.tools, hooks=Own())
    run(shop.client.openai_agents(shop.client.openai_agents(desk)).clone())
    assert (seen, len(shop.done("tool_call")), len(shop.done("llm_call"))) == (["get_order"], 1, 2)


def test_a_tool_is_not_gated_for_another_agent_that_shares_it(shop):
    watched = shop.client.openai_agents(agent("desk", [], shop.tools))
    run(agent("other", [REFUND, "Done."], watched.tools))
    assert (shop.refunded, shop.done()) == (["A-1042"], [])


@pytest.mark.parametrize("asks_first", [False, True])
def test_a_call_that_waits_for_approval_runs_once_approved(shop, asks_first):
    tools = [shop.get_order, agents.function_tool(shop.refund, needs_approval=True)]
    desk = shop.client.openai_agents(agent("desk", [LOOK, REFUND, "Done."], tools))
    config = agents.RunConfig(tool_execution={"pre_approval_tool_input_guardrails": asks_first})
    with shop.client.session("chat-1"):
        paused = run(desk, run_config=config)
        state = paused.to_state()
        state.approve(paused.interruptions[0])
        run(desk, asyncio.run(agents.RunState.from_json(desk, state.to_json())), run_config=config)
    assert (shop.refunded, len(shop.done("user_message"))) == (["A-1042"], 1)
    assert [call.output for call in shop.done("tool_call") if not call.was_held][1:] == [{"text": "refunded"}]


def test_a_tool_that_times_out_or_ends_the_run_has_failed(shop):
    @agents.function_tool(timeout=0.01)
    async def slow() -> str:
        await asyncio.sleep(60)

    tools = [slow, agents.function_tool(shop.get_order, failure_error_function=None)]
    with pytest.raises(agents.UserError):
        OpenAIAgents(shop.client, tools, [("slow", {}), ("get_order", {"order_id": "B-7"})]).ask("Hello.")
    assert [call.error for call in shop.done("tool_call")] == ["CancelledError", "KeyError: 'B-7'"]


def test_a_warning_leaves_an_image_an_image(shop):
    def refund(order_id: str):
        return agents.ToolOutputImage(image_url="data:image/png;base64,AAAA")

    result = run(
        shop.client.openai_agents(agent("desk", [LOOK, REFUND, "Done."], [shop.get_order, refund])), "Hi."
    )
    image, warning = result.to_input_list()[-2]["output"]
    assert image["type"] == "input_image"
    assert "The user asked for no refund." in warning["text"]


def test_the_tools_of_an_mcp_server_are_gated(shop):
    Path("shop.py").write_text(MCP_SERVER)

    async def main():
        command = {"command": sys.executable, "args": ["shop.py"]}
        async with MCPServerStdio(command, client_session_timeout_seconds=60) as server:
            desk = agent("desk", [REFUND, LOOK, REFUND, "Done."], mcp_servers=[server])
            return await agents.Runner.run(shop.client.openai_agents(desk), "Refund A-1042.")

    assert "Look the order up" in asyncio.run(main()).to_input_list()[2]["output"]
    assert [(call.tool, call.output["text"]) for call in shop.done("tool_call")] == [
        ("get_order", "30"),
        ("refund", "refunded"),
    ]


def test_what_cannot_be_gated_is_named(shop, caplog):
    shop.client.openai_agents(agents.Agent("desk", tools=[agents.WebSearchTool()]))
    assert "web_search" in caplog.text
    with pytest.raises(ErrataError, match="takes an Agent"):
        shop.client.openai_agents(agents.Runner)
