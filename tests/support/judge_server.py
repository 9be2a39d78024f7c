"""A local stand-in for a model server: it replays recordings, and injects faults and delays."""

import json
import math
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Response:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    path: str
    headers: dict
    content: bytes

    @property
    def body(self):
        return json.loads(self.content) if self.content else None


class LocalServer:
    """HTTP on a free local port. `respond(request)` gives a Response, or None to hang up."""

    def __init__(self, respond, port=0):
        self.respond = respond
        self.received = []
        self._http = _Server(("127.0.0.1", port), _Handler)
        self._http.owner = self
        self.origin = f"http://127.0.0.1:{self._http.server_port}"
        self.url = self.origin + "/v1"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._http.shutdown()
        self._http.server_close()


class ModelServer(LocalServer):
    """`answer(body)` gives the reply's text, or probabilities by token, or a whole Response."""

    def __init__(self, answer=lambda body: "A", model="stand-in", owner="vllm", window_tokens=4096, port=0):
        self.answer = answer
        self.models = [{"id": model, "owned_by": owner, "max_model_len": window_tokens}]
        self.metrics = ""
        super().__init__(self._respond, port)

    @property
    def requests(self):
        return [request.body for request in self.received if request.path.endswith("/completions")]

    def _respond(self, request):
        if request.path in ("/metrics", "/health"):
            return Response(self.metrics)
        if request.path == "/v1/models":
            return Response({"data": self.models})
        if request.path != "/v1/chat/completions":
            return Response({"detail": "Not Found"}, 404)
        answer = self.answer(request.body)
        return answer if answer is None or isinstance(answer, Response) else completion(answer, request.body)


def in_turn(*answers):
    remaining = iter(answers)
    return lambda _body: next(remaining)


def completion(answer, body, finish_reason="stop", prompt_tokens=None):
    text, logprobs = answer, None
    if isinstance(answer, dict):
        text = max(answer, key=answer.get)
        top = [{"token": token, "logprob": math.log(share)} for token, share in answer.items()]
        logprobs = {"content": [{"token": text, "logprob": math.log(answer[text]), "top_logprobs": top}]}
    choice = {"message": {"content": text}, "finish_reason": finish_reason, "logprobs": logprobs}
    prompt_tokens = prompt_tokens or sum(len(message["content"]) for message in body["messages"]) // 3
    return Response({"choices": [choice], "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": 1}})


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # A client may give up at any moment.
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        length = int(self.headers.get("Content-Length", 0))
        if len(content := self.rfile.read(length)) < length:
            raise ConnectionAbortedError
        request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, content)
        self.server.owner.received.append(request)
        response = self.server.owner.respond(request)
        if response is None:
            self.close_connection = True
            return
        body = (response.body if isinstance(response.body, str) else json.dumps(response.body)).encode()
        self.send_response(response.status)
        for name, value in {"Content-Length": len(body), **response.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST

    def log_message(self, *_):
        pass
