"""One client's way to its destination, in whichever process it finds itself."""

import time
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson

from errata.schemas.errors import BadMessage, Unavailable
from errata.schemas.intake import Intake
from errata.schemas.settings import Settings
from errata.schemas.usage import with_own_usage
from errata.sdk import lifetime
from errata.sdk.destination import Destination, open_destination, spool_for
from errata.sdk.outbox import Outbox
from errata.sdk.values import as_json

if TYPE_CHECKING:
    from errata.schemas.answers import Decision

_RECENT_ACTIONS = 20
_GATE_REST_S = 2
_STOP_WAIT_S = 5


class Channel:
    def __init__(self, folder: Path, settings: Settings, token: str | None) -> None:
        self._folder = folder
        self._settings = settings
        self._token = token
        self._intake = Intake(settings)
        self._recent: deque[bytes] = deque(maxlen=_RECENT_ACTIONS)
        self._gate_rests_until = 0.0
        self._inherited: list[Destination] = []
        spool = spool_for(folder, settings, settings.sdk.url)
        self.outbox = Outbox(spool, self._deliver, settings.sdk.queue_bytes, self._redacted)
        self.destination = open_destination(folder, settings, token, self.outbox.put)
        lifetime.enrol(self)
        self.outbox.start()  # an earlier run may have left something

    def send(self, row: Mapping[str, Any]) -> None:
        try:
            item = as_json(row)
            self.outbox.put(item)
            self._recent.append(item)
        except Exception as error:
            self.outbox.drop(1, repr(error))

    def check(self, row: dict[str, Any]) -> "Decision":
        if time.monotonic() >= self._gate_rests_until:
            try:
                return self._noted(self.destination.check(orjson.loads(as_json(row)), self._take_recent()))
            except Exception as error:
                self.outbox.complain("Errata's gate could not review an action: %s", error)
                if isinstance(error, Unavailable):  # one wait for a dead gate, not one for each action
                    self._gate_rests_until = time.monotonic() + _GATE_REST_S
        return self._unreviewed(row)

    def check_stop(self, agent: str, session_id: str) -> "Decision":
        from errata.schemas.answers import unjudged_stop

        try:
            if not self.outbox.flush(_STOP_WAIT_S, through_failures=False):
                return unjudged_stop("its actions have not all reached the log")
            return self.destination.check_stop(agent, session_id)
        except Exception as error:
            self.outbox.complain("Errata could not judge a session: %s", error)
            return unjudged_stop("Errata could not be asked")

    def before_fork(self) -> None:
        self.destination.release()

    def after_fork_in_child(self) -> None:
        self._inherited.append(self.destination)  # never collected, which would close the parent's sockets
        self._recent.clear()
        self.outbox.reset()
        self.destination = open_destination(self._folder, self._settings, self._token, self.outbox.put)

    def close(self) -> None:
        lifetime.leave(self)
        self.outbox.close(self._settings.sdk.exit_wait_s)
        self.destination.close()

    def _deliver(self, items: Sequence[bytes]) -> Sequence[str]:
        return self.destination.deliver(items)

    def _redacted(self, item: bytes) -> bytes:
        if not item.startswith(b"{"):  # an event of this process's gate, which has redacted it
            return item
        with lifetime.no_fork():
            return orjson.dumps(self._intake.clean(with_own_usage(orjson.loads(item))))

    def _take_recent(self) -> list[Any]:
        """The gate must know of the failure of a moment ago, which is still on its way through the spool."""
        rows = []
        with suppress(IndexError):
            for _ in range(_RECENT_ACTIONS):
                with suppress(BadMessage):
                    rows.append(self._intake.clean(orjson.loads(self._recent.popleft())))
        return rows

    def _noted(self, decision: "Decision") -> "Decision":
        """Under `@track` nobody sees the decision, so a policy with a typo would fail in silence."""
        for finding in decision.findings if decision.allowed else ():
            if finding.rule == "not_evaluated":
                self.outbox.complain("Errata let an action through unchecked. %s", finding.message)
        return decision

    def _unreviewed(self, row: dict[str, Any]) -> "Decision":
        from errata.schemas.answers import Decision

        policy = self._settings.sdk.gate_unreachable
        self.send(row | {"phase": "proposed", "gate_unreachable": policy})
        return Decision(
            action_id=row["action_id"],
            allowed=policy == "open",
            decision="not_evaluated",
            intervention="allow" if policy == "open" else "block",
            guidance=None if policy == "open" else "The gate could not review this action, so it must wait.",
        )
