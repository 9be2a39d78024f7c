"""What every page shares: who is asking, drawing a template, and what a failure looks like."""

import sqlite3
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Annotated, Any
from urllib.parse import parse_qsl, quote, unquote

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse
from fastapi.routing import APIRoute
from jinja2 import Environment, PackageLoader, StrictUndefined

from errata.analytics.failures import cause_of
from errata.auditors.reviews import Taken
from errata.gate.waivers import coverage
from errata.processors.lessons import easing_notice
from errata.report.document import amount, counted, dollars, excerpt, prose, tone, with_interval
from errata.report.gist import gist
from errata.schemas.errors import ErrataError, Unavailable, UnknownAction
from errata.schemas.printable import printable
from errata.server.access import Caller
from errata.server.console import lookups, text
from errata.server.dependencies import Body, services_of
from errata.server.problems import Refusal
from errata.streams.home import Home

SIGN_IN_COOKIE, NOTICE_COOKIE = "errata", "errata-notice"
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}

_TEMPLATES = Environment(
    loader=PackageLoader("errata.server.console"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals["link"] = text.link
_TEMPLATES.filters |= {
    "amount": amount,
    "cause": cause_of,
    "counted": counted,
    "coverage": coverage,
    "dollars": dollars,
    "easing": easing_notice,
    "editable": text.editable,
    "excerpt": excerpt,
    "fields": text.fields,
    "gist": gist,
    "kind": lambda event: type(event).__name__,
    "number": "{:,}".format,
    "prose": prose,
    "share": text.share,
    "tone": tone,
    "with_interval": with_interval,
    "words": lambda name: name.replace("_", " "),
}


def render(template: str, status: int = 200, /, **values: Any) -> Response:
    page = printable(_TEMPLATES.get_template(f"{template}.html").render(values))
    return HTMLResponse(page.encode(errors="replace"), status)


@dataclass(frozen=True)
class Visit:
    request: Request
    home: Home
    caller: Caller

    @property
    def name(self) -> str:
        return self.caller.name

    def page(self, template: str, **values: Any) -> Response:
        response = render(
            template,
            visitor=self.name,
            may_decide="review" in self.caller.rights,
            may_forget="forget" in self.caller.rights,
            can_sign_out=bool(self.home.settings.server.tokens),
            waiting=lookups.waiting(self.home),
            log_trouble=services_of(self.request).log_trouble,
            notice=unquote(self.request.cookies.get(NOTICE_COOKIE, "")),
            when=partial(_when, self.home),
            **values,
        )
        if NOTICE_COOKIE in self.request.cookies:
            response.delete_cookie(NOTICE_COOKIE)
        return response

    def done(self, notice: str, location: str) -> Response:
        """After a form: go to `location`, and say there what happened."""
        location = local(self.request.query_params.get("back"), location)
        response = go_to(self.request, location)
        response.set_cookie(NOTICE_COOKIE, quote(excerpt(notice), errors="replace"), 60, httponly=True)
        return response


def go_to(request: Request, location: str) -> Response:
    return JSONResponse({"location": location}) if _by_script(request) else RedirectResponse(location, 303)


def local(location: str | None, otherwise: str) -> str:
    """A place to return to must be on this server. Browsers read a backslash as a slash, and drop tabs."""
    if location and location[0] == "/" and location[1:2] not in ("/", "\\") and location.isprintable():
        return location
    return otherwise


def _by_script(request: Request) -> bool:
    """The script sends forms itself, so that a refusal leaves what was typed in place."""
    return request.headers.get("accept") == "application/json"


def _when(home: Home, time: datetime, pattern: str = "%Y-%m-%d %H:%M") -> str:
    with suppress(OverflowError):
        time = time.astimezone(home.settings.timezone)
    return time.strftime(pattern)


def _viewer(request: Request) -> Visit:
    services = services_of(request)
    key = request.cookies.get(SIGN_IN_COOKIE, "")
    caller = services.access.caller(None) or request.app.state.sign_ins.caller(key)
    if caller is None:
        raise Refusal(401, "You are signed out. Reload the page to sign in.")
    if not services.log_trouble:  # while the log is away, what was mirrored can still be read
        services.home.sync()
    return Visit(request, services.home, caller)


Viewer = Annotated[Visit, Depends(_viewer)]


def _decider(visit: Viewer) -> Visit:
    if "review" not in visit.caller.rights:
        raise Refusal(403, f"The token {visit.name} may read, but lacks the right to review.")
    return visit


def _form(body: Body) -> dict[str, str]:
    typed = parse_qsl(body.decode(errors="replace"))
    # In a pattern a space counts: without it, `^rm ` would also block `rmdir`.
    return {name: value if name == "pattern" else value.strip() for name, value in typed if value.strip()}


Decider = Annotated[Visit, Depends(_decider)]
Form = Annotated[dict[str, str], Depends(_form)]
"""Blank fields are left out."""
PageNumber = Annotated[int, Query(ge=1, le=100_000)]


class _PageRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def answer(request: Request) -> Response:
            try:
                response = await handle(request)
            except (ErrataError, HTTPException, RequestValidationError, OSError, sqlite3.Error) as error:
                response = _failure(request, *_explained(error, request.method))
            response.headers.update({k: v for k, v in HEADERS.items() if k not in response.headers})
            return response

        return answer


def page_router() -> APIRouter:
    return APIRouter(route_class=_PageRoute, include_in_schema=False)


async def unknown_address(request: Request, error: Any) -> Response:
    """A page for a browser that no route answers. A program gets JSON, as ever."""
    if "text/html" not in request.headers.get("accept", "") or request.url.path.startswith("/v1/"):
        return await http_exception_handler(request, error)
    response = render("failure", error.status_code, detail="There is no page at this address.")
    response.headers.update(HEADERS | (error.headers or {}))
    return response


def _explained(error: Exception, method: str) -> tuple[int, str]:
    match error:
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError():
            return 422, "This address is incomplete, or has a value that makes no sense."
        case UnknownAction():
            return 404, "There is no such action. It may have been pruned."
        case Taken():
            return 409, str(error)
        case ErrataError() if method == "POST" and not isinstance(error, Unavailable):
            return 422, str(error)
    return 503, str(error)


def _failure(request: Request, status: int, detail: str) -> Response:
    if _by_script(request):
        return JSONResponse({"detail": printable(detail)}, status)
    if status == 401:
        here = f"{request.url.path}?{request.url.query}".rstrip("?") if request.method == "GET" else None
        return RedirectResponse(text.link("/sign-in", back=here), 303)
    return render("failure", status, detail=detail)
