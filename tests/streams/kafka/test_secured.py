"""A real broker that demands TLS and SCRAM, and grants only the rights that `errata topics` lists."""

import secrets
import subprocess
import time

import pytest
import yaml
from kafka import KafkaAdminClient
from kafka.admin import (
    ACL,
    ACLOperation,
    ACLPermissionType,
    ResourcePattern,
    ResourceType,
    ScramMechanism,
    UserScramCredentialUpsertion,
)
from kafka.net.transport import KafkaSSLTransport

import errata.streams.kafka.connection  # noqa: F401  it mends the transport, which a test wraps
from tests.support.kafka_fixtures import cluster_or_skip
from tests.support.workers import wait_until

PASSWORD = secrets.token_hex(8)
ROWS = [
    {"action_id": f"a-{n}", "agent": f"agent-{n}", "action_type": "t", "output": {"confidence": n / 10}}
    for n in range(10)
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tls")


@pytest.fixture(scope="module")
def cluster(folder):
    store, store_password = folder / "broker.p12", secrets.token_hex(8)
    secured = cluster_or_skip(
        secure_properties={
            "ssl.keystore.type": "PKCS12",
            "ssl.keystore.location": store,
            "ssl.keystore.password": store_password,
            "sasl.enabled.mechanisms": "SCRAM-SHA-512",
            "listener.name.secure.scram-sha-512.sasl.jaas.config": (
                "org.apache.kafka.common.security.scram.ScramLoginModule required;"
            ),
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": "User:ANONYMOUS",
        }
    )
    keytool = ["keytool", "-alias", "broker", "-keystore", store, "-storepass", store_password]
    subject = ["-dname", "CN=test", "-ext", "SAN=ip:127.0.0.1"]
    subprocess.run([*keytool, "-genkeypair", "-keyalg", "EC", *subject], check=True)
    subprocess.run([*keytool, "-exportcert", "-rfc", "-file", folder / "ca.pem"], check=True)
    with secured:
        yield secured


@pytest.fixture(scope="module")
def admin(cluster):
    client = KafkaAdminClient(bootstrap_servers=cluster.address)
    user = UserScramCredentialUpsertion("errata", ScramMechanism.SCRAM_SHA_512, PASSWORD)
    client.alter_user_scram_credentials([user])
    yield client
    client.close()


@pytest.fixture
def configure(cluster, admin, folder, topic_prefix, tmp_path, monkeypatch):
    def write(**changes):
        kafka = {
            "servers": cluster.secure_address,
            "prefix": topic_prefix,
            "replication": 1,
            "tls": {"ca_file": str(folder / "ca.pem")},
            "sasl": {"username": "errata"},
        }
        settings = {"kafka": kafka | changes, "audit": {"memory": {"enabled": False}}}
        (tmp_path / "errata.yml").write_text(yaml.safe_dump(settings))

    monkeypatch.setenv("ERRATA_KAFKA_PASSWORD", PASSWORD)
    write()
    return write


def grant(admin, need):
    """Do for one row of `errata topics` what the cluster's administrator would."""
    resource = ResourcePattern(ResourceType[need["resource"].upper()], need["name"])
    operations = [ACLOperation[right.upper().replace("CONFIGS", "_CONFIGS")] for right in need["rights"]]
    admin.create_acls([ACL("User:errata", "*", op, ACLPermissionType.ALLOW, resource) for op in operations])
    if need["resource"] == "topic":
        topic = {"num_partitions": need["partitions"], "configs": need["configs"]}
        admin.create_topics({need["name"]: topic}, wait_for_metadata=True)


def test_a_refusal_is_heard_when_the_hang_up_arrives_with_it(configure, cli, monkeypatch):
    monkeypatch.setattr(KafkaSSLTransport, "_sock_recv", late(KafkaSSLTransport._sock_recv))
    configure(sasl={"username": "errata", "mechanism": "PLAIN"})
    assert "doesn't offer this kafka.sasl.mechanism" in cli("snapshot").err


def late(receive):
    def receive_late(transport):
        time.sleep(0.1)
        return receive(transport)

    return receive_late


def test_the_pipeline_runs_with_the_listed_rights_and_names_any_that_it_lacks(configure, admin, cli, jsonl):
    *topics, group = cli("topics", "--format", "jsonl").rows
    outcome = cli("ingest", jsonl(ROWS))
    assert outcome.status == 2
    assert "denied a right" in outcome.err

    for need in topics:
        grant(admin, need)
    assert cli("ingest", jsonl(ROWS)).status == 0
    outcome = cli("worker", "--until-idle")
    assert outcome.status == 2
    assert "denied the worker a right" in outcome.err
    assert f"Read on the group {group['name']}" in cli("doctor").out

    grant(admin, group)
    wait_until(lambda: cli("doctor").status == 0, "the new right is in force")
    assert cli("run", jsonl(ROWS)).status == 0
    flags = cli("query", "SELECT action_id FROM flags WHERE rule = 'low_confidence'", "--format", "jsonl")
    assert sorted(row["action_id"] for row in flags.rows) == [f"a-{n}" for n in range(8)]
    assert cli("prune").status == 0


def test_a_wrong_password_is_named_and_not_shown(configure, cli, monkeypatch):
    monkeypatch.setenv("ERRATA_KAFKA_PASSWORD", f"not-{PASSWORD}")
    outcome = cli("worker")
    assert outcome.status == 2
    assert "refused the user name or password of errata" in outcome.err
    assert PASSWORD not in outcome.err


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"tls": True}, "is not trusted"),
        ({"tls": {"ca_file": "missing.pem"}}, "Can't load kafka.tls"),
        ({"tls": False, "connect_timeout_s": 1}, "kafka.tls and kafka.sasl match"),
        ({"sasl": None, "connect_timeout_s": 1}, "kafka.tls and kafka.sasl match"),
        ({"sasl": {"username": "errata", "mechanism": "PLAIN"}}, "doesn't offer this kafka.sasl.mechanism"),
    ],
)
def test_settings_that_do_not_match_the_listener_are_explained(configure, cli, change, complaint):
    configure(**change)
    outcome = cli("snapshot")
    assert outcome.status == 2
    assert complaint in outcome.err


def test_a_certificate_for_another_host_is_refused(configure, cluster, cli):
    configure(servers=cluster.secure_address.replace("127.0.0.1", "localhost"))
    assert "is not trusted: Hostname mismatch" in cli("snapshot").err
