"""A memory system behind HTTP: `POST /reset`, `/add` and `/ask`, with the protocol's records as JSON."""

import httpx
from pydantic import ValidationError

from errata.memory.protocol import Message, Query, Record, Reply
from errata.schemas.errors import ErrataError, describe

TIMEOUT_S = 60
MAX_REPLY_BYTES = 10_000_000


class HttpMemory:
    def __init__(self, client: httpx.Client) -> None:
        self._client = client

    def reset(self) -> None:
        self._post("reset", Record())

    def add(self, message: Message) -> None:
        self._post("add", message)

    def ask(self, query: Query) -> Reply:
        try:
            return Reply.model_validate_json(self._post("ask", query))
        except ValidationError as error:
            raise ErrataError(f"Its answer to POST /ask is no reply: {describe(error)}.") from error

    def _post(self, path: str, record: Record) -> bytes:
        body = b""
        try:
            with self._client.stream(
                "POST", path, json=record.model_dump(mode="json"), timeout=TIMEOUT_S
            ) as reply:
                if not reply.is_success:
                    raise ErrataError(f"It answered POST /{path} with {reply.status_code}.")
                for chunk in reply.iter_bytes():
                    body += chunk
                    if len(body) > MAX_REPLY_BYTES:
                        raise ErrataError(f"Its answer to POST /{path} has over {MAX_REPLY_BYTES:,} bytes.")
        except httpx.HTTPError as error:
            raise ErrataError(f"POST /{path} failed: {error}. Is it running?") from error
        return body
