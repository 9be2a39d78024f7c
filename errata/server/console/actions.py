"""Search, and an action's story."""

from typing import Annotated

from fastapi import Depends, Response
from fastapi.responses import RedirectResponse

from errata.analytics.reader import open_snapshot
from errata.auditors import reviews
from errata.auditors.dossier import whole_dossier
from errata.auditors.learning import learn, library
from errata.gate import orders
from errata.server.console import lookups, search
from errata.server.console.account import Account, accounts, similar_cases
from errata.server.console.gate import offer_for
from errata.server.console.lookups import Paging
from errata.server.console.page import Decider, Form, PageNumber, Viewer, page_router
from errata.server.console.text import link
from errata.server.problems import Refusal
from errata.streams.lookups import newest_action_ids

router = page_router()

Wanted = Annotated[search.Search, Depends()]

_RATINGS = {
    "right": ({"right": True}, "Marked as right."),
    "wrong": ({"right": False}, "Marked as wrong. It no longer counts as a mistake."),
    "helpful": ({"helpful": True}, "Marked as helpful."),
    "unhelpful": ({"helpful": False}, "Marked as not helpful."),
}


@router.get("/actions")
def list_actions(visit: Viewer, wanted: Wanted, page: PageNumber = 1) -> Response:
    home, paging, name = visit.home, Paging(page), wanted.q.strip()
    if name and home.store.action(name):
        return RedirectResponse(link("/action", id=name), 303)
    if name and lookups.first_action(home.store, name):
        return RedirectResponse(link("/session", id=name), 303)
    with open_snapshot(home) as snapshot:
        extent, as_of = search.extent(snapshot), search.published(snapshot)
        choices = {name: search.names(snapshot, name) for name in ("agent", "rule")}
        if wanted.given():
            found, total = search.find_actions(snapshot, wanted, paging)
            has_more = total > paging.offset + paging.size
        else:
            found, total = newest_action_ids(home.store, paging.size + 1, paging.offset), extent["actions"]
            has_more = len(found) > paging.size
    return visit.page(
        "actions",
        accounts=accounts(home, found[: paging.size]),
        total=total,
        pruned=extent["pruned"],
        has_more=has_more,
        paging=paging,
        wanted=wanted,
        choices=choices | {"show": list(search.SHOWING)},
        as_of=as_of,
    )


@router.get("/action")
def show_action(visit: Viewer, id: str) -> Response:
    home = visit.home
    account = Account(whole_dossier(home, id))
    return visit.page(
        "action", account=account, similar=similar_cases(home, account), offer=offer_for(home, id)
    )


@router.post("/action/rate")
def rate_finding(visit: Decider, id: str, rule: str, form: Form) -> Response:
    if form.get("rating") not in _RATINGS:
        raise Refusal(422, f"A rating is one of: {', '.join(_RATINGS)}.")
    rating, notice = _RATINGS[form["rating"]]
    ratings = orders.rate(visit.home, id, author=visit.name, rule=rule, **rating)
    if "right" in rating:
        learn(visit.home)  # now, so that the person is told what their word has done
        notes = library.notes_on_overturning(visit.home, ratings)
        notes += [f"Errata has eased {rule} for every agent."] * (rule in orders.eased_rules(visit.home))
        notice = " ".join([notice, *notes])
    return visit.done(notice, link("/action", id=id))


@router.post("/action/undo")
def undo_correction(visit: Decider, id: str) -> Response:
    withdrawal = reviews.undo(visit.home, id, visit.name)
    return visit.done("The correction is undone.", link("/action", id=withdrawal.action_id))
