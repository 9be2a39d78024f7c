"""A table for each kind of event, derived from its Avro schema, so that new fields arrive by themselves."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from errata.analytics.engine import identifier, literal
from errata.schemas.avro_schema import Schema, schema_of
from errata.schemas.events import event_kinds

_LEFT_OUT = ("Checkpoint", "Forget", "SessionEnd", "Tick")
_SCALARS = {
    "string": "VARCHAR",
    "bytes": "VARCHAR",  # as text, with escapes for what isn't UTF-8
    "long": "BIGINT",
    "double": "DOUBLE",
    "boolean": "BOOLEAN",
    "date": "DATE",
    "timestamp-micros": "TIMESTAMPTZ",
}


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    value: str
    """SQL over the staged record."""
    comment: str


_OF_EVERY_KIND = (
    Column("log_seq", "BIGINT", "log_seq", "Its place in this data folder's copy of the log."),
    Column("log_time", "TIMESTAMPTZ", "to_timestamp(log_ms / 1000)", "When it was appended."),
    Column("local_day", "DATE", '"time"::DATE', "The day of `time` in the configured time zone."),
)
# Stored, because working them out in every query would take a second for a million actions.
_OF_ACTIONS = (
    Column(
        "confidence",
        "DOUBLE",
        "stated_confidence(try_cast(output AS JSON))",
        "The confidence that the agent reported, from 0 to 1, if any.",
    ),
    Column("action_confidence", "DOUBLE", "NULL", "Errata's own confidence in it, from 0.1 to 0.99."),
    Column("cost_is_estimate", "BOOLEAN", "false", "Whether its cost was worked out from its tokens."),
)


@dataclass(frozen=True)
class RawTable:
    name: str
    comment: str
    columns: tuple[Column, ...]
    staged_types: dict[str, str]
    """The type of each field in the staging file, where JSON is still text."""
    defaults: dict[str, Any]
    """For the fields that an event of an older schema lacks."""

    def create(self) -> Iterator[str]:
        columns = ", ".join(f"{identifier(column.name)} {column.type}" for column in self.columns)
        yield f"CREATE TABLE {self.name} ({columns})"
        yield f"COMMENT ON TABLE {self.name} IS {literal(self.comment)}"
        for column in self.columns:
            yield f"COMMENT ON COLUMN {self.name}.{identifier(column.name)} IS {literal(column.comment)}"

    def load(self) -> str:
        """Takes the staging file's path and `staged_types`."""
        return f"""INSERT INTO {self.name} SELECT {", ".join(column.value for column in self.columns)}
            FROM read_json(?, columns = ?, format = 'newline_delimited', hive_partitioning = false)"""


@cache
def raw_tables() -> dict[str, RawTable]:
    """By the name of the event's kind."""
    kinds = event_kinds().items()
    return {name: _table(schema_of(model)) for name, model in kinds if name not in _LEFT_OUT}


def _table(schema: Schema) -> RawTable:
    records: dict[str, str] = {}
    columns, staged_types = [], {"log_seq": "BIGINT", "log_ms": "BIGINT"}
    for field in schema["fields"]:
        name, comment = field["name"], " ".join(field.get("doc", field["name"]).split())
        staged_types[name] = _sql_type(field["type"], records)
        if field.get("contentType") == "application/json":
            columns.append(Column(name, "JSON", f"json_or_null({identifier(name)})", comment))
        else:
            columns.append(Column(name, staged_types[name], identifier(name), comment))
    return RawTable(
        name="raw." + re.sub("(?<!^)(?=[A-Z])", "_", schema["name"]).lower(),
        comment=" ".join(schema["doc"].split()),
        columns=(*columns, *(_OF_ACTIONS if schema["name"] == "Action" else ()), *_OF_EVERY_KIND),
        staged_types=staged_types,
        defaults={field["name"]: field.get("default") for field in schema["fields"]},
    )


def _sql_type(avro: Any, records: dict[str, str]) -> str:
    """`records` remembers each record's type, since Avro defines it once and names it afterwards."""
    match avro:
        case str():
            return _SCALARS.get(avro) or records[avro]
        case ["null", other] | [other, "null"]:
            return _sql_type(other, records)
        case {"logicalType": logical}:
            return _SCALARS[logical]
        case {"type": "array", "items": items}:
            return f"{_sql_type(items, records)}[]"
        case {"type": "map", "values": values}:
            return f"MAP(VARCHAR, {_sql_type(values, records)})"
        case {"type": "record", "name": name, "fields": fields}:
            inner = (f"{identifier(f['name'])} {_sql_type(f['type'], records)}" for f in fields)
            records[name] = f"STRUCT({', '.join(inner)})"
            return records[name]
    return "JSON"  # a union of several types
