"""A client for the Confluent schema registry's REST API: the two calls that framing needs."""

import base64
import json
import ssl
import urllib.error
import urllib.request
from http import HTTPStatus
from http.client import HTTPException
from typing import Any, TypeVar

from errata.schemas.avro_schema import Schema
from errata.schemas.errors import BadMessage, ErrataError, Unavailable
from errata.schemas.settings.kafka import RegistrySettings

MAX_REPLY_BYTES = 1 << 20
_MEDIA_TYPE = "application/vnd.schemaregistry.v1+json"
_NO_SUCH_SUBJECT, _NO_SUCH_SCHEMA = 40401, 40403

T = TypeVar("T")


class SchemaRegistry:
    """Each kind of event is a subject under its record's full name, since topics hold several kinds."""

    def __init__(self, settings: RegistrySettings) -> None:
        self._settings = settings

    def id_of(self, schema: Schema) -> int:
        subject = subject_of(schema)
        path = f"/subjects/{subject}" + "/versions" * self._settings.auto_register
        try:
            return self._field(self._call(path, {"schema": json.dumps(schema)}), "id", int)
        except BadMessage:
            raise ErrataError(
                f"The schema registry lacks this version of {subject}. Register its .avsc "
                "under that subject, or turn on kafka.registry.auto_register."
            ) from None

    def has(self, schema: Schema) -> bool:
        """Only looks it up."""
        try:
            self._field(
                self._call(f"/subjects/{subject_of(schema)}", {"schema": json.dumps(schema)}), "id", int
            )
        except BadMessage:
            return False
        return True

    def schema_of(self, schema_id: int) -> Schema:
        reply = self._call(f"/schemas/ids/{schema_id}")
        schema = _json_object(self._field(reply, "schema", str).encode())
        if reply.get("schemaType", "AVRO") != "AVRO" or schema.get("type") != "record":
            raise BadMessage(f"schema {schema_id} of the registry is not an Avro record")
        return schema

    def _call(self, path: str, body: dict[str, str] | None = None) -> dict[str, Any]:
        request = urllib.request.Request(
            self._settings.url.rstrip("/") + path,
            data=json.dumps(body).encode() if body else None,
            headers={"Accept": _MEDIA_TYPE, "Content-Type": _MEDIA_TYPE},
        )
        if login := self._settings.login:
            pair = f"{login.username}:{login.password()}".encode()
            basic = f"Basic {base64.b64encode(pair).decode()}"
            request.add_unredirected_header("Authorization", basic)
        try:
            tls = ssl.create_default_context(cafile=self._settings.ca_file)
            with urllib.request.urlopen(request, timeout=self._settings.timeout_s, context=tls) as reply:
                return _json_object(reply.read(MAX_REPLY_BYTES))
        except urllib.error.HTTPError as refusal:
            with refusal:
                details = _json_object(refusal.read(MAX_REPLY_BYTES))
            raise self._refused(path, refusal.code, details) from None
        except (OSError, HTTPException) as error:
            raise Unavailable(
                f"Can't reach the schema registry at {self._settings.url}: {error}. "
                "Check kafka.registry in the settings."
            ) from error

    def _refused(self, path: str, status: int, details: dict[str, Any]) -> ErrataError:
        # A bare 404 may be a wrong URL or a proxy, which must not turn good messages into bad.
        if details.get("error_code") in (_NO_SUCH_SUBJECT, _NO_SUCH_SCHEMA):
            return BadMessage(f"the schema registry has nothing at {path}")
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            cure = "Check kafka.registry.login and its rights."
        elif status == HTTPStatus.CONFLICT:
            cure = "The subject holds a schema that this one is not compatible with."
        else:
            cure = "Check kafka.registry.url and the registry's own log."
        said = str(details.get("message", ""))[:200]
        passes = status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.TOO_MANY_REQUESTS
        kind = Unavailable if passes else ErrataError
        return kind(f"The schema registry answered {status} {said!r} to {path}. {cure}")

    def _field(self, reply: dict[str, Any], name: str, kind: type[T]) -> T:
        value = reply.get(name)
        if not isinstance(value, kind):
            raise ErrataError(
                f"{self._settings.url} does not answer like a schema registry. Check kafka.registry.url."
            )
        return value


def subject_of(schema: Schema) -> str:
    return f"{schema['namespace']}.{schema['name']}" if "namespace" in schema else str(schema["name"])


def _json_object(body: bytes) -> dict[str, Any]:
    try:
        value = json.loads(body)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}
