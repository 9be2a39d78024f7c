"""The library of lessons."""

from collections import Counter

from fastapi import Response

from errata.auditors.learning import library
from errata.processors.lessons import status_of
from errata.server.console.account import accounts
from errata.server.console.lookups import Paging
from errata.server.console.page import Decider, Form, PageNumber, Viewer, page_router
from errata.server.console.text import link
from errata.server.problems import Refusal

router = page_router()

STATUSES = ("shadow", "active", "forming", "expired", "retired")
"""In the order listed: what waits for a person comes first."""


@router.get("/lessons")
def list_lessons(visit: Viewer, status: str = "", page: PageNumber = 1) -> Response:
    now, paging = visit.home.clock(), Paging(page)
    rows = [(status_of(lesson, now), lesson) for lesson in library.read_book(visit.home).lessons.values()]
    rows.sort(key=lambda row: (STATUSES.index(row[0]), -row[1].confidence, row[1].lesson_id))
    counts = Counter(each for each, _ in rows)
    wanted = [row for row in rows if row[0] in ((status,) if status else STATUSES[:3])]
    return visit.page("lessons", rows=wanted[paging.offset :], counts=counts, status=status, paging=paging)


@router.get("/lesson")
def show_lesson(visit: Viewer, id: str) -> Response:
    home = visit.home
    lesson = library.read_book(home).lessons.get(id)
    if lesson is None:
        raise Refusal(404, "There is no such lesson.")
    cases = {
        heading: sorted(accounts(home, action_ids), key=lambda account: account.action.time, reverse=True)
        for heading, action_ids in (
            ("Where it happened", lesson.evidence),
            ("What its pattern matched while it waited", lesson.shadow_matches),
            ("Where a person found no mistake", lesson.overturned),
        )
    }
    return visit.page("lesson", lesson=lesson, status=status_of(lesson, home.clock()), cases=cases)


@router.post("/lesson/approve")
def approve_lesson(visit: Decider, id: str, form: Form) -> Response:
    library.approve(visit.home, id, author=visit.name, block="block" in form)
    return visit.done("The lesson is in use.", link("/lesson", id=id))


@router.post("/lesson/retire")
def retire_lesson(visit: Decider, id: str) -> Response:
    library.retire(visit.home, id, author=visit.name)
    return visit.done("The lesson is retired.", link("/lesson", id=id))


@router.post("/lessons")
def add_lesson(visit: Decider, form: Form) -> Response:
    before = library.read_book(visit.home).lessons
    lesson = library.add(
        visit.home,
        form.get("text", ""),
        author=visit.name,
        agent=form.get("agent"),
        pattern=form.get("pattern"),
        block="block" in form,
    )
    notice = f"The lesson is in use. {library.note_on_adding(before, lesson) or ''}"
    return visit.done(notice, link("/lesson", id=lesson.lesson_id))
