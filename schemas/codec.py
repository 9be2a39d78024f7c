"""Events to bytes and back, in Avro single-object encoding or Confluent's framing."""

from collections.abc import Callable
from functools import cache
from io import BytesIO
from typing import Any, Protocol, get_args, get_origin

import orjson
from fastavro import parse_schema, schemaless_reader
from fastavro.schema import SchemaParseException, UnknownType, fingerprint, to_parsing_canonical_form
from pydantic import BaseModel, ValidationError

from errata.schemas.avro_body import Reader, Writer, compile_reader, compile_writer
from errata.schemas.avro_schema import Schema, is_json, schema_of, stored_schemas
from errata.schemas.errors import BadMessage, describe
from errata.schemas.events import event_kinds
from errata.schemas.events.base import Event
from errata.schemas.jsons import dump_json

SINGLE_OBJECT_MAGIC = b"\xc3\x01"
CONFLUENT_MAGIC = b"\x00"

# A producer that writes straight to Kafka passes no other check. Near the calendar's ends a day can't be
# counted in every time zone, and deep JSON overflows the stack of whatever walks it.
_USABLE_YEARS = range(1899, 9002)
_MAX_JSON_DEPTH = 254


class Registry(Protocol):
    """A schema registry. Both methods raise `Unavailable` when it is out of reach."""

    def id_of(self, schema: Schema) -> int:
        """The id to write this schema under."""

    def schema_of(self, schema_id: int) -> Schema:
        """Raises `BadMessage` for an id that the registry doesn't know."""


class Codec:
    """Writes Confluent's framing when it has a registry, and reads both framings."""

    def __init__(self, registry: Registry | None = None) -> None:
        self._registry = registry
        self._writers: dict[type[Event], tuple[bytes, Writer]] = {}
        self._readers: dict[bytes, tuple[type[Event], Reader]] = {}

    def encode(self, event: Event) -> bytes:
        header, write = self._writers.get(type(event)) or self._add_writer(type(event))
        try:
            return header + write(_to_datum(event))
        except (ValueError, OverflowError, RecursionError) as error:
            raise BadMessage(f"the {type(event).__name__} can't be written as Avro: {error}") from error

    def decode(self, data: bytes) -> Event:
        kind, datum = self.decode_datum(data)
        try:
            # A field that an older schema lacks takes its default here: events are upgraded on read.
            event = kind.model_validate(_parse_json_fields(kind, datum))
        except ValidationError as error:
            raise BadMessage(f"not a valid {kind.__name__}: {describe(error)}") from error
        except (orjson.JSONDecodeError, TypeError) as error:
            raise BadMessage(f"a JSON field of the {kind.__name__} holds no JSON: {error}") from error
        if event.time.year not in _USABLE_YEARS:
            raise BadMessage(f"the {kind.__name__}'s year, {event.time.year}, is out of range")
        return event

    def decode_datum(self, data: bytes) -> tuple[type[Event], dict[str, Any]]:
        """The record as it was written: not validated, its JSON fields still text."""
        header = data[:5] if data.startswith(CONFLUENT_MAGIC) else data[:10]
        kind, read = self._readers.get(header) or self._add_reader(header)
        try:
            datum, end = read(data, len(header))
            if end > len(data):
                raise EOFError
        except Exception as error:  # whatever the damage happens to lead to
            raise BadMessage(f"the Avro body of the {kind.__name__} is damaged or cut short") from error
        if end < len(data):
            raise BadMessage(f"{len(data) - end} stray bytes follow the {kind.__name__}")
        return kind, datum

    def _add_writer(self, kind: type[Event]) -> tuple[bytes, Writer]:
        schema = schema_of(kind)
        if self._registry:
            header = CONFLUENT_MAGIC + self._registry.id_of(schema).to_bytes(4)
        else:
            header = single_object_header(schema)
        self._writers[kind] = header, compile_writer(schema)
        self._readers[header] = kind, compile_reader(schema)
        return self._writers[kind]

    def _add_reader(self, header: bytes) -> tuple[type[Event], Reader]:
        schema = self._writer_schema(header)
        name = str(schema.get("name")).rpartition(".")[2]
        if name not in event_kinds():
            raise BadMessage(f"the schema {name} is not one of Errata's events")
        try:
            read = compile_reader(schema) if schema in _versions_of(name) else _foreign_reader(schema)
        except (SchemaParseException, UnknownType, KeyError, TypeError) as error:
            raise BadMessage(f"the registry's schema for {name} can't be used: {error!r}") from error
        self._readers[header] = event_kinds()[name], read
        return self._readers[header]

    def _writer_schema(self, header: bytes) -> Schema:
        if header.startswith(SINGLE_OBJECT_MAGIC):
            if header not in _known_schemas():
                raise BadMessage(
                    f"unknown schema fingerprint {header[2:].hex()}; "
                    "write with one of Errata's .avsc files, or upgrade Errata"
                )
            return _known_schemas()[header]
        if not header.startswith(CONFLUENT_MAGIC) or len(header) < 5:
            raise BadMessage("neither Avro single-object encoding nor Confluent's framing")
        if not self._registry:
            raise BadMessage("Confluent's framing needs a schema registry; set kafka.registry.url")
        return self._registry.schema_of(int.from_bytes(header[1:]))


