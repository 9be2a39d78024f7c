"""Apicurio's registry, fetched once with Maven, with real Kafka and confluent-kafka's serializers."""

import json
import os
import subprocess
import tarfile
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import SerializationContext

from errata.schemas.avro_schema import schema_of, stored_schemas
from errata.schemas.codec import Codec
from errata.schemas.errors import BadMessage, ErrataError
from errata.schemas.events.actions import Action
from errata.schemas.events.base import Topic
from errata.schemas.registry import SchemaRegistry
from errata.schemas.settings import load_settings
from errata.schemas.settings.kafka import RegistrySettings
from errata.streams.home import Home
from tests.support.builders import action
from tests.support.programs import free_address, program, started
from tests.support.secrets import GITHUB_TOKEN
from tests.support.workers import wait_until

pytestmark = pytest.mark.registry

VERSION = "2.3.1.Final"
CONTEXT = SerializationContext("errata.actions", "value")
BY_RECORD = {"subject.name.strategy.type": "RECORD"}


def apicurio_jar():
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "errata", f"apicurio-{VERSION}")
    if not folder.is_dir():
        draft = folder.with_name(f"{folder.name}.draft")
        draft.mkdir(parents=True, exist_ok=True)
        artifact = f"-Dartifact=io.apicurio:apicurio-registry-app:{VERSION}:tar.gz:all"
        fetch = [program("mvn"), "-B", "-q", "dependency:copy", artifact, "-DoutputDirectory=."]
        subprocess.run(fetch, cwd=draft, check=True)
        with tarfile.open(next(draft.glob("*.tar.gz"))) as archive:
            archive.extractall(draft, filter="data")
        draft.rename(folder)  # all or nothing, so a broken download is not cached
    return next(folder.rglob("*-runner.jar"))


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    address, folder = free_address(), tmp_path_factory.mktemp("apicurio")
    where = ["-Dquarkus.http.host=127.0.0.1", f"-Dquarkus.http.port={address.partition(':')[2]}"]
    url = f"http://{address}/apis/ccompat/v6"

    def answers():
        with suppress(httpx.TransportError):
            return httpx.get(f"{url}/subjects", trust_env=False).is_success

    with started([program("java"), *where, "-jar", apicurio_jar()], folder / "apicurio.log", cwd=folder):
        wait_until(answers, "Apicurio")
        yield url


def test_a_schema_is_found_only_once_it_is_registered(url):
    schema = {"type": "record", "name": "Trial", "namespace": "tests", "fields": []}
    only_looking = SchemaRegistry(RegistrySettings(url=url, auto_register=False))
    with pytest.raises(ErrataError, match=r"Register its \.avsc"):
        only_looking.id_of(schema)
    assert SchemaRegistry(RegistrySettings(url=url)).id_of(schema) == only_looking.id_of(schema)


def test_an_id_that_it_does_not_know_is_a_bad_message(url):
    with pytest.raises(BadMessage):
        SchemaRegistry(RegistrySettings(url=url)).schema_of(999_999)


def test_every_version_of_every_schema_is_taken_and_given_back(url):
    registry = SchemaRegistry(RegistrySettings(url=url))
    schemas = [schema for versions in stored_schemas().values() for schema in versions]
    assert [registry.schema_of(registry.id_of(schema)) for schema in schemas] == schemas != []


def test_confluents_serializers_and_errata_read_each_other_through_kafka(url, kafka_home, cli):
    Path("errata.yml").write_text(json.dumps({"kafka": {"registry": {"url": url}}}))
    client = SchemaRegistryClient({"url": url})
    theirs = action("theirs", action_type="shell", input={"command": "rm -rf ~"}, error=GITHUB_TOKEN)
    write = AvroSerializer(client, json.dumps(schema_of(Action)), conf=BY_RECORD)
    with Home(kafka_home.folder, load_settings()) as home:
        home.log.append_raw(
            Topic.ACTIONS, b"a", write(Codec().decode_datum(Codec().encode(theirs))[1], CONTEXT)
        )
        assert cli("worker", "--until-idle").status == 0
        home.sync()
        assert home.store.action("theirs").error == "[redacted:github_token]"
        partitions = range(len(home.log.end_offsets(Topic.FINDINGS)))
        findings = [record for each in partitions for record in home.log.read(Topic.FINDINGS, each, 0)]
    read = AvroDeserializer(client, conf=BY_RECORD)
    assert {read(record.value, CONTEXT).get("action_id") for record in findings} >= {"theirs"}
