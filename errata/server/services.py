"""What the routes share."""

from errata.schemas.intake import Intake
from errata.server.access import Access
from errata.server.guard import RequestObserver
from errata.streams.home import Home
from errata.streams.partition_runner import Observer


class Services:
    def __init__(self, home: Home, *, is_home: bool = True) -> None:
        self.home = home
        self.is_home = is_home
        """False for a server that only ingests and gates, and so must never build a mirror."""
        self.access = Access(home.settings.server)
        self.intake = Intake(home.settings)
        self.request_observers: list[RequestObserver] = []
        self.worker_observer: Observer | None = None

    def close(self) -> None:
        pass
