"""What a route can ask for in its signature."""

import json
import zlib
from io import BytesIO
from itertools import islice
from typing import Annotated, Any

import orjson
from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from errata.schemas.settings.server import Right
from errata.server.access import Caller
from errata.server.problems import Refusal
from errata.server.services import Services

_JSON_LINES = ("application/x-ndjson", "application/jsonl")
_BEARER = HTTPBearer(auto_error=False, description="One of `server.tokens`, where any are set up.")


def services_of(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


async def _services(request: Request) -> Services:  # FastAPI would hand a plain function to a thread
    return services_of(request)


def _caller_who_may(right: Right) -> Any:
    async def caller(
        request: Request, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]
    ) -> Caller:
        found = services_of(request).access.caller(bearer.credentials if bearer else None)
        if found is None:
            raise Refusal(401, "Send one of the server's tokens, as `Authorization: Bearer TOKEN`.")
        if right not in found.rights:
            raise Refusal(403, f"The token {found.name} lacks the right to {right}.")
        return found

    return Depends(caller)


async def _body(request: Request) -> bytes:
    encoding = request.headers.get("content-encoding", "identity").lower()
    if encoding not in ("identity", "gzip", "deflate"):
        raise Refusal(415, "Send the body as it is, or with Content-Encoding gzip or deflate.")
    data = await request.body()
    limit = services_of(request).home.settings.server.body_bytes
    return data if encoding == "identity" else _inflate(data, limit)


def _inflate(data: bytes, limit: int) -> bytes:
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)  # either header
    try:
        body = inflater.decompress(data, limit + 1)
    except zlib.error:
        raise Refusal(400, "The body is not compressed as its Content-Encoding says.") from None
    if len(body) > limit:
        raise Refusal(413, f"The body inflates to more than {limit:,} bytes (server.body_bytes).")
    if not inflater.eof or inflater.unused_data:
        raise Refusal(400, "The compressed body is cut short, or something follows it.")
    return body


def parse_json(data: bytes) -> Any:
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        pass
    try:  # JavaScript writes half an emoji wherever it cuts a string, and Python writes NaN
        return json.loads(data, parse_constant=lambda _: None)
    except (ValueError, RecursionError) as error:
        raise Refusal(400, f"The body is not JSON: {error}") from None


async def _json_body(request: Request) -> Any:
    return parse_json(await _body(request))


async def _batch(request: Request) -> Any:
    data = await _body(request)
    if not request.headers.get("content-type", "").lower().startswith(_JSON_LINES):
        return parse_json(data)
    limit = services_of(request).home.settings.server.batch_items
    lines = islice(filter(bytes.strip, BytesIO(data)), limit + 1)  # one more is enough to refuse it
    return list(map(parse_json, lines))


Served = Annotated[Services, Depends(_services)]
Producer = Annotated[Caller, _caller_who_may("produce")]
Reader = Annotated[Caller, _caller_who_may("read")]
Reviewer = Annotated[Caller, _caller_who_may("review")]
Forgetter = Annotated[Caller, _caller_who_may("forget")]
Body = Annotated[bytes, Depends(_body)]
"""Name it after the caller, so that a stranger's body is never read."""
JsonBody = Annotated[Any, Depends(_json_body)]
Batch = Annotated[Any, Depends(_batch)]
"""JSON, or JSON Lines as a list."""