def single_object_header(schema: Schema) -> bytes:
    canonical = to_parsing_canonical_form(schema)
    return SINGLE_OBJECT_MAGIC + bytes.fromhex(fingerprint(canonical, "CRC-64-AVRO"))


@cache
def _known_schemas() -> dict[bytes, Schema]:
    return {single_object_header(schema): schema for name in event_kinds() for schema in _versions_of(name)}


def _versions_of(name: str) -> list[Schema]:
    return [*stored_schemas().get(name, []), schema_of(event_kinds()[name])]


def _foreign_reader(schema: Schema) -> Reader:
    """For a producer's own schema in the registry, which may use any of Avro's types."""
    parsed = parse_schema(schema)

    def read(data: bytes, at: int) -> tuple[Any, int]:
        buffer = BytesIO(data)
        buffer.seek(at)
        return schemaless_reader(buffer, parsed), buffer.tell()

    return read


@cache
def _json_fields(model: type[BaseModel]) -> tuple[str, ...]:
    return tuple(name for name, field in model.model_fields.items() if is_json(field))


@cache
def _nested_fields(model: type[BaseModel]) -> tuple[tuple[str, type[BaseModel], bool], ...]:
    """The fields that hold a record or a list of records: name, model, and whether it is a list."""
    return tuple(
        (name, inner, get_origin(field.annotation) in (list, tuple))
        for name, field in model.model_fields.items()
        for inner in (field.annotation, *get_args(field.annotation))
        if isinstance(inner, type) and issubclass(inner, BaseModel)
    )


def _each(convert: Callable[..., Any], value: Any, is_list: bool, *first: Any) -> Any:
    return [convert(*first, item) for item in value] if is_list else convert(*first, value)


def _to_datum(part: BaseModel) -> dict[str, Any]:
    datum = dict(part.__dict__)
    for name in _json_fields(type(part)):
        datum[name] = "null" if datum[name] is None else dump_json(datum[name])
    for name, _, is_list in _nested_fields(type(part)):
        if datum[name] is not None:
            datum[name] = _each(_to_datum, datum[name], is_list)
    return datum


def _load_json(text: str) -> Any:
    value = orjson.loads(text)
    if len(text) > 2 * _MAX_JSON_DEPTH and text.count("[") + text.count("{") > _MAX_JSON_DEPTH:
        try:
            orjson.dumps(value)  # it stops at that depth, and is faster than a walk
        except orjson.JSONEncodeError:
            raise BadMessage(f"a JSON field is nested more than {_MAX_JSON_DEPTH} levels deep") from None
    return value


def _parse_json_fields(model: type[BaseModel], datum: dict[str, Any]) -> dict[str, Any]:
    for name in _json_fields(model):
        if (text := datum.get(name)) is not None:
            datum[name] = None if text == "null" else _load_json(text)
    for name, inner, is_list in _nested_fields(model):
        if datum.get(name):
            datum[name] = _each(_parse_json_fields, datum[name], is_list, inner)
    return datum
