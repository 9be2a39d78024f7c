"""What needs no sign-in: the form for it, and the style sheet, the script and the icon."""

from functools import cache
from pathlib import Path

from fastapi import Request, Response

from errata.server.console.page import SIGN_IN_COOKIE, Form, go_to, local, page_router, render
from errata.server.console.sign_ins import LIFETIME
from errata.server.dependencies import Served
from errata.server.problems import Refusal

router = page_router()

_ASSETS = {"console.css": "text/css", "console.js": "text/javascript", "icon.svg": "image/svg+xml"}


@router.get("/sign-in")
def sign_in_form(request: Request, services: Served, back: str = "") -> Response:
    return go_to(request, "/") if services.access.caller(None) else render("sign_in", back=back)


@router.post("/sign-in")
def sign_in(request: Request, services: Served, form: Form, back: str = "") -> Response:
    caller = services.access.caller(form.get("token"))
    if caller is None:
        raise Refusal(403, "That is none of this server's tokens.")
    if "read" not in caller.rights:
        raise Refusal(403, f"The token {caller.name} lacks the right to read.")
    response = go_to(request, local(back, "/"))
    response.set_cookie(
        SIGN_IN_COOKIE,
        request.app.state.sign_ins.begin(caller),
        int(LIFETIME.total_seconds()),
        httponly=True,
        secure=request.headers.get("origin", "").startswith("https:"),  # true behind a proxy too
    )
    return response


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    request.app.state.sign_ins.end(request.cookies.get(SIGN_IN_COOKIE, ""))
    response = go_to(request, "/sign-in")
    response.delete_cookie(SIGN_IN_COOKIE)
    return response


@router.get("/static/{name}")
async def asset(name: str) -> Response:
    if name not in _ASSETS:
        raise Refusal(404, "There is no such file.")
    return Response(_content(name), headers={"Cache-Control": "max-age=300"}, media_type=_ASSETS[name])


@cache
def _content(name: str) -> bytes:
    return (Path(__file__).parent / "static" / name).read_bytes()
