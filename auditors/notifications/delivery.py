"""At-least-once delivery, in the log's order, with a position for each webhook."""

import logging
import threading
from dataclasses import dataclass
from datetime import date, timedelta

import httpx

from errata.auditors.http import UnusableProxy, http_client
from errata.auditors.notifications.notices import Notice, notices, of_seal
from errata.auditors.notifications.webhook import NotDelivered, Refused, post
from errata.schemas.events.base import derived_id
from errata.schemas.events.notifications import Undelivered
from errata.streams.follower import JsonFile, Position
from errata.streams.home import Busy, Home
from errata.streams.seals.sealing import seal

logger = logging.getLogger(__name__)

QUICK_RETRY_WAITS_S = (0.5, 2.0)
POLL_S = 5.0
MAX_BACKOFF_S = 600.0


def notify(home: Home) -> None:
    """Send what is due. What fails is logged, and stays due for the next call."""
    for name in home.settings.notifications.webhooks:
        _Courier(home, name, threading.Event()).deliver()


def run_notifications(home: Home, stop: threading.Event) -> None:
    """Send notices as they arise, and a seal a day, until `stop`. A dead receiver delays only its own."""
    couriers = [_Courier(home, name, stop) for name in home.settings.notifications.webhooks]
    threads = [threading.Thread(target=courier.follow, name="errata-webhook") for courier in couriers]
    for thread in threads:
        thread.start()
    stop.wait()
    for thread in threads:
        thread.join()


@dataclass(slots=True)
class _SealSent(Position):
    day: date = date.min


class _Courier:
    def __init__(self, home: Home, name: str, stop: threading.Event) -> None:
        self._home, self._name, self._stop = home, name, stop
        self._settings = home.settings.notifications
        self._webhook = self._settings.webhooks[name]
        self._bookmark = JsonFile(home.path("bookmarks", f"webhook-{name}.json"), Position)
        self._seal_bookmark = JsonFile(home.path("bookmarks", f"seal-{name}.json"), _SealSent)

    def follow(self) -> None:
        wait_s = 0.0
        while not self._stop.wait(wait_s):
            try:
                is_done = self.deliver(with_seal=self._webhook.gets_seals)
            except Exception:  # The log may be away for a while; the server must go on.
                logger.exception("Webhook %s failed.", self._name)
                is_done = False
            wait_s = POLL_S if is_done else min(max(2 * wait_s, POLL_S), MAX_BACKOFF_S)

    def deliver(self, *, with_seal: bool = False) -> bool:
        """Whether nothing is left waiting for the receiver."""
        try:
            with self._home.lock(f"webhook-{self._name}", wait_s=0):
                self._home.sync()
                self._deliver_due()
                if with_seal:
                    self._deliver_seal()
        except Busy:
            pass  # Another process is sending the same notices.
        except (NotDelivered, UnusableProxy) as failure:
            logger.warning("Webhook %s: %s. Its notices wait, and are tried again.", self._name, failure)
            return False
        return True

    def _deliver_due(self) -> None:
        store = self._home.store
        saved = self._bookmark.read(store.identity)
        start, end = saved.seq if saved else 0, store.last_seq()
        if start == end:
            return
        oldest = self._home.clock() - timedelta(hours=self._settings.keep_trying_hours)
        outage: NotDelivered | None = None
        with http_client(timeout=self._settings.timeout_s) as http:
            for first_seq, seq, notice in notices(store, self._webhook, start):
                if self._stop.is_set():
                    return
                if not saved and notice.time < oldest:
                    continue  # A new webhook isn't told the whole past.
                failure = outage or self._send(http, notice)
                if failure and not isinstance(failure, Refused):
                    outage = failure
                    if notice.time >= oldest:
                        self._bookmark.write(Position(store.identity, first_seq - 1))
                        raise failure
                if failure:
                    self._give_up(notice, failure)
                self._bookmark.write(Position(store.identity, seq))
                end = max(end, seq)
        self._bookmark.write(Position(store.identity, end))

    def _deliver_seal(self) -> None:
        """One that can't be sent is not kept: the next vouches for all that it did."""
        now = self._home.clock().astimezone(self._home.settings.timezone)
        if (self._seal_bookmark.read() or _SealSent()).day == now.date() or self._stop.is_set():
            return
        if (head := seal(self._home)).number:
            notice = of_seal(head, now)
            with http_client(timeout=self._settings.timeout_s) as http:
                failure = self._send(http, notice)
            if isinstance(failure, Refused):
                self._give_up(notice, failure)
            elif failure:
                raise failure
            self._seal_bookmark.write(_SealSent(day=now.date()))

    def _send(self, http: httpx.Client, notice: Notice) -> NotDelivered | None:
        waits_s = iter(QUICK_RETRY_WAITS_S)
        while True:
            try:
                post(http, self._webhook, notice, self._home.clock())
                return None
            except NotDelivered as failure:
                wait_s = next(waits_s, None)
                if isinstance(failure, Refused) or wait_s is None or self._stop.wait(wait_s):
                    return failure

    def _give_up(self, notice: Notice, failure: NotDelivered) -> None:
        logger.error("Webhook %s: notice %s is given up, as %s.", self._name, notice.id, failure)
        record = Undelivered(
            id=derived_id("undelivered", self._name, notice.id),
            time=self._home.clock(),
            webhook=self._name,
            notice_id=notice.id,
            notice_type=notice.type,
            reason=str(failure),
        )
        self._home.append([record])
