"""A LangGraph agent that knows nothing of Errata: it only exports OpenTelemetry spans."""

from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from openinference.instrumentation import using_session
from openinference.instrumentation.langchain import LangChainInstrumentor
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

ORDERS = {"A-1042": "shipped on Tuesday"}


@tool
def find_order(order_id: str) -> str:
    """Say where an order is."""
    if order_id not in ORDERS:
        raise ValueError(f"no order {order_id}")
    return ORDERS[order_id]


def scripted_model():
    """Stands in for a real one, so that this needs no key. It mistypes the order's id once."""
    lookups = [
        AIMessage("", tool_calls=[{"name": "find_order", "args": {"order_id": order_id}, "id": order_id}])
        for order_id in ("1042", "A-1042")
    ]
    return GenericFakeChatModel(messages=iter([*lookups, AIMessage("Your order shipped on Tuesday.")]))


def build_agent(model):
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode([find_order], handle_tool_errors=True))
    graph.add_edge(START, "model")
    graph.add_conditional_edges("model", tools_condition)
    graph.add_edge("tools", "model")
    return graph.compile()


def main():
    # These three lines are the whole connection. OTEL_EXPORTER_OTLP_ENDPOINT says where Errata listens.
    provider = TracerProvider(resource=Resource.create({"service.name": "order-desk"}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    LangChainInstrumentor().instrument(tracer_provider=provider)

    with using_session("ticket-7"):
        state = build_agent(scripted_model()).invoke({"messages": [("user", "Where is order A-1042?")]})
    print(state["messages"][-1].content)
    provider.shutdown()


if __name__ == "__main__":
    main()
