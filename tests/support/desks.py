"""One support agent, built in each framework. Its script holds calls, as (tool, arguments), and answers."""

import asyncio
import json
from itertools import count
from types import SimpleNamespace

import agents
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from pydantic_ai import Agent, ModelResponse, RequestUsage, TextPart, ToolCallPart
from pydantic_ai.capabilities import Hooks
from pydantic_ai.models.function import DeltaToolCall, FunctionModel

_call_ids = (f"call_{number}" for number in count())
INSTRUCTIONS = "You work at the desk of shop S-7741."
NOBODY = SimpleNamespace(openai_agents=lambda agent: agent, langchain=lambda graph: graph, pydantic_ai=Hooks)
"""In place of a client, for an agent that isn't watched."""


class Desk:
    """`read` is each tool result as the model was sent it. A reply takes 100 tokens, 60 cached, gives 5."""

    def __init__(self, client, tools, script):
        self.script, self.read, self.history = list(script), [], []
        self.agent = self.build(client, tools)

    def next_step(self, results):
        self.read = [result if isinstance(result, str) else json.dumps(result) for result in results]
        if isinstance(step := self.script.pop(0), Exception):
            raise step
        return step

    def ask(self, text, how="sync", conversation=None):
        if how == "sync":
            return self.run(text, conversation)
        return asyncio.run({"async": self.arun, "stream": self.stream}[how](text, conversation))


class OpenAIAgents(Desk):
    def build(self, client, tools):

        def reply(call):
            step = self.next_step(item["output"] for item in call.input if "output" in item)
            said = (
                assistant_message(step)
                if isinstance(step, str)
                else function_call(*step, call_id=next(_call_ids))
            )
            usage = agents.Usage(requests=1, input_tokens=100, output_tokens=5)
            usage.input_tokens_details.cached_tokens = 60
            return ModelStep([said], usage)

        model = ScriptedModel([ModelStep.respond(reply)] * 20, emit_traces=True)
        model.model = "scripted"
        tools = [
            tool if isinstance(tool, agents.FunctionTool) else agents.function_tool(tool) for tool in tools
        ]
        return client.openai_agents(agents.Agent("desk", instructions=INSTRUCTIONS, model=model, tools=tools))

    def _start(self, runner, text, conversation):
        asked = [*self.history, {"role": "user", "content": text}]
        return runner(self.agent, asked, run_config=agents.RunConfig(group_id=conversation))

    def _answer(self, result):
        self.history = result.to_input_list()
        return result.final_output

    def run(self, *asked):
        return self._answer(self._start(agents.Runner.run_sync, *asked))

    async def arun(self, *asked):
        return self._answer(await self._start(agents.Runner.run, *asked))

    async def stream(self, *asked):
        result = self._start(agents.Runner.run_streamed, *asked)
        assert [event async for event in result.stream_events()]
        return self._answer(result)


class PydanticAI(Desk):
    def build(self, client, tools):

        def step_after(messages):
            parts = [part for message in messages if message.kind == "request" for part in message.parts]
            return self.next_step(part.content for part in parts if getattr(part, "tool_name", None))

        def reply(messages, info):
            step = step_after(messages)
            said = TextPart(step) if isinstance(step, str) else ToolCallPart(*step)
            return ModelResponse(
                [said], usage=RequestUsage(input_tokens=100, cache_read_tokens=60, output_tokens=5)
            )

        async def stream(messages, info):
            step = step_after(messages)
            yield step if isinstance(step, str) else {0: DeltaToolCall(step[0], json.dumps(step[1]))}

        model = FunctionModel(reply, stream_function=stream, model_name="scripted")
        return Agent(model, instructions=INSTRUCTIONS, tools=tools, capabilities=[client.pydantic_ai()])

    def _start(self, runner, text, conversation):
        return runner(text, message_history=self.history, conversation_id=conversation)

    def _answer(self, result):
        self.history = result.all_messages()
        return result.output

    def run(self, *asked):
        return self._answer(self._start(self.agent.run_sync, *asked))

    async def arun(self, *asked):
        return self._answer(await self._start(self.agent.run, *asked))

    async def stream(self, *asked):
        async with self._start(self.agent.run_stream, *asked) as result:
            return [text async for text in result.stream_text()][-1]


class LangChain(Desk):
    def build(self, client, tools):

        return client.langchain(create_agent(self.model(), tools, system_prompt=INSTRUCTIONS))

    def model(desk):

        class Scripted(BaseChatModel):
            model: str = "scripted"
            _llm_type = property(lambda self: "scripted")

            def bind_tools(self, tools, **_):
                return self

            def _generate(self, messages, *_, **__):
                step = desk.next_step(message.content for message in messages if message.type == "tool")
                calls = (
                    []
                    if isinstance(step, str)
                    else [{"name": step[0], "args": step[1], "id": next(_call_ids)}]
                )
                usage = {"input_tokens": 100, "output_tokens": 5, "total_tokens": 105}
                usage["input_token_details"] = {"cache_read": 60}
                said = AIMessage("" if calls else step, tool_calls=calls, usage_metadata=usage)
                return ChatResult(generations=[ChatGeneration(message=said)])

        return Scripted()

    def _start(self, runner, text, conversation, **options):
        config = {"configurable": {"thread_id": conversation}} if conversation else {}
        return runner({"messages": [*self.history, ("user", text)]}, config, **options)

    def _answer(self, state):
        self.history = state["messages"]
        return self.history[-1].content

    def run(self, *asked):
        return self._answer(self._start(self.agent.invoke, *asked))

    async def arun(self, *asked):
        return self._answer(await self._start(self.agent.ainvoke, *asked))

    async def stream(self, *asked):
        chunks = [chunk async for chunk, _ in self._start(self.agent.astream, *asked, stream_mode="messages")]
        return chunks[-1].content


class LangGraph(LangChain):
    def build(self, client, tools):

        model, graph = self.model(), StateGraph(MessagesState)
        graph.add_node(
            "model", lambda state: {"messages": model.invoke([("system", INSTRUCTIONS), *state["messages"]])}
        )
        graph.add_node("tools", ToolNode(tools, handle_tool_errors=True))
        graph.add_edge(START, "model")
        graph.add_conditional_edges("model", tools_condition)
        graph.add_edge("tools", "model")
        return client.langchain(graph.compile())
