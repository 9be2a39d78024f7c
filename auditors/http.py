"""HTTP clients that heed the environment's proxy variables."""

import os
from typing import Any

import httpx

from errata.schemas.errors import ErrataError

_PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy")


class UnusableProxy(ErrataError):
    """The message names the variable and never its value, which may hold a password."""


def http_client(url: str = "", **options: Any) -> httpx.Client:
    """A proxy that is set for the internet can't reach this machine, so a local `url` goes direct."""
    is_local = httpx.URL(url).host in ("127.0.0.1", "localhost", "::1")
    try:
        return httpx.Client(base_url=url, trust_env=not is_local, **options)
    except (ValueError, httpx.InvalidURL):
        names = [name for name in os.environ if name.lower() in _PROXY_VARIABLES and _is_unusable(name)]
        raise UnusableProxy(
            f"{' and '.join(names) or 'NO_PROXY'} can't be used. A proxy's URL starts with http://, "
            "https://, socks5:// or socks5h://, and NO_PROXY lists hosts with commas between."
        ) from None


def _is_unusable(variable: str) -> bool:
    value = os.environ[variable]
    try:
        httpx.Proxy(value if "://" in value else f"http://{value}")
    except (ValueError, httpx.InvalidURL):
        return True
    return False
