"""Confluent's framing, checked against confluent-kafka's own serializers. The registry is a stand-in."""

import base64
import json

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import SerializationContext

from errata.schemas.avro_schema import schema_of
from errata.schemas.codec import Codec
from errata.schemas.errors import BadMessage, ErrataError, Unavailable
from errata.schemas.events.actions import Action
from errata.schemas.settings import Settings
from errata.streams.home import Home
from tests.support.builders import action

ACTION = action("a-1", input={"user_query": "Où est ma carte ?"}, tags=["eu"])
CONTEXT = SerializationContext("errata.actions", "value")


@pytest.fixture
def codec_with(registry, tmp_path):
    return lambda **more: Home(tmp_path, Settings(kafka={"registry": {"url": registry.url, **more}})).codec


def confluent_client(registry):
    return SchemaRegistryClient({"url": registry.url})


def test_confluents_deserializer_reads_what_errata_writes(registry, codec_with):
    read = AvroDeserializer(confluent_client(registry), conf={"subject.name.strategy.type": "RECORD"})
    datum = read(codec_with().encode(ACTION), CONTEXT)
    assert (datum["action_id"], datum["time"], datum["tags"]) == ("a-1", ACTION.time, ["eu"])
    assert json.loads(datum["input"]) == ACTION.input
    assert registry.requests[0][0] == f"/subjects/{schema_of(Action)['namespace']}.Action/versions"


def test_errata_reads_what_confluents_serializer_writes_and_asks_once(registry, codec_with):
    write = AvroSerializer(
        confluent_client(registry),
        json.dumps(schema_of(Action)),
        conf={"subject.name.strategy.type": "RECORD"},
    )
    data = write(Codec().decode_datum(Codec().encode(ACTION))[1], CONTEXT)
    registry.requests.clear()
    codec = codec_with()

    assert codec.decode(data) == codec.decode(data) == codec.decode(Codec().encode(ACTION)) == ACTION
    assert len(registry.requests) == 1


def test_without_auto_register_a_schema_is_only_looked_up(registry, codec_with):
    with pytest.raises(ErrataError, match=r"Register its \.avsc") as raised:
        codec_with(auto_register=False).encode(ACTION)
    assert not isinstance(raised.value, BadMessage)
    assert not registry.schemas
    assert codec_with().encode(ACTION) == codec_with(auto_register=False).encode(ACTION)


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        (None, BadMessage),
        ((200, {"schema": "message A {}", "schemaType": "PROTOBUF"}), BadMessage),
        ((200, {"schema": '"string"'}), BadMessage),
        (
            (200, {"schema": '{"type": "record", "name": "Action", "fields": [{"name": "x", "type": "Y"}]}'}),
            BadMessage,
        ),
        ((503, b"down"), Unavailable),
        ((429, {}), Unavailable),
        ((401, {}), ErrataError),
        ((409, {}), ErrataError),
        ((404, b"<html>no such page"), ErrataError),
        ((200, b"<html>sign in"), ErrataError),
    ],
)
def test_only_the_registrys_own_word_makes_a_message_bad(registry, codec_with, fault, kind):
    registry.fault = fault
    with pytest.raises(ErrataError) as raised:
        codec_with().decode(b"\0\0\0\0\x07body")
    assert type(raised.value) is kind


def test_a_registry_that_is_down_means_back_off(registry, codec_with):
    registry.shutdown()
    registry.server_close()
    with pytest.raises(Unavailable, match="Can't reach the schema registry"):
        codec_with().encode(ACTION)


def test_the_password_comes_from_the_environment_or_a_file(registry, codec_with, monkeypatch, tmp_path):
    from_file = {"username": "u", "password_file": tmp_path / "password"}
    with pytest.raises(ErrataError, match="Set ERRATA_REGISTRY_PASSWORD"):
        codec_with(login={"username": "u"}).encode(ACTION)
    with pytest.raises(ErrataError, match="Can't read the password_file"):
        codec_with(login=from_file).encode(ACTION)

    monkeypatch.setenv("ERRATA_REGISTRY_PASSWORD", "one")
    (tmp_path / "password").write_text("two\n")
    codec_with(login={"username": "u"}).encode(ACTION)
    codec_with(login=from_file).encode(ACTION)
    assert [base64.b64decode(header.split()[1]) for _, header in registry.requests] == [b"u:one", b"u:two"]
