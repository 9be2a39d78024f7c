"""HTTP to a model server: bounded concurrency, time-outs, retries, and giving up on a dead one."""

import json
import os
import random
import threading
import time
from typing import Any

import httpx

from errata.auditors.llm.errors import ModelError, NotFound, PromptTooLong, RefusedParameter, ServerDown
from errata.auditors.llm.text import one_line, storable
from errata.schemas.settings.judges import ModelSettings

CONNECT_TIMEOUT_S = 5.0
FIRST_BACKOFF_S = 0.25
MAX_BACKOFF_S = 30.0
MAX_REPLY_BYTES = 8 * 1024 * 1024
FAILURES_UNTIL_DOWN = 3
DOWN_FOR_S = 30.0

RETRIED_STATUSES = frozenset({408, 409, 429, 500, 502, 503, 504, 529})
TOO_LONG_PHRASES = ("context length", "context_length", "context size", "context window", "input_tokens")


class _TryAgain(Exception):
    def __init__(self, cause: str, wait_s: float = 0.0) -> None:
        super().__init__(cause)
        self.wait_s = wait_s


class Transport:
    """Sends JSON to one server. Safe to share between threads.

    Once the server counts as down, calls fail at once for `DOWN_FOR_S`: a night's backlog must not
    wait out a time-out per action.
    """

    def __init__(self, url: str, settings: ModelSettings) -> None:
        self._settings = settings
        self.url = str(httpx.URL(url).copy_with(userinfo=b"", query=None)).rstrip("/")
        self._http = httpx.Client(
            base_url=url,
            timeout=httpx.Timeout(settings.timeout_s, connect=min(CONNECT_TIMEOUT_S, settings.timeout_s)),
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=settings.concurrency),
            trust_env=not is_local(url),
        )
        self._slots = threading.BoundedSemaphore(settings.concurrency)
        self._closed = threading.Event()
        self._lock = threading.Lock()
        self._failures_in_a_row = 0
        self._down_until = 0.0
        self._down_reason = ""

    def close(self) -> None:
        self._closed.set()
        self._http.close()

    def request(self, path: str, body: dict[str, Any] | None = None) -> Any:
        """POST `body`, or GET without one, and return the reply's JSON."""
        with self._slots:
            for attempt in range(self._settings.retries + 1):
                self._raise_if_down()
                try:
                    reply = self._send(path, body)
                except _TryAgain as failure:
                    cause = str(failure)
                    if attempt < self._settings.retries:
                        backoff_s = FIRST_BACKOFF_S * 2**attempt * random.uniform(1, 1.5)
                        self._closed.wait(min(max(backoff_s, failure.wait_s), MAX_BACKOFF_S))
                else:
                    self._failures_in_a_row = 0
                    return reply
        raise self._give_up(cause)

    def mark_down(self, reason: str) -> ServerDown:
        with self._lock:
            self._down_until, self._down_reason = time.monotonic() + DOWN_FOR_S, reason
        return ServerDown(reason)

    def _raise_if_down(self) -> None:
        if self._closed.is_set():
            raise ServerDown(f"The connection to {self.url} is closed.")
        if time.monotonic() < self._down_until:
            raise ServerDown(self._down_reason)

    def _give_up(self, cause: str) -> ModelError:
        reason = f"The model server at {self.url} {cause}"
        with self._lock:
            self._failures_in_a_row += 1
            is_down = self._failures_in_a_row >= FAILURES_UNTIL_DOWN
        return self.mark_down(reason) if is_down else ModelError(reason)

    def _send(self, path: str, body: dict[str, Any] | None) -> Any:
        try:
            response, content = self._exchange(path, body)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise _TryAgain(f"can't be reached ({error}). Start it, or correct its URL.") from error
        except httpx.TimeoutException as error:
            raise _TryAgain(
                f"gave no answer in {self._settings.timeout_s:g} s. Raise timeout_s or lower concurrency."
            ) from error
        except (httpx.HTTPError, RuntimeError) as error:  # RuntimeError: closed under our feet.
            raise _TryAgain(f"broke off the exchange ({error}). See its log.") from error
        reply = _json_or_none(content)
        if not response.is_success:
            raise self._refusal(response, reply, content)
        if not isinstance(reply, dict):
            raise ModelError(f"{self.url} did not answer in JSON. Give the API's URL, usually ending in /v1.")
        return reply

    def _exchange(self, path: str, body: dict[str, Any] | None) -> tuple[httpx.Response, bytes]:
        deadline = time.monotonic() + self._settings.timeout_s
        method = "GET" if body is None else "POST"
        with self._http.stream(method, path, json=body, headers=self._authorization()) as response:
            content = bytearray()
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > MAX_REPLY_BYTES:
                    raise ModelError(f"{self.url} sent a reply of over {MAX_REPLY_BYTES} bytes.")
                if time.monotonic() > deadline:  # httpx times each read, so a trickle never ends.
                    raise httpx.ReadTimeout("the reply took too long")
            return response, bytes(content)

    def _authorization(self) -> dict[str, str]:
        variable = self._settings.api_key_env
        if variable is None:
            return {}
        key = os.environ.get(variable, "").strip()
        if not (key and key.isascii() and key.isprintable()):
            raise self.mark_down(f"{variable} holds no usable key. Set it to the API key for {self.url}.")
        return {"Authorization": f"Bearer {key}"}

    def _refusal(self, response: httpx.Response, reply: Any, content: bytes) -> Exception:
        status = response.status_code
        if status in (401, 403):  # The body is left out: some servers quote the key in it.
            return self.mark_down(
                f"{self.url} refused the credentials ({status}). "
                "Name the variable that holds its key in api_key_env."
            )
        error = reply.get("error", reply) if isinstance(reply, dict) else content.decode(errors="replace")
        details = error if isinstance(error, dict) else {"message": error}
        message = storable(one_line(str(details.get("message") or error))[:300])
        if status in RETRIED_STATUSES:
            wait = response.headers.get("Retry-After", "")
            return _TryAgain(f"answered {status}: {message}", float(wait) if wait.isdecimal() else 0.0)
        reason = f"The model server at {self.url} answered {status}: {message}"
        if status == 413 or any(phrase in str(error).lower() for phrase in TOO_LONG_PHRASES):
            return PromptTooLong(reason)
        if isinstance(details.get("param"), str) and status in (400, 422):
            return RefusedParameter(reason, details["param"])
        if status == 404:
            return NotFound(f"{reason} Check the model's name, and that the URL ends in /v1.")
        return ModelError(reason)


def is_local(url: str) -> bool:
    """A proxy that is set for the internet can't reach a server on this machine."""
    return httpx.URL(url).host in ("127.0.0.1", "localhost", "::1")


def _json_or_none(content: bytes) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        return None
