"""What a server means by an error status. Each provider says the same few things in its own way."""

import re
import time
from collections.abc import Sequence
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import httpx

from errata.auditors.llm.errors import (
    ModelError,
    NotFound,
    Overloaded,
    PromptTooLong,
    RateLimited,
    Refused,
    RefusedParameter,
    Unauthorized,
)
from errata.auditors.llm.text import one_line, storable
from errata.schemas.redaction import hide_credentials, mark

MAX_MESSAGE_CHARS = 300
TELLING_KEY_CHARS = 8

_PASSING_STATUSES = frozenset({408, 409, 500, 502, 503, 504, 529})
_TOO_LONG = re.compile(
    r"context[ _](?:length|size|window)|input_tokens|prompt is too long|input token count", re.IGNORECASE
)
_PARAMETER = re.compile(r"(?:top_)?logprobs|temperature|max_tokens|response_format|\bstrict\b")
_SECONDS = re.compile(r"\d{1,9}(?:\.\d+)?")
_WAIT_IN_BODY = re.compile(rf"(?:retryDelay\W+|(?:retry|try again) in )({_SECONDS.pattern})s\b")
_KEY_LIKE = re.compile(r"[\w.~+/=%*-]+")


def refusal(url: str, response: httpx.Response, body: Any, secrets: Sequence[str]) -> ModelError:
    """`body` is the reply's JSON, or else its text. `secrets` are kept out of the message."""
    status, details = response.status_code, _details(body)
    said, everything = str(details.get("message") or body), str(body)
    message = _without(secrets, storable(one_line(said[: 10 * MAX_MESSAGE_CHARS])))[:MAX_MESSAGE_CHARS]
    reason = f"The model server at {url} answered {status}: {message}"
    named = _PARAMETER.findall(f"{details.get('param')} {said}".lower())
    if status == 401 or (status == 403 and not named):  # The body may quote a key that we don't know.
        return Unauthorized(
            f"{url} refused the credentials ({status}). Name the variable that holds its key in api_key_env."
        )
    if status == 402 or "insufficient_quota" in everything:
        return Unauthorized(f"{reason} Add credit to the account.")
    if status == 429:
        # A prompt over the tokens allowed in a minute would never get through.
        is_too_large = said.startswith("Request too large")
        return PromptTooLong(reason) if is_too_large else RateLimited(reason, _wait_s(response, everything))
    if status in _PASSING_STATUSES:
        return Overloaded(reason, _wait_s(response, everything))
    if status == 413 or _TOO_LONG.search(everything):
        return PromptTooLong(reason)
    if named and status in (400, 403, 422):
        return RefusedParameter(reason, named)
    if status == 404:
        return NotFound(f"{reason} Check the model's name, and that the URL ends in /v1.")
    return Refused(reason)


def _details(body: Any) -> dict[str, Any]:
    body = body[0] if isinstance(body, list) and body else body  # Gemini wraps its error in a list.
    error = body.get("error", body) if isinstance(body, dict) else body
    return error if isinstance(error, dict) else {"message": error}


def _wait_s(response: httpx.Response, body: str) -> float:
    header = response.headers.get("Retry-After", "")
    if _SECONDS.fullmatch(header):
        return float(header)
    if date := parsedate_tz(header):
        return max(mktime_tz(date) - time.time(), 0)
    return float(stated[1]) if (stated := _WAIT_IN_BODY.search(body)) else 0


def _without(secrets: Sequence[str], text: str) -> str:
    """Servers quote a key whole, shortened, or with its middle starred out."""
    for secret in filter(None, secrets):
        text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", mark("token"), text)
    size = TELLING_KEY_CHARS
    pieces = {secret[start : start + size] for secret in secrets for start in range(len(secret) - size + 1)}
    text = _KEY_LIKE.sub(lambda word: mark("token") if any(p in word[0] for p in pieces) else word[0], text)
    return hide_credentials(text)
