from pathlib import Path

import pytest

from errata import Errata
from errata.schemas.events.actions import Action
from tests.support import desks

SETTINGS = """
policies:
  - name: read_before_refund
    tools: [refund]
    require: calls.exists(c, c.tool == "get_order" && c.args.order_id == args.order_id && !c.failed)
    decision: block
    message: Look the order up before you refund it.
  - name: one_refund
    tools: [refund]
    require: '!calls.exists(c, c.tool == "refund" && !c.failed)'
    decision: block
    message: Refund only once.
  - name: asked_for
    tools: [refund]
    require: said.exists(s, s.contains("Refund"))
    message: The user asked for no refund.
"""


@pytest.fixture(autouse=True)
def no_telemetry(monkeypatch):
    from agents import set_trace_processors

    set_trace_processors([])  # the default one exports to OpenAI
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    monkeypatch.setenv("LANGSMITH_TRACING_V2", "false")
    monkeypatch.setenv("PYDANTIC_AI_NO_BANNER", "1")
    monkeypatch.setattr("pydantic_ai.models.ALLOW_MODEL_REQUESTS", False)


class Shop:
    def __init__(self, client, home):
        self.client, self._home, self.refunded = client, home, []

        def get_order(order_id: str) -> dict:
            """Look an order up."""
            return {"order_id": order_id, "total": {"A-1042": 30}[order_id]}

        def refund(order_id: str) -> str:
            """Pay an order back."""
            self.refunded.append(order_id)
            return "refunded"

        self.tools = self.get_order, self.refund = [get_order, refund]

    def events(self, *kinds):
        assert self.client.flush(60)
        return self._home.store.events(*kinds)

    def done(self, action_type=None):
        completed = [action for action in self.events(Action) if action.phase == "completed"]
        return [action for action in completed if action_type in (None, action.action_type)]


@pytest.fixture
def shop(home):
    Path("errata.yml").write_text(SETTINGS)
    with Errata("desk") as client:
        yield Shop(client, home)


@pytest.fixture(params=[desks.OpenAIAgents, desks.PydanticAI, desks.LangChain, desks.LangGraph])
def framework(request):
    return request.param
