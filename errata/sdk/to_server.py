"""Reporting to an Errata server."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

import orjson

from errata.schemas.errors import BadMessage, ErrataError, Unavailable
from errata.sdk.connection import Answer, Connection

if TYPE_CHECKING:
    from errata.schemas.answers import CorrectionPage, Decision


class ToServer:
    def __init__(self, url: str, token: str | None, timeout_s: float) -> None:
        self._connection = Connection(url, token, timeout_s)

    def deliver(self, items: Sequence[bytes]) -> Sequence[str]:
        answer = self._connection.request("/v1/actions", b"[" + b",".join(items) + b"]")
        if answer.status == 413:  # the server, or a proxy before it, takes less than a batch
            half = len(items) // 2
            return [*self.deliver(items[:half]), *self.deliver(items[half:])] if half else [answer.detail]
        if answer.status in (200, 422) and isinstance(answer.value, dict) and "results" in answer.value:
            return [result["error"] for result in answer.value["results"] if result["error"]]
        # Even a refused token keeps the batch: someone will mend it, and nothing should be lost by then.
        raise Unavailable(f"{self._connection.url} answered {answer.detail}")

    def check(self, row: Mapping[str, Any], recent: Sequence[Any]) -> "Decision":
        reply = self._connection.request("/v1/gate", orjson.dumps({**row, "recent": recent}))
        if reply.status == 413 and recent:  # better reviewed with less history than not at all
            return self.check(row, recent[len(recent) // 2 + 1 :])
        return self._decision(reply)

    def check_stop(self, agent: str, session_id: str) -> "Decision":
        asked = {"agent": agent, "session_id": session_id}
        return self._decision(self._connection.request("/v1/stop", orjson.dumps(asked)))

    def corrections(self, after: str | None, agent: str) -> "CorrectionPage":
        from errata.schemas.answers import CorrectionPage

        query = urlencode({"agent": agent} | ({"after": after} if after else {}))
        return CorrectionPage.model_validate(
            self._value(self._connection.request(f"/v1/corrections?{query}"))
        )

    def briefing(self, task: str, agent: str, user_id: str | None) -> str:
        asked = {"task": task, "agent": agent, "user_id": user_id}
        answer = self._connection.request("/v1/briefing", orjson.dumps(asked))
        return str(self._value(answer)["text"])

    def release(self) -> None:
        self._connection.close()

    close = release

    def _decision(self, reply: Answer) -> "Decision":
        from errata.schemas.answers import Decision
        from errata.schemas.events.gate import GateFinding

        answer = self._value(reply)
        answer["findings"] = tuple(map(GateFinding.model_validate, answer["findings"]))
        return Decision(**{f.name: answer[f.name] for f in fields(Decision) if f.name in answer})

    def _value(self, answer: Answer) -> dict[str, Any]:
        if answer.status == 200 and isinstance(answer.value, dict):
            return answer.value
        is_passing = answer.status == 429 or answer.status >= 500
        kind = Unavailable if is_passing else BadMessage if answer.status in (413, 422) else ErrataError
        raise kind(f"{self._connection.url} answered {answer.detail}")
