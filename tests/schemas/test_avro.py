"""The models, the .avsc files and the wire format agree, now and across versions."""

import io
import json
import re
from datetime import UTC, date, datetime
from types import NoneType, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

import avro.io
import avro.schema
import fastavro
import pytest
from avro.compatibility import ReaderWriterCompatibilityChecker, SchemaCompatibilityType
from fastavro.schema import fingerprint
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import AwareDatetime, BaseModel

from errata.schemas.avro_body import compile_reader, compile_writer
from errata.schemas.avro_schema import is_json, schema_of, stored_schemas
from errata.schemas.codec import Codec
from errata.schemas.errors import BadMessage
from errata.schemas.events import event_kinds
from errata.schemas.events.delivery import Tick
from tests.support.builders import NOON, action

KINDS = pytest.mark.parametrize("kind", event_kinds().values(), ids=event_kinds())
CODEC = Codec()

JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.floats(-1e30, 1e30) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)
TIMES = st.datetimes(timezones=st.just(UTC)).filter(lambda time: 1900 < time.year < 9000)
SCALARS = {
    str: st.text(min_size=1, max_size=20),
    int: st.integers(1, 1000),
    float: st.floats(0, 1),
    bool: st.booleans(),
    bytes: st.binary(),
    NoneType: st.none(),
    date: st.dates(),
    datetime: TIMES,
    AwareDatetime: TIMES,
}


def values_of(annotation):
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return values_of(arguments[0])
    if origin is Literal:
        return st.sampled_from(arguments)
    if origin in (Union, UnionType):
        return st.one_of(*map(values_of, arguments))
    if origin in (list, tuple):
        return st.lists(values_of(arguments[0]), max_size=2)
    if origin is dict:
        return st.dictionaries(st.text(), values_of(arguments[1]), max_size=2)
    if annotation in SCALARS:
        return SCALARS[annotation]
    assert issubclass(annotation, BaseModel)
    fields = annotation.model_fields.items()
    return st.builds(annotation, **{n: JSON if is_json(f) else values_of(f.annotation) for n, f in fields})


def reference(schema):
    return avro.schema.parse(json.dumps(schema))


def test_every_stored_schema_has_a_model():
    assert stored_schemas().keys() == event_kinds().keys()


@KINDS
def test_the_newest_avsc_is_the_models(kind):
    assert stored_schemas()[kind.__name__][-1] == schema_of(kind), "Run python -m errata.schemas.avro_schema"


@KINDS
def test_every_version_stays_readable(kind):
    for version in stored_schemas()[kind.__name__]:
        result = ReaderWriterCompatibilityChecker().get_compatibility(
            reference(schema_of(kind)), reference(version)
        )
        assert result.compatibility is SchemaCompatibilityType.compatible, result.messages


@KINDS
def test_an_event_survives_our_codec_and_apaches(kind):
    schema = reference(stored_schemas()[kind.__name__][-1])
    # The specification, like the Java library, reduces {"type":"long"} to "long"; this library doesn't.
    canonical = re.sub(r'\{"type":("\w+")\}', r"\1", schema.canonical_form)
    header = b"\xc3\x01" + bytes.fromhex(fingerprint(canonical, "CRC-64-AVRO"))

    @settings(max_examples=8)
    @given(values_of(kind))
    def check(event):
        data = CODEC.encode(event)
        assert data[:10] == header
        assert CODEC.decode(data) == event
        datum = avro.io.DatumReader(schema).read(avro.io.BinaryDecoder(io.BytesIO(data[10:])))
        assert datum["id"] == event.id
        rewritten = io.BytesIO()
        avro.io.DatumWriter(schema).write(datum, avro.io.BinaryEncoder(rewritten))
        assert CODEC.decode(header + rewritten.getvalue()) == event

    check()


