"""Saved OTLP logs of a coding agent, as a collector's file exporter writes them."""

from collections.abc import Iterable, Iterator

from errata.ingest.importers.log_records import batches_of, repeats_logs, rows_of_logs
from errata.ingest.importers.span_actions import rows_of_spans
from errata.ingest.importers.spans import spans_of
from errata.schemas.loose_json import Record

RANK = -1  # one file may hold spans too


def recognises(item: Record) -> bool:
    return bool(batches_of(item))


def read(items: Iterable[Record]) -> Iterator[Record]:
    for export in items:
        if batches_of(export):
            yield from rows_of_logs(export)
        else:
            yield from rows_of_spans(s for s in spans_of(export) if s.span_id and not repeats_logs(s))
