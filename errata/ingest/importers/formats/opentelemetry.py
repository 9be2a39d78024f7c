"""Exported spans, in the GenAI conventions or OpenInference's. One trace often mixes the two."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from errata.ingest.importers.span_actions import rows_of_spans
from errata.ingest.importers.spans import is_export, spans_of
from errata.schemas.loose_json import Record

SORTED_SPANS = 10_000
"""Spans are written as they end. They are put in the order of their start within this many."""


def recognises(item: Record) -> bool:
    return is_export(item)


def read(items: Iterable[Record]) -> Iterator[Record]:
    spans = (span for span in chain.from_iterable(map(spans_of, items)) if span.span_id)
    while batch := list(islice(spans, SORTED_SPANS)):
        yield from rows_of_spans(batch)
