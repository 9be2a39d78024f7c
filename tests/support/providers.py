"""Stand-ins that answer as users report that hosted providers do. None was checked against a live one."""

import json
import re
import select
import socket
import socketserver
import threading
import time

from tests.support.judge_server import ModelServer, Response


def refusal(status, message, **details):
    return Response({"error": {"message": message, **details}}, status)


def filled(body):
    """The schema that the prompt ends with, filled in: the second choice of each, or some text."""
    schema = json.loads(re.search(r"of this schema: (\{.*\})", body["messages"][-1]["content"])[1])
    return json.dumps({name: kind.get("enum", ["", "So."])[1] for name, kind in schema["properties"].items()})


def hosted(answer=filled):
    return ModelServer(answer, owner="system", window_tokens=None)


def anthropic(answer=None):
    def strictly(body):
        if body["response_format"]["json_schema"].get("strict") is not True:
            return refusal(400, "response_format.json_schema.strict: Field required", param=None)
        return filled(body)

    server = hosted(answer or strictly)
    chat = server.respond
    server.respond = lambda request: chat(request) if request.body else refusal(401, "Invalid bearer token")
    return server


def anthropic_ignoring_the_schema():
    return anthropic(lambda body: f"Here is my verdict.\n\n```json\n{filled(body)}\n```\n\nIt fits best.")


def openai_reasoning():
    def answer(body):
        for name in ("max_tokens", "temperature"):
            if name in body:
                return refusal(400, f"Unsupported parameter: '{name}'", param=name)
        if "logprobs" in body:
            return refusal(403, "You are not allowed to request logprobs from this model", param=None)
        return filled(body)

    return hosted(answer)


def gemini(message='Invalid JSON payload received. Unknown name "logprobs": Cannot find field.'):
    error = Response([{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}], 400)
    return hosted(lambda body: error if body.keys() & {"logprobs", "top_logprobs"} else filled(body))


def gemini_in_other_words():
    return gemini("Unable to submit request because Logprobs is not supported for this model.")


def gateway_without_schemas():
    error = refusal(400, "This response_format type is unavailable now")
    return hosted(lambda body: error if "response_format" in body else filled(body))


def rate_limited(requests, period_s):
    """Lets so many requests through in each period, and counts the rest in `refused`."""
    lock, passed = threading.Lock(), []

    def answer(body):
        with lock:
            now = time.monotonic()
            if len(passed) >= requests and now - passed[-requests] < period_s:
                server.refused += 1
                return Response({"error": {"message": "Slow down."}}, 429, {"Retry-After": period_s})
            passed.append(now)
        return filled(body)

    server = hosted(answer)
    server.refused = 0
    return server


class SocksProxy(socketserver.ThreadingTCPServer):
    """SOCKS5 on a free local port. Whatever name is asked for, it connects to `port` on this machine."""

    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), None)
        self._port = port
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def finish_request(self, request, client_address):
        for reply in (b"\x05\x00", b"\x05\x00\x00\x01" + bytes(6)):
            request.recv(512)
            request.sendall(reply)
        with socket.create_connection(("127.0.0.1", self._port)) as server:
            other = {request: server, server: request}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)

    def close(self):
        self.shutdown()
        self.server_close()
