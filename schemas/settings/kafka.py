"""How to reach Kafka and the schema registry. One block serves kafka-python and Faust alike."""

import os
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, field_validator, model_validator

from errata.schemas.errors import ErrataError
from errata.schemas.events.base import Topic
from errata.schemas.settings.base import Section, SettingsPath

_SERVER = re.compile(r"(?P<host>\[[0-9A-Fa-f:.]+\]|[\w.-]+)(:(?P<port>\d{1,5}))?")
_DEFAULT_PORT = 9092

KafkaName = Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]+$", max_length=200)]


class Login(Section):
    """A user name, and where its password is kept: never in the settings file itself."""

    username: str
    """The user to sign in as."""
    password_env: str
    password_file: SettingsPath | None = None
    """A file that holds the password, such as a mounted secret. It wins over the variable."""

    def password(self) -> str:
        if self.password_file:
            try:
                return self.password_file.read_text(encoding="utf-8-sig").rstrip("\r\n")
            except (OSError, UnicodeError) as error:
                cause = getattr(error, "strerror", "it is not UTF-8")
                raise ErrataError(f"Can't read the password_file {self.password_file}: {cause}.") from None
        if password := os.environ.get(self.password_env):
            return password
        raise ErrataError(
            f"No password for {self.username}. Set {self.password_env}, or name a password_file."
        )


class SaslSettings(Login):
    """Signing in to the brokers."""

    mechanism: Literal["SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"] = "SCRAM-SHA-512"
    """`PLAIN` sends the password as it is, so use it only with `tls`."""
    password_env: str = "ERRATA_KAFKA_PASSWORD"
    """The environment variable that holds the password."""


class TlsSettings(Section):
    """Encryption. The brokers' certificates and host names are always checked."""

    ca_file: SettingsPath | None = None
    """The authority that signed the brokers' certificates, as PEM. By default, the system's."""
    cert_file: SettingsPath | None = None
    """Errata's own certificate, as PEM, for brokers that ask for one."""
    key_file: SettingsPath | None = None
    """Its private key, unless `cert_file` holds that too."""

    @model_validator(mode="after")
    def _key_has_a_certificate(self) -> Self:
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs a cert_file")
        return self


class RegistryLogin(Login):
    """HTTP basic authentication."""

    password_env: str = "ERRATA_REGISTRY_PASSWORD"
    """The environment variable that holds the password."""


class RegistrySettings(Section):
    """A schema registry. With one, events are written in Confluent's framing."""

    url: str = Field(pattern=r"^https?://[^@\s]+$")
    """Such as `https://registry:8081`."""
    login: RegistryLogin | None = None
    """For a registry that asks for one."""
    ca_file: SettingsPath | None = None
    """The authority that signed its certificate, as PEM. By default, the system's."""
    auto_register: bool = True
    """When off, schemas are only looked up, and someone else must register them."""
    timeout_s: PositiveFloat = 10
    """The longest wait for an answer."""


class KafkaSettings(Section):
    """Kafka, in place of the embedded log."""

    servers: str | None = None
    """Brokers as `host:port`, with commas between; also `ERRATA_KAFKA`. Unset, the log is embedded."""
    prefix: KafkaName | Literal[""] = "errata."
    """What the names of the topics and of the workers' group begin with; also `ERRATA_KAFKA_PREFIX`."""
    topics: dict[Topic, KafkaName] = Field(default_factory=dict)
    """Whole names for single topics, such as `actions: team7.agent-actions`."""
    group: KafkaName | None = None
    """The workers' consumer group. By default, the prefix and `worker`."""
    replication: PositiveInt | None = None
    """Copies of each new topic. By default 3, or one per broker if there are fewer."""
    create_topics: bool = True
    """When off, someone else must create the topics that `errata topics` lists."""
    topic_configs: dict[str, str | int | None] = Field(default_factory=dict)
    """For a cluster that refuses one of the topics' configs: another value for all, or null for none."""
    connect_timeout_s: PositiveFloat = 5
    """The longest wait for a first connection."""
    timeout_s: float = Field(30, ge=1, le=300)
    """The longest wait for a read or a write."""
    session_timeout_s: float = Field(15, ge=1, le=300)
    """A worker that is silent for this long loses its partitions to the others."""
    tls: TlsSettings | None = None
    """`true`, or a block that names certificates."""
    sasl: SaslSettings | None = None
    """For brokers that ask for a user name and password."""
    registry: RegistrySettings | None = None
    """A schema registry, if producers or consumers need one."""

    @classmethod
    def with_environment(cls, values: dict[str, Any], environ: Mapping[str, str]) -> dict[str, Any]:
        variables = {"servers": "ERRATA_KAFKA", "prefix": "ERRATA_KAFKA_PREFIX"}
        return values | {key: environ[name] for key, name in variables.items() if environ.get(name)}

    def topic_name(self, topic: Topic) -> str:
        return self.topics.get(topic, f"{self.prefix}{topic}")

    @property
    def group_name(self) -> str:
        return self.group or f"{self.prefix}worker"

    @field_validator("servers", mode="before")
    @classmethod
    def _hosts_with_ports(cls, servers: object) -> str | None:
        if not servers:
            return None
        complete = []
        for server in servers if isinstance(servers, list) else str(servers).split(","):
            match = _SERVER.fullmatch(str(server).strip())
            if not match or int(match["port"] or 0) > 65535:
                raise ValueError("write brokers as host:port, with commas between and no scheme")
            complete.append(f"{match['host']}:{match['port'] or _DEFAULT_PORT}")
        return ",".join(complete)

    @field_validator("topic_configs")
    @classmethod
    def _loses_nothing(cls, configs: dict[str, Any]) -> dict[str, Any]:
        if fixed := [key for key in configs if key.startswith(("cleanup.", "retention."))]:
            raise ValueError(f"{fixed[0]} differs by topic, and changing it would lose events")
        return configs

    @field_validator("tls", mode="before")
    @classmethod
    def _tls_as_a_switch(cls, tls: object) -> object:
        return ({} if tls else None) if isinstance(tls, bool) else tls

    @model_validator(mode="after")
    def _topics_stay_apart(self) -> Self:
        if len(set(map(self.topic_name, Topic))) < len(Topic):
            raise ValueError("two topics have the same name")
        return self
