"""JSON over HTTP, on the standard library: it imports quickly, and adds nothing to the agent's logs."""

import http.client
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import orjson

from errata.schemas.errors import ErrataError, Unavailable

_MAX_IDLE = 8


class Answer(NamedTuple):
    status: int
    value: Any

    @property
    def detail(self) -> str:
        detail = self.value.get("detail") if isinstance(self.value, dict) else None
        return f"{self.status}: {detail or 'not an answer that Errata gives; check the URL'}"


class Connection:
    """Safe to share between threads."""

    def __init__(self, url: str, token: str | None, timeout_s: float) -> None:
        self.url = url
        try:
            self._address = urlsplit(url)
            self._port = self._address.port
        except ValueError as error:
            raise ErrataError(f"{url} is not a server's address: {error}.") from None
        if self._address.scheme not in ("http", "https") or not self._address.hostname:
            raise ErrataError(f"{url} is not a server's address. Write it as http://127.0.0.1:8742.")
        self._timeout_s = timeout_s
        self._headers = {"Content-Type": "application/json"}
        self._headers |= {"Authorization": f"Bearer {token.strip()}"} if token else {}
        self._idle: list[http.client.HTTPConnection] = []

    def request(self, path: str, body: bytes | None = None) -> Answer:
        """POST the body, or GET if there is none."""
        try:
            # The server closes a connection that has been idle, which shows only on its next use.
            with suppress(IndexError, ConnectionError):
                return self._request_on(self._idle.pop(), path, body)
            secure = self._address.scheme == "https"
            kind = http.client.HTTPSConnection if secure else http.client.HTTPConnection
            return self._request_on(
                kind(str(self._address.hostname), self._port, timeout=self._timeout_s), path, body
            )
        except (OSError, http.client.HTTPException) as error:
            raise Unavailable(
                f"Can't reach {self.url} ({error}). Is `errata serve` running there?"
            ) from error

    def close(self) -> None:
        idle, self._idle = self._idle, []
        for connection in idle:
            connection.close()

    def _request_on(self, connection: http.client.HTTPConnection, path: str, body: bytes | None) -> Answer:
        try:
            method = "GET" if body is None else "POST"
            connection.request(method, self._address.path.rstrip("/") + path, body, self._headers)
            response = connection.getresponse()
            data = response.read()
        except BaseException:
            connection.close()
            self.close()
            raise
        if len(self._idle) < _MAX_IDLE:
            self._idle.append(connection)
        else:
            connection.close()
        with suppress(orjson.JSONDecodeError):
            return Answer(response.status, orjson.loads(data))
        return Answer(response.status, None)
