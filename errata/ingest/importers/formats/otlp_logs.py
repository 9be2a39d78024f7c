"""Saved OTLP logs of a coding agent, as a collector's file exporter writes them."""

from collections.abc import Iterable, Iterator

from errata.ingest.importers.formats import opentelemetry
from errata.ingest.importers.log_records import batches_of, rows_of_logs
from errata.schemas.loose_json import Record

RANK = -1  # one file may hold spans too


def recognises(item: Record) -> bool:
    return bool(batches_of(item))


def read(items: Iterable[Record]) -> Iterator[Record]:
    for export in items:
        yield from rows_of_logs(export) if batches_of(export) else opentelemetry.read([export])
