"""Halting and resuming agents, and allowing what the gate stopped wrongly."""

from typing import NamedTuple

from fastapi import Response

from errata.analytics.reader import open_snapshot
from errata.gate import orders, waivers
from errata.gate.stops import latest_stops, stop_of
from errata.schemas.errors import BadMessage
from errata.schemas.events.gate import GateDecision, Waiver
from errata.schemas.jsons import digest
from errata.schemas.redaction import Redactor
from errata.server.console import lookups, search
from errata.server.console.account import accounts
from errata.server.console.lookups import Paging
from errata.server.console.page import Decider, Form, PageNumber, Viewer, page_router
from errata.server.console.text import link
from errata.server.problems import Refusal
from errata.streams.home import Home

router = page_router()

STOPS_A_PAGE = 30
FRESH_DECISIONS = 1000
MOST_REASON_CHARS = 500
_HALT_MINUTES = {"15": 15, "60": 60, "1440": 1440}
_STOPS = """SELECT action_id FROM gate_decisions
    WHERE decision = 'not_evaluated' OR (decision != 'allow' AND len(findings) > 0)
    GROUP BY action_id ORDER BY max("timestamp") DESC, action_id LIMIT ?"""


class Offer(NamedTuple):
    """What an action's page needs to let a person allow it."""

    stop: GateDecision
    waivers: list[Waiver]
    covers: list[str]
    seen: str


def offer_for(home: Home, action_id: str) -> Offer | None:
    if not (stop := stop_of(home.store, action_id)):
        return None
    standing, covers = orders.waivers_for(lookups.control(home), action_id, stop), waivers.preview(stop)
    return Offer(stop, standing, covers, digest(covers))


@router.get("/gate")
def show_gate(visit: Viewer, page: PageNumber = 1) -> Response:
    home, paging, control = visit.home, Paging(page, STOPS_A_PAGE), lookups.control(visit.home)
    causes = [halt.action_id for halt in reversed(control.halts(home.clock())) if halt.action_id]
    fresh = [stop.action_id for stop, _ in latest_stops(home.store, FRESH_DECISIONS)]
    with open_snapshot(home) as snapshot:
        older = [row["action_id"] for row in snapshot.rows(_STOPS, [paging.offset + paging.size + 1])]
        agents = search.names(snapshot, "agent")
    stops = list(dict.fromkeys(causes + fresh + older))[paging.offset :]
    return visit.page(
        "gate",
        stops=accounts(home, stops[: paging.size]),
        has_more=len(stops) > paging.size,
        paging=paging,
        waivers=list(control.waivers.values()),
        agents=agents,
    )


@router.get("/halts")
def list_halts(visit: Viewer, page: PageNumber = 1) -> Response:
    return visit.page("halts", paging=Paging(page))


@router.post("/gate/halt")
def halt_agent(visit: Decider, form: Form) -> Response:
    if "agent" not in form:
        raise BadMessage("Name the agent to halt.")
    if "unseen" not in form and (
        unseen := orders.unseen_name(visit.home, form["agent"], form.get("session_id"))
    ):
        advice = "Check the spelling, or tick “Not seen yet” to halt it ahead of its first action."
        raise BadMessage(f"Nothing was halted: {unseen}. {advice}")
    reason = Redactor(visit.home.settings.redaction).text(form.get("reason", "No reason given."))
    orders.halt(
        visit.home,
        form["agent"],
        author=visit.name,
        reason=reason[:MOST_REASON_CHARS],
        session_id=form.get("session_id"),
        minutes=_HALT_MINUTES.get(form.get("minutes", "")),
    )
    return visit.done(f"Halted {'a session of ' * ('session_id' in form)}{form['agent']}.", "/gate")


@router.post("/gate/resume")
def resume_agent(visit: Decider, id: str) -> Response:
    ended = orders.resume(visit.home, id, author=visit.name)
    if others := orders.still_halted_notice(orders.still_halted(visit.home, ended)):
        return visit.done(f"One halt has ended. {others}", "/gate")
    return visit.done(
        f"Resumed {'a session of ' * (ended[0].session_id is not None)}{ended[0].agent}.", "/gate"
    )


@router.post("/gate/allow")
def allow_action(visit: Decider, id: str, form: Form, seen: str = "") -> Response:
    if seen and (offer := offer_for(visit.home, id)) and offer.seen != seen:
        raise Refusal(
            409, "The agent has since tried something else under this id. Reload to see what it covers."
        )
    given = orders.allow(visit.home, id, author=visit.name, always="always" in form)
    return visit.done(given.notice, link("/action", id=id))


@router.post("/gate/revoke")
def revoke_waiver(visit: Decider, id: str) -> Response:
    orders.revoke(visit.home, id, author=visit.name)
    return visit.done("The waiver is withdrawn.", "/gate")


@router.post("/gate/restore")
def restore_rule(visit: Decider, rule: str) -> Response:
    orders.restore(visit.home, rule, author=visit.name)
    return visit.done(f"Restored {rule}. Errata will not ease it again.", "/gate")
