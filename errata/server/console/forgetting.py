"""The page for forgetting. The id travels in forms, so that no browser's history keeps it."""

from fastapi import Response

from errata.forgetting import erasing
from errata.forgetting.subject import Subject
from errata.server.console.page import Form, Viewer, Visit, page_router
from errata.server.dependencies import services_of
from errata.server.problems import Refusal
from errata.server.routes.forgetting import receipt_for

LISTED = 50

router = page_router()


@router.get("/forget")
def show_form(visit: Viewer) -> Response:
    return _page(visit, {})


@router.post("/forget")
def forget(visit: Viewer, form: Form) -> Response:
    if "forget" not in visit.caller.rights:
        raise Refusal(403, f"The token {visit.name} lacks the right to forget.")
    name = form.get("id", "")
    is_session = form.get("target") == "session"
    subject = Subject.of(session=name, agent=form.get("agent")) if is_session else Subject.of(user=name)
    try:
        receipt = receipt_for(
            services_of(visit.request), subject, author=visit.name, confirm="confirm" in form
        )
    except Refusal as unknown:
        return _page(visit, form, problem=unknown.detail)
    return _page(visit, form, receipt=receipt, headline=receipt.headline(subject))


def _page(visit: Visit, form: dict[str, str], **shown: object) -> Response:
    return visit.page(
        "forget",
        form=form,
        erasures=erasing.erasures(visit.home)[::-1][:LISTED],
        **{"receipt": None, "problem": None} | shown,
    )
