"""A real server on a port of its own, in this process and without the home's duties."""

from contextlib import ExitStack

import httpx
import pytest

from errata.schemas.settings import Settings
from errata.streams.home import Home


class Server:
    """It keeps its port across `stop` and `start`."""

    def __init__(self, folder, settings, is_home):
        self.home = Home(folder, settings)
        self._is_home, self._port, self._running = is_home, 0, ExitStack()

    def start(self):
        from errata.server.app import create_app
        from errata.server.run import answering, listen
        from errata.server.services import Services

        enter = self._running.enter_context
        listener = enter(
            listen(self.home.settings.server.model_copy(update={"host": "127.0.0.1", "port": self._port}))
        )
        self._port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self._port}"
        self.services = Services(self.home, is_home=self._is_home)
        self.services.open()
        self._running.callback(self.services.close)
        self.app = create_app(self.services)
        enter(answering(self.app, listener))
        self.http = enter(httpx.Client(base_url=self.url, trust_env=False, verify=False, timeout=60))
        self.http.get("/healthz")
        return self

    def stop(self):
        self._running.close()

    def events(self, *kinds, **where):
        """What the log holds, once the server's own spool has been delivered."""
        assert self.services.outbox.flush(60)
        self.home.sync()
        return self.home.store.events(*kinds, **where)


@pytest.fixture
def start_server(tmp_path):
    """`start_server(gate={"mode": "observe"})`: settings by section. It serves the folder of `home`."""
    with ExitStack() as stack:

        def start(*, is_home=True, **sections):
            server = Server(tmp_path / "home", Settings.model_validate(sections), is_home)
            stack.callback(server.home.close)
            stack.callback(server.stop)
            return server.start()

        yield start


@pytest.fixture
def server(start_server):
    return start_server()