POINT = {"type": "record", "name": "Point", "fields": [{"name": "x", "type": ["double", "null"]}]}
TYPES_AND_VALUES = [
    ("long", st.integers(-(2**63), 2**63 - 1)),
    ("double", st.floats(allow_nan=False)),
    ("boolean", st.booleans()),
    ("string", st.text() | st.sampled_from([63, 64, 1023, 1024, 8192]).map("x".__mul__)),
    (["null", "bytes"], st.none() | st.binary()),
    ({"type": "int", "logicalType": "date"}, st.dates()),
    ({"type": "long", "logicalType": "timestamp-micros"}, TIMES),
    ({"type": "array", "items": POINT}, st.lists(st.fixed_dictionaries({"x": st.none() | st.floats(0, 1)}))),
    ({"type": "map", "values": "Point"}, st.dictionaries(st.text(), st.just({"x": 0.5}))),
    ({"type": "array", "items": {"type": "array", "items": "string"}}, st.lists(st.lists(st.text()))),
]


def record_of(*types):
    fields = [{"name": f"field{number}", "type": each} for number, each in enumerate(types)]
    return {"type": "record", "name": "Everything", "fields": fields}


def test_each_type_has_the_bytes_that_fastavro_gives_it():
    types, values = zip(*TYPES_AND_VALUES, strict=True)
    schema = record_of(*types)
    write, read = compile_writer(schema), compile_reader(schema)

    @settings(max_examples=60)
    @given(st.fixed_dictionaries({f"field{number}": each for number, each in enumerate(values)}))
    def check(datum):
        theirs = io.BytesIO()
        fastavro.schemaless_writer(theirs, schema, datum)
        assert write(datum) == theirs.getvalue()
        assert read(theirs.getvalue(), 0) == (datum, theirs.tell())

    check()


def test_an_array_may_come_in_blocks_that_state_their_size():
    read = compile_reader(record_of({"type": "array", "items": "long"}))
    two_with_size, one_without = b"\x03\x04\x02\x04", b"\x02\x06"
    assert read(two_with_size + one_without + b"\x00", 0) == ({"field0": [1, 2, 3]}, 7)


@pytest.mark.parametrize(
    ("avro_type", "data", "reason"),
    [
        ("string", b"\x03ab", "negative"),
        ("long", b"\xff" * 10 + b"\x01", "64 bits"),
        ("long", b"\xff" * 9 + b"\x03", "64 bits"),
        (["null", "long"], b"\x04\x02", "branch"),
    ],
)
def test_bytes_that_no_writer_makes_are_refused(avro_type, data, reason):
    with pytest.raises((ValueError, OverflowError), match=reason):
        compile_reader(record_of(avro_type))(data, 0)


def test_a_number_too_large_for_avro_is_refused():
    with pytest.raises(BadMessage, match="64 bits"):
        CODEC.encode(Tick(id="t", time=NOON, partition=2**63))


GOOD = CODEC.encode(action(input={"user_query": "Where is my card?"}, tags=["eu"]))


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "neither Avro"),
        (b'{"agent": "a"}', "neither Avro"),
        (b"\xc3\x01" + bytes(8), "unknown schema fingerprint"),
        (b"\x00\x00\x00\x00\x07abc", "schema registry"),
        (GOOD[:-9], "damaged or cut short"),
        (GOOD + b"junk", "4 stray bytes"),
        (GOOD.replace(b'{"user', b'["user'), "holds no JSON"),
        (GOOD.replace(b"completed", b"commenced"), "phase"),
    ],
)
def test_a_bad_message_is_refused_with_its_reason(data, reason):
    with pytest.raises(BadMessage, match=reason):
        CODEC.decode(data)


@settings(max_examples=500)
@given(st.integers(0, len(GOOD)), st.integers(0, 4), st.binary(max_size=10))
def test_damaged_bytes_give_an_event_or_a_bad_message(start, cut, junk):
    try:
        event = CODEC.decode(GOOD[:start] + junk + GOOD[start + cut :])
    except BadMessage:
        return
    assert CODEC.decode(CODEC.encode(event)) == event
