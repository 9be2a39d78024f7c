"""A server from start to end."""

import gc
import logging
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event as Signal
from threading import Thread
from typing import Any

import uvicorn
from fastapi import FastAPI

from errata.schemas.errors import ErrataError
from errata.schemas.settings.server import ServerSettings
from errata.server.app import create_app
from errata.server.duties import home_duties, running
from errata.server.services import Services
from errata.streams.database import share_one_cache
from errata.streams.home import Home

logger = logging.getLogger(__name__)

REQUESTS_DRAIN_S = 8
_KEEP_ALIVE_S = 75  # longer than load balancers keep theirs, so that they never use one that is closing
_SWITCH_INTERVAL_S = 0.0002
_UVICORN: dict[str, Any] = {
    "log_config": None,
    "access_log": False,
    "server_header": False,
    "ws": "none",
    "timeout_keep_alive": _KEEP_ALIVE_S,
    "timeout_graceful_shutdown": REQUESTS_DRAIN_S,
}


def serve(home: Home, stop: Signal, *, is_home: bool = True, idle_s: float | None = None) -> None:
    """Until `stop`, or `idle_s` without a request. Requests end first, then the spool, then the duties."""
    services = Services(home, is_home=is_home)
    with listen(home.settings.server) as listener:
        app = create_app(services)
        last_request = time.monotonic()

        def note_request(*_: object) -> None:
            nonlocal last_request
            last_request = time.monotonic()

        services.request_observers.append(note_request)
        duties = home_duties(services.worker_observer) if is_home else {}
        services.open()
        _favour_requests()
        share_one_cache()
        if is_home:
            duties["figures"] = lambda _, stop: app.state.figures.keep_warm(stop)
        duties["probe"] = lambda _, stop: services.keep_probing(stop)
        with running(home, duties, services.on_duty_failure):
            try:
                with answering(app, listener) as thread:
                    host, port = listener.getsockname()[:2]
                    logger.info(
                        "Serving %s at http://%s:%d", home.folder, f"[{host}]" if ":" in host else host, port
                    )
                    while not stop.wait(0.5) and not (idle_s and time.monotonic() - last_request > idle_s):
                        if services.must_restart:
                            raise ErrataError(services.must_restart)
                        if not thread.is_alive():
                            raise ErrataError("The HTTP server stopped. Its log, above, says why.")
                    logger.info("Stopping: finishing the work in hand.")
            finally:
                services.close()


@contextmanager
def answering(app: FastAPI, listener: socket.socket) -> Iterator[Thread]:
    # On the main thread uvicorn would take the signals, and die of SIGTERM before the spool is drained.
    server = uvicorn.Server(uvicorn.Config(app, **_UVICORN))
    thread = Thread(target=server.run, args=([listener],), name="http", daemon=True)
    thread.start()
    try:
        yield thread
    finally:
        server.should_exit = True
        thread.join(REQUESTS_DRAIN_S + 1)


def listen(settings: ServerSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        raise ErrataError(
            f"Can't listen on {settings.host}:{settings.port}: {error.strerror}. See --port and --host."
        ) from None
    # Connections inherit it. Without it an answer's body waits 40 ms for its header to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _favour_requests() -> None:
    """A hook has 10 ms. By default a busy duty keeps the interpreter for 5 ms each time that it is asked."""
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    gc.freeze()  # a full collection no longer walks every imported module
