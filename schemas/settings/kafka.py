"""How to reach Kafka and the schema registry. One block serves kafka-python and Faust alike."""

import os
import re
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, SecretStr, field_validator, model_validator

from errata.schemas.errors import ErrataError

_SERVER = re.compile(r"(?P<host>\[[0-9A-Fa-f:.]+\]|[\w.-]+)(:(?P<port>\d{1,5}))?")
_DEFAULT_PORT = 9092


class _Block(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


class Login(_Block):
    """A user name, and where its password is kept: never in the settings file itself."""

    username: str
    password_env: str
    password_file: Path | None = Field(None, description="A mounted secret; wins over the variable.")

    def password(self) -> SecretStr:
        if self.password_file is None:
            if not os.environ.get(self.password_env):
                raise ErrataError(
                    f"No password for {self.username!r}: set {self.password_env}, "
                    "or name a password_file in the settings."
                )
            return SecretStr(os.environ[self.password_env])
        try:
            return SecretStr(self.password_file.read_text(encoding="utf-8").rstrip("\r\n"))
        except (OSError, UnicodeError) as error:
            raise ErrataError(f"Cannot read password_file {self.password_file}: {error}") from None


class SaslSettings(Login):
    mechanism: Literal["SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"] = "SCRAM-SHA-512"
    password_env: str = "ERRATA_KAFKA_PASSWORD"


class TlsSettings(_Block):
    """Certificates and host names are always checked."""

    ca_file: Path | None = Field(None, description="PEM; by default the system's authorities.")
    cert_file: Path | None = Field(None, description="PEM client certificate, for mutual TLS.")
    key_file: Path | None = Field(None, description="Its key, unless cert_file holds it too.")

    @model_validator(mode="after")
    def _key_has_a_certificate(self) -> Self:
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs a cert_file")
        return self


class RegistryLogin(Login):
    password_env: str = "ERRATA_REGISTRY_PASSWORD"


class RegistrySettings(_Block):
    url: str = Field(pattern=r"^https?://[^@\s]+$")
    login: RegistryLogin | None = None
    ca_file: Path | None = None
    auto_register: bool = Field(True, description="Off: only look up schemas that others added.")
    timeout_s: float = Field(10, gt=0)


class KafkaSettings(_Block):
    servers: str | None = Field(None, description="host:port,… Unset: the embedded log is used.")
    replication: int | None = Field(None, ge=1, description="By default 3, or one per broker.")
    create_topics: bool = Field(True, description="Off: ask for those that `errata topics` lists.")
    group: str | None = Field(None, description="The workers' group; by default <prefix>worker.")
    connect_timeout_s: float = Field(5, gt=0)
    timeout_s: float = Field(30, ge=1, le=300, description="The longest wait for a read or write.")
    session_timeout_s: float = Field(
        15, ge=1, description="A worker that is silent for this long loses its partitions."
    )
    tls: TlsSettings | None = None
    sasl: SaslSettings | None = None
    registry: RegistrySettings | None = None

    @field_validator("servers")
    @classmethod
    def _hosts_with_ports(cls, servers: str | None) -> str | None:
        if not servers:
            return None
        complete = []
        for server in servers.split(","):
            match = _SERVER.fullmatch(server.strip())
            if not match or int(match["port"] or 0) > 65535:
                raise ValueError("write brokers as host:port, with commas between and no scheme")
            complete.append(f"{match['host']}:{match['port'] or _DEFAULT_PORT}")
        return ",".join(complete)

    @field_validator("tls", mode="before")
    @classmethod
    def _tls_as_a_switch(cls, tls: object) -> object:
        if isinstance(tls, bool):
            return TlsSettings() if tls else None
        return tls
