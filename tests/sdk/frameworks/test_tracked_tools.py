from typing import Annotated

import agents
import pytest
from langchain_core.runnables import RunnableConfig
from langgraph.prebuilt import InjectedState, ToolRuntime
from pydantic_ai import RunContext

from errata import ErrataError
from tests.support import desks


def with_context(ctx: agents.RunContextWrapper, order_id: str) -> str:
    return "found"


def with_deps(ctx: RunContext, order_id: str) -> str:
    return "found"


def with_runtime(
    order_id: str, runtime: ToolRuntime, config: RunnableConfig, state: Annotated[dict, InjectedState]
) -> str:
    """Look an order up."""
    return "found"


@pytest.mark.parametrize(
    ("framework", "tool"),
    [(desks.OpenAIAgents, with_context), (desks.PydanticAI, with_deps), (desks.LangChain, with_runtime)],
)
def test_a_frameworks_context_is_left_out(framework, shop, tool):
    script = [(tool.__name__, {"order_id": "A-1042"}), "Found."]
    framework(desks.NOBODY, [shop.client.track(tool)], script).ask("Find A-1042.")
    assert [(call.input["arguments"], call.error) for call in shop.done()] == [({"order_id": "A-1042"}, None)]


@pytest.mark.parametrize("leave_out", ["db", ["db"]])
def test_other_arguments_are_left_out_by_name(shop, leave_out):
    find = shop.client.track("search", leave_out=leave_out)(lambda db, query: db)
    assert find("a handle", "shoes") == find(query="shoes", db="a handle") == "a handle"
    assert [action.input for action in shop.done()] == [{"query": "shoes"}] * 2


def test_a_misspelt_name_is_refused(shop):
    with pytest.raises(ErrataError, match="'bd', and get_order has no such argument"):
        shop.client.track(leave_out="bd")(shop.get_order)
