"""One signed POST, by the Standard Webhooks scheme, so that receivers can verify with its libraries."""

import base64
import binascii
import hmac
import os
from datetime import datetime

import httpx

from errata.auditors.notifications.notices import Notice
from errata.schemas.errors import ErrataError
from errata.schemas.settings.judges import checked_url
from errata.schemas.settings.notifications import WebhookSettings

SECRET_PREFIX = "whsec_"
# These condemn one notice. Any other failure, 401 and 404 included, may end when someone mends it.
REFUSING_STATUSES = frozenset({400, 413, 415, 422})


class NotDelivered(ErrataError):
    """The notice may get through later. The message never holds the URL, which may be a secret."""


class Refused(NotDelivered):
    """The receiver will never take this notice."""


def post(http: httpx.Client, webhook: WebhookSettings, notice: Notice, now: datetime) -> None:
    body, timestamp = notice.body(webhook.format), str(int(now.timestamp()))
    headers = {"content-type": "application/json", "webhook-id": notice.id, "webhook-timestamp": timestamp}
    if webhook.secret_env:
        digest = hmac.digest(_key(webhook.secret_env), f"{notice.id}.{timestamp}.".encode() + body, "sha256")
        headers["webhook-signature"] = "v1," + base64.b64encode(digest).decode()
    try:
        # Streamed, so that the reply's body is never read, however long it is.
        with http.stream("POST", _url(webhook), content=body, headers=headers) as response:
            status = response.status_code
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise NotDelivered(f"the receiver can't be reached ({type(error).__name__})") from error
    if status in REFUSING_STATUSES:
        raise Refused(f"the receiver refused it with {status}")
    if not response.is_success:
        raise NotDelivered(f"the receiver answered {status}")


def _url(webhook: WebhookSettings) -> str:
    try:
        return webhook.url or checked_url(os.environ.get(webhook.url_env or "", "").strip())
    except ValueError:
        raise NotDelivered(f"set {webhook.url_env} to the receiver's URL") from None


def _key(variable: str) -> bytes:
    secret = os.environ.get(variable, "").strip()
    key = os.fsencode(secret)
    if secret.startswith(SECRET_PREFIX):
        try:
            key = base64.b64decode(key[len(SECRET_PREFIX) :] + b"==")
        except binascii.Error:
            raise NotDelivered(f"what follows {SECRET_PREFIX} in {variable} must be base64") from None
    if not key:
        raise NotDelivered(f"set {variable} to the signing secret")
    return key
