"""Marks on a framework's own OpenTelemetry spans, by which `/v1/traces` knows what the SDK has recorded."""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from errata.schemas.marks import RECORDED

_OPEN = "errata.recording"


def mark_current(kind: str, *, named: str = "", and_below: bool = False) -> Callable[[], object]:
    """The mark names a kind of span, so it does nothing to another, such as the program's own.

    `and_below` also marks the spans that start inside this one, until the result is called.
    """
    trace = sys.modules.get("opentelemetry.trace")  # a program that hasn't imported it has no spans
    span = trace and trace.get_current_span()
    if not (span and span.is_recording() and named in getattr(span, "name", named)):
        return lambda: None
    span.set_attribute(RECORDED, kind)
    # A provider need not be the global one, and a span has no public way to its own.
    if not (
        and_below and hasattr(processors := getattr(span, "_span_processor", None), "add_span_processor")
    ):
        return lambda: None
    _pass_marks_down(processors)
    span.set_attribute(_OPEN, kind)
    return lambda: span.is_recording() and span.set_attribute(_OPEN, "")


@cache
def _pass_marks_down(processors: Any) -> None:
    from opentelemetry.sdk.trace import SpanProcessor
    from opentelemetry.trace import get_current_span

    class Marker(SpanProcessor):
        def on_start(self, span: Any, parent_context: Any = None) -> None:
            if kind := (getattr(get_current_span(parent_context), "attributes", None) or {}).get(_OPEN):
                span.set_attribute(RECORDED, kind)

    processors.add_span_processor(Marker())
