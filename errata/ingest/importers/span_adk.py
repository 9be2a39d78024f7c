"""Google's ADK keeps a model call's messages on the span above it, in Gemini's own shape."""

from errata.ingest.importers.span_content import kind_of, messages_of
from errata.ingest.importers.spans import Span
from errata.schemas.loose_json import Record, decoded, present, record, records

_REQUEST, _RESPONSE = "gcp.vertex.agent.llm_request", "gcp.vertex.agent.llm_response"


def lend_messages(spans: list[Span]) -> None:
    """Give each model call that has none those of its `call_llm` span, under the GenAI conventions' names."""
    lenders = {(span.trace_id, span.span_id): span for span in spans if _REQUEST in span.attributes}
    for span in spans:
        lender = lenders.get((span.trace_id, span.parent_id))
        if lender and kind_of(span) == "llm_call" and not messages_of(span, "input"):
            span.attributes = _conventional(lender.attributes) | span.attributes


def _conventional(attributes: Record) -> Record:
    request, reply = record(decoded(attributes[_REQUEST])), record(decoded(attributes.get(_RESPONSE)))
    return present(
        {
            "gen_ai.system_instructions": record(request, "config").get("system_instruction"),
            "gen_ai.input.messages": [_message(each) for each in records(request.get("contents"))],
            "gen_ai.output.messages": [_message(each) for each in records([reply.get("content")])],
        }
    )


def _message(content: Record) -> Record:
    parts = [_part(part) for part in records(content.get("parts")) if not part.get("thought")]
    is_result = any(part["type"] == "tool_call_response" for part in parts)
    role = "tool" if is_result else "assistant" if content.get("role") == "model" else "user"
    return {"role": role, "parts": parts}


def _part(part: Record) -> Record:
    if call := record(part, "function_call"):
        return {"type": "tool_call", "name": call.get("name"), "arguments": call.get("args")}
    if result := record(part, "function_response"):
        return {"type": "tool_call_response", "response": result.get("response")}
    return {"type": "text", "content": text} if (text := part.get("text")) else {"type": "media"}
