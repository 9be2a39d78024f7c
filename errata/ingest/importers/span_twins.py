"""One call that is reported twice: by two instrumentations, or by one and the SDK."""

from collections import defaultdict
from dataclasses import replace
from functools import lru_cache

from errata.ingest.importers.span_content import kind_of, usage_of
from errata.ingest.importers.spans import Span
from errata.schemas.loose_json import decoded, record, string
from errata.schemas.marks import RECORDED

REMEMBERED_CALLS = 10_000


def merged(spans: list[Span]) -> list[Span]:
    """The span that stays, the inner or else the first, gains what only its twin says."""
    calls = {(span.trace_id, span.span_id): span for span in spans if kind_of(span) == "llm_call"}
    heirs: dict[tuple[str, str], str] = {}

    def absorb(kept: Span, twin: Span) -> None:
        kept.attributes, kept.error = twin.attributes | kept.attributes, kept.error or twin.error
        kept.parent_id = twin.parent_id if kept.parent_id == twin.span_id else kept.parent_id
        heirs[twin.trace_id, twin.span_id] = kept.span_id

    inside: dict[tuple[str, str], list[Span]] = defaultdict(list)
    for span in calls.values():
        inside[span.trace_id, span.parent_id].append(span)
    for span in calls.values():
        while (outer := (span.trace_id, span.parent_id)) in calls and outer not in heirs:
            if len(inside[outer]) > 1 or calls[outer] is span or (span.trace_id, span.span_id) in heirs:
                break
            absorb(span, calls[outer])
    replies: dict[tuple[str, str], Span] = {}
    for name, span in calls.items():
        if name not in heirs and (reply := _reply_id(span)):
            earlier = replies.get((span.trace_id, reply))
            if earlier and _overlap(earlier, span):
                absorb(earlier, span)
            else:
                replies[span.trace_id, reply] = span
    return [
        replace(span, parent_id=heirs.get((span.trace_id, span.parent_id), span.parent_id))
        for span in spans
        if (span.trace_id, span.span_id) not in heirs
    ]


def not_yet_reported(spans: list[Span]) -> list[Span]:
    """An exporter that sends each span as it ends puts twins in two requests. Then the first stands."""

    def is_twin(span: Span) -> bool:
        firsts = (first for name in (_reply_id(span), span.span_id) for first in _first(span.trace_id, name))
        return any(first.span_id != span.span_id and _overlap(first, span) for first in firsts)

    fresh = merged([span for span in spans if kind_of(span) != "llm_call" or not is_twin(span)])
    for span in fresh:
        if kind_of(span) == "llm_call" and usage_of(span):
            for name in filter(None, (_reply_id(span), span.parent_id)):
                _first(span.trace_id, name)[:] = [replace(span, attributes={}, events=[], error=None)]
    return fresh


def not_recorded_by_the_sdk(spans: list[Span]) -> list[Span]:
    """The span of a run or an agent may have no mark, but it ends after those inside it, which have."""
    unmarked = []
    for span in spans:
        if _is_marked(span):
            _first(span.trace_id, RECORDED)[:] = [replace(span, attributes={}, events=[], error=None)]
        else:
            unmarked.append(span)
    return [span for span in unmarked if kind_of(span) != "agent_run" or not _first(span.trace_id, RECORDED)]


def _is_marked(span: Span) -> bool:
    if RECORDED in span.attributes:
        return bool(span.attributes[RECORDED] == kind_of(span))
    is_copied = any(name.endswith(RECORDED) for name in span.attributes)  # as langsmith.metadata.…
    is_watched = is_copied or RECORDED in record(decoded(span.attributes.get("metadata")))
    return is_watched and kind_of(span) in ("llm_call", "tool", "agent_run")


@lru_cache(maxsize=REMEMBERED_CALLS)
def _first(trace_id: str, name: str) -> list[Span]:
    """A slot for the call that was seen with this reply's id, inside the span of this id, or marked."""
    return []


def _reply_id(span: Span) -> str:
    return string(span.attributes.get("gen_ai.response.id"))


def _overlap(one: Span, other: Span) -> bool:
    """Some servers give every reply the same id."""
    if not (one.start and one.end and other.start and other.end):
        return False
    return one.start < other.end and other.start < one.end
