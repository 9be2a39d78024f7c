"""HTTP to a model server: bounded concurrency, time-outs, retries, and giving up on a dead one."""

import json
import os
import random
import threading
import time
from typing import Any

import httpx

from errata.auditors.http import UnusableProxy, http_client
from errata.auditors.llm.errors import ModelError, Overloaded, RateLimited, ServerDown
from errata.auditors.llm.pace import Pace
from errata.auditors.llm.refusals import refusal
from errata.schemas.settings.judges import ModelSettings

CONNECT_TIMEOUT_S = 5.0
FIRST_BACKOFF_S = 0.25
MAX_BACKOFF_S = 30.0
MAX_REPLY_BYTES = 8 * 1024 * 1024
FAILURES_UNTIL_DOWN = 3
DOWN_FOR_S = 30.0


class Transport:
    """Sends JSON to one server. Safe to share between threads.

    Once the server counts as down, calls fail at once for `DOWN_FOR_S`: a night's backlog must not
    wait out a time-out per action.
    """

    def __init__(self, url: str, settings: ModelSettings) -> None:
        self._settings = settings
        address = httpx.URL(url)
        self.url = str(address.copy_with(userinfo=b"", query=None)).rstrip("/")
        self._url_secrets = [address.password, address.params.get("key", "")]
        timeout = httpx.Timeout(settings.timeout_s, connect=min(CONNECT_TIMEOUT_S, settings.timeout_s))
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=settings.concurrency)
        try:
            self._http = http_client(url, timeout=timeout, limits=limits)
        except UnusableProxy as error:
            raise ServerDown(str(error)) from error
        self._pace = Pace(settings.concurrency)
        self._closed = threading.Event()
        self._lock = threading.Lock()
        self._failures_in_a_row = 0
        self._down_until = 0.0
        self._down_reason = ""

    def close(self) -> None:
        self._closed.set()
        self._pace.close()
        self._http.close()

    def request(self, path: str, body: dict[str, Any] | None = None) -> Any:
        """POST `body`, or GET without one, and return the reply's JSON."""
        attempt = 0
        while True:
            try:
                return self._send_in_turn(path, body)
            except RateLimited:
                if not self._settings.retries:
                    raise
            except Overloaded as failure:
                if attempt == self._settings.retries:
                    raise self._give_up(str(failure)) from failure
                backoff_s = FIRST_BACKOFF_S * 2**attempt * random.uniform(1, 1.5)
                self._closed.wait(min(max(backoff_s, failure.wait_s), MAX_BACKOFF_S))
                attempt += 1

    def _send_in_turn(self, path: str, body: dict[str, Any] | None) -> Any:
        self._raise_if_down()
        if not self._settings.retries and self._pace.pause_left_s > self._settings.timeout_s:
            raise RateLimited(
                f"The model server at {self.url} has asked for a pause."
            )  # An agent is waiting.
        with self._pace.turn():
            self._raise_if_down()
            try:
                reply = self._send(path, body)
            except RateLimited as limit:
                if not self._pace.slow_down(limit.wait_s):
                    raise self.mark_down(
                        f"{limit} The limit doesn't lift soon. Audit again later."
                    ) from limit
                raise
            self._pace.answered()
            self._failures_in_a_row = 0
            return reply

    def mark_down(self, reason: str) -> ServerDown:
        with self._lock:
            self._down_until, self._down_reason = time.monotonic() + DOWN_FOR_S, reason
        return ServerDown(reason)

    def _raise_if_down(self) -> None:
        if self._closed.is_set():
            raise ServerDown(f"The connection to {self.url} is closed.")
        if time.monotonic() < self._down_until:
            raise ServerDown(self._down_reason)

    def _give_up(self, reason: str) -> ModelError:
        with self._lock:
            self._failures_in_a_row += 1
            is_down = self._failures_in_a_row >= FAILURES_UNTIL_DOWN
        return self.mark_down(reason) if is_down else ModelError(reason)

    def _send(self, path: str, body: dict[str, Any] | None) -> Any:
        server, key = f"The model server at {self.url}", self._key()
        try:
            response, content = self._exchange(path, body, {"Authorization": f"Bearer {key}"} if key else {})
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise Overloaded(f"{server} can't be reached ({error}). Start it, or correct its URL.") from error
        except httpx.ProxyError as error:
            cure = "Check HTTPS_PROXY, HTTP_PROXY and ALL_PROXY."
            raise Overloaded(f"{server} can't be reached through the proxy ({error}). {cure}") from error
        except httpx.TimeoutException as error:
            cure = "Raise timeout_s or lower concurrency."
            raise Overloaded(f"{server} gave no answer in {self._settings.timeout_s:g} s. {cure}") from error
        except ModelError:
            raise
        except Exception as error:  # httpx lets through SOCKS errors, and those of being closed meanwhile.
            raise Overloaded(f"{server} broke off the exchange ({error}). See its log.") from error
        reply = _json_or_text(content)
        if not response.is_success:
            raise refusal(self.url, response, reply, [key, *self._url_secrets])
        if not isinstance(reply, dict):
            raise ModelError(f"{self.url} did not answer in JSON. Give the API's URL, usually ending in /v1.")
        return reply

    def _exchange(
        self, path: str, body: dict[str, Any] | None, headers: dict[str, str]
    ) -> tuple[httpx.Response, bytes]:
        deadline = time.monotonic() + self._settings.timeout_s
        method = "GET" if body is None else "POST"
        with self._http.stream(method, path, json=body, headers=headers) as response:
            content = bytearray()
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > MAX_REPLY_BYTES:
                    raise ModelError(f"{self.url} sent a reply of over {MAX_REPLY_BYTES} bytes.")
                if time.monotonic() > deadline:  # httpx times each read, so a trickle never ends.
                    raise httpx.ReadTimeout("the reply took too long")
            return response, bytes(content)

    def _key(self) -> str:
        variable = self._settings.api_key_env
        if variable is None:
            return ""
        key = os.environ.get(variable, "").strip()
        if not (key and key.isascii() and key.isprintable()):
            raise self.mark_down(f"{variable} holds no usable key. Set it to the API key for {self.url}.")
        return key


def _json_or_text(content: bytes) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        return content.decode(errors="replace")
