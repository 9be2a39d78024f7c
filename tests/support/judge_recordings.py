"""Exchanges with real model servers, recorded once and replayed by the ordinary tests.

A reply is replayed only for the very request that earned it, so a changed prompt or parameter must
go past the real server again: `RECORD=1 make test-vllm`.
"""

import hashlib
import json
from pathlib import Path

import httpx

from tests.support.judge_server import LocalServer, Response

FOLDER = Path(__file__).parents[1] / "auditors" / "llm" / "recorded"


def _digest(request):
    return hashlib.sha256(json.dumps([request.path, request.body], sort_keys=True).encode()).hexdigest()[:16]


def replaying(name):
    lines = (FOLDER / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    exchanges = {each["request"]: each for each in map(json.loads, lines)}

    def respond(request):
        if exchange := exchanges.get(_digest(request)):
            return Response(exchange["body"], exchange["status"])
        return Response({"error": f"{name} never saw this request. Record again."}, 418)

    return LocalServer(respond)


class Recorder(LocalServer):
    """Passes each new request on to the server at `url`, and answers a repeated one from memory."""

    def __init__(self, url):
        super().__init__(self._respond)
        self._http_client = httpx.Client(base_url=url.removesuffix("/v1"), timeout=3600, trust_env=False)
        self._exchanges = {}

    def _respond(self, request):
        digest = _digest(request)
        if digest not in self._exchanges:
            method = "POST" if request.content else "GET"
            reply = self._http_client.request(method, request.path, json=request.body)
            body = reply.json() if "json" in reply.headers.get("content-type", "") else reply.text
            self._exchanges[digest] = {"request": digest, "status": reply.status_code, "body": body}
        return Response(self._exchanges[digest]["body"], self._exchanges[digest]["status"])

    def save(self, path):
        lines = (
            json.dumps(self._exchanges[digest], separators=(",", ":")) for digest in sorted(self._exchanges)
        )
        path.write_text("".join(line + "\n" for line in lines), encoding="utf-8")
