"""What every request passes before it reaches a route."""

from collections.abc import Callable, Sequence
from time import perf_counter
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from errata.schemas.settings.server import ServerSettings
from errata.server.access import is_loopback
from errata.server.problems import Refusal, problem

RequestObserver = Callable[[str, int, float], None]
"""Told each request's route template, status and duration in seconds."""

_PROBES = ("/healthz", "/readyz")


class Guard:
    def __init__(self, app: ASGIApp, settings: ServerSettings, observers: Sequence[RequestObserver]) -> None:
        self._app = app
        self._settings = settings
        self._observers = observers
        self._hosts = {host.lower() for host in settings.allowed_hosts}
        self._any_host = not self._hosts and not is_loopback(settings.host)
        self._in_progress = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = perf_counter(), 500

        async def noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        answer = self._refusal(scope) or self._app
        self._in_progress += 1
        try:
            await answer(scope, self._bounded(receive), noting_status)
        finally:
            self._in_progress -= 1
            for observe in self._observers:
                observe(getattr(scope.get("route"), "path", "unmatched"), status, perf_counter() - started)
        return None

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        if _is_cross_site(scope["method"], headers):
            return problem(403, "Requests from other sites' pages are refused.")
        if scope["path"] in _PROBES:  # an orchestrator probes by address, and most of all under load
            return None
        if not self._answers_to(headers.get("host", "")):
            return problem(403, "The Host header is not a name of this server. See server.allowed_hosts.")
        if self._in_progress >= self._settings.requests_at_once:
            return problem(429, "Too many requests are in progress (server.requests_at_once).")
        return None

    def _answers_to(self, host: str) -> bool:
        """A page can point its own domain at 127.0.0.1, but it can't choose the Host header."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        return self._any_host or name in self._hosts or is_loopback(name)

    def _bounded(self, receive: Receive) -> Receive:
        limit, received = self._settings.body_bytes, 0

        async def counting() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise Refusal(413, f"The body has more than {limit:,} bytes (server.body_bytes).")
            return message

        return counting


def _is_cross_site(method: str, headers: Headers) -> bool:
    if site := headers.get("sec-fetch-site"):
        follows_a_link = method == "GET" and headers.get("sec-fetch-dest") == "document"
        return site not in ("same-origin", "none") and not follows_a_link
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2].lower() != headers.get("host", "").lower()
