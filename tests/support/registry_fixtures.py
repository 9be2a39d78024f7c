"""A stand-in for a schema registry: the three routes that serializers use, as Confluent documents them."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Registry(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.schemas = []
        self.requests = []
        self.fault = None
        """A status and a body to give in place of any answer."""

    def answer(self, path, body):
        if path.startswith("/schemas/ids/"):
            number = int(path.rpartition("/")[2])
            if 0 < number <= len(self.schemas):
                return 200, {"schema": self.schemas[number - 1]}
            return 404, {"error_code": 40403, "message": "Schema not found"}
        schema = json.loads(body)["schema"]
        if schema not in self.schemas:
            if not path.endswith("/versions"):
                return 404, {"error_code": 40401, "message": "Subject not found"}
            self.schemas.append(schema)
        return 200, {"id": self.schemas.index(schema) + 1}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((path, self.headers.get("Authorization")))
        status, reply = self.server.fault or self.server.answer(path, body)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def registry():
    with Registry() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
