"""The list of sessions, a session's findings and timeline, and setting its outcome."""

from dataclasses import replace
from typing import Annotated

from fastapi import Depends, Response

from errata.analytics.reader import open_snapshot
from errata.analytics.session_filter import ORDERS, SHOWING, SessionFilter
from errata.analytics.sessions import find_sessions
from errata.auditors.outcomes.story import Story, set_outcome, stories
from errata.report.gist import last_words
from errata.report.sessions import reasons, result_of, task_title
from errata.schemas.errors import BadMessage
from errata.server.console import search
from errata.server.console.account import accounts
from errata.server.console.lookups import Paging
from errata.server.console.page import Decider, Form, PageNumber, Viewer, page_router
from errata.server.console.text import link
from errata.server.problems import Refusal
from errata.streams.home import Home
from errata.streams.lookups import session_steps

router = page_router()

TIMELINE_ACTIONS = 200
_OUTCOMES = {
    "succeeded": (True, "Recorded that it succeeded."),
    "failed": (False, "Recorded that it failed."),
    "unknown": (None, "The outcome is taken back."),
}


@router.get("/sessions")
def list_sessions(
    visit: Viewer, wanted: Annotated[SessionFilter, Depends()], page: PageNumber = 1
) -> Response:
    paging = Paging(page)
    with open_snapshot(visit.home) as snapshot:
        try:
            sessions, total = find_sessions(snapshot, wanted, paging.size, paging.offset)
        except BadMessage as error:
            raise Refusal(422, str(error)) from None
        as_of, agents = search.published(snapshot), search.names(snapshot, "agent")
        rules = {*search.names(snapshot, "rule"), *search.session_rules(snapshot)}
    return visit.page(
        "sessions",
        sessions=[row | {"result": result_of(row), "reasons": reasons(row)} for row in sessions],
        total=total,
        task_title=task_title,
        wanted=wanted,
        choices={"show": list(SHOWING)[1:], "rule": sorted(rules), "agent": agents, "sort": list(ORDERS)[1:]},
        paging=paging,
        as_of=as_of,
    )


@router.get("/session")
def show_session(
    visit: Viewer, id: str, wanted: Annotated[search.Search, Depends()], page: PageNumber = 1, at: str = ""
) -> Response:
    """`at` names an action, and picks the page that holds it."""
    home, told = visit.home, _stories(visit.home, id, wanted.agent)
    agent, wanted = wanted.agent, replace(wanted, agent="")
    own = {step.action_id for story in told for step in story.steps}
    steps = {step.action_id: step for step in session_steps(home.store, id) if step.action_id in own}
    action_ids = listed = list(steps)
    with open_snapshot(home) as snapshot:
        names = list({step.session_id for step in steps.values()})
        marks, as_of = search.session_marks(snapshot, names), search.published(snapshot)
        if wanted.given():
            found = search.find_in_sessions(snapshot, wanted, names)
            listed = [each for each in action_ids if each in found]
    if at in listed:
        page = listed.index(at) // TIMELINE_ACTIONS + 1
    paging, first = Paging(page, TIMELINE_ACTIONS), home.store.action(action_ids[0])
    findings = [finding for story in told if story.judgement for finding in story.judgement.findings]
    return visit.page(
        "session",
        session_id=id,
        address={"id": id, "agent": agent},
        stories=told,
        results=[result_of(story.standing) for story in told],
        findings=findings,
        evidence={each: home.store.action(each) for finding in findings for each in finding.evidence},
        last_words=last_words,
        task=told[0].task or (first and first.input),
        first=first,
        steps=steps,
        unsearched=len(own.difference(marks["actions"])),
        jumps={kind: _first_among(action_ids, set(marks[kind])) for kind in ("failure", "finding")},
        accounts=accounts(home, listed[paging.offset :][: paging.size]),
        matching=len(listed),
        wanted=wanted,
        outcomes=list(search.SHOWING),
        as_of=as_of,
        paging=paging,
        at=at,
    )


@router.post("/session/outcome")
def decide_outcome(visit: Decider, id: str, agent: str, form: Form) -> Response:
    if form.get("outcome") not in _OUTCOMES:
        raise Refusal(422, f"An outcome is one of: {', '.join(_OUTCOMES)}.")
    success, notice = _OUTCOMES[form["outcome"]]
    set_outcome(visit.home, _stories(visit.home, id, agent)[0], success, visit.name, form.get("comment"))
    return visit.done(
        f"{notice} The figures follow with the next snapshot.", link("/session", id=id, agent=agent)
    )


def _stories(home: Home, session_id: str, agent: str) -> list[Story]:
    if told := [story for story in stories(home.store, session_id) if agent in ("", story.agent)]:
        return told
    raise Refusal(404, "There is no such session. It may have been pruned.")


def _first_among(action_ids: list[str], marked: set[str]) -> str | None:
    return next((each for each in action_ids if each in marked), None)
