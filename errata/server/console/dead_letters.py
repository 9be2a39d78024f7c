"""The dead letters' page."""

from fastapi import Response

from errata.ingest import dead_letters
from errata.schemas.errors import BadMessage
from errata.server.console.lookups import Paging
from errata.server.console.page import Decider, Form, PageNumber, Viewer, page_router
from errata.server.console.text import link
from errata.server.dependencies import parse_json
from errata.server.problems import Refusal

router = page_router()


@router.get("/dead-letters")
def list_letters(visit: Viewer, page: PageNumber = 1) -> Response:
    paging = Paging(page)
    letters = dead_letters.open_letters(visit.home, paging.size + 1, paging.offset)
    return visit.page("letters", letters=letters, paging=paging)


@router.get("/dead-letter")
def show_letter(visit: Viewer, id: str) -> Response:
    try:
        letter = dead_letters.open_letter(visit.home, id)
    except BadMessage as error:
        raise Refusal(404, str(error)) from None
    return visit.page("letter", letter=letter, payload=letter.payload.decode(errors="replace"))


@router.post("/dead-letter/retry")
def retry_letter(visit: Decider, id: str, form: Form) -> Response:
    row = parse_json(form.get("payload", "").encode())
    action_id = dead_letters.retry(visit.home, id, row, author=visit.name)
    is_there = action_id and visit.home.store.action(action_id)  # feedback may come before its action
    return visit.done("Sent again.", link("/action", id=action_id) if is_there else "/dead-letters")


@router.post("/dead-letter/dismiss")
def dismiss_letter(visit: Decider, id: str) -> Response:
    dead_letters.dismiss(visit.home, id, author=visit.name)
    return visit.done("Dismissed.", "/dead-letters")
