"""Fixtures for tests that need a real Kafka broker."""

import os
import secrets
from contextlib import ExitStack, closing

import pytest

from errata.schemas.settings import load_settings
from errata.streams.home import Home
from tests.support.kafka_broker import Cluster
from tests.support.kafka_jars import NoBroker


@pytest.fixture(scope="session")
def kafka():
    """The `host:port` of a broker that all tests share. Use it with `topic_prefix`."""
    with ExitStack() as stack:
        if address := os.environ.get("TEST_KAFKA"):  # one from `make kafka` saves the start-up
            yield address
        elif _docker_answers():
            from testcontainers.community.kafka import KafkaContainer

            yield stack.enter_context(KafkaContainer().with_kraft()).get_bootstrap_server()
        else:
            yield stack.enter_context(cluster_or_skip()).address


@pytest.fixture
def topic_prefix():
    """A prefix that keeps one test's topics and consumer group apart from all others."""
    return f"test-{secrets.token_hex(4)}."


@pytest.fixture
def kafka_home(kafka, topic_prefix, tmp_path, monkeypatch):
    """A home on topics of the test's own. While it lasts, `cli` works on the same folder and topics."""
    monkeypatch.setenv("ERRATA_KAFKA", kafka)
    monkeypatch.setenv("ERRATA_KAFKA_PREFIX", topic_prefix)
    with Home(tmp_path / "home", load_settings()) as home:
        yield home


def cluster_or_skip(*arguments, **options):
    """A cluster of the test's own, for those that kill or secure it."""
    try:
        return Cluster(*arguments, **options)
    except NoBroker as reason:
        pytest.skip(str(reason))


def _docker_answers():
    import docker

    try:
        with closing(docker.from_env(timeout=3)) as client:
            return client.ping()
    except (docker.errors.DockerException, OSError):
        return False
