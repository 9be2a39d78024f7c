"""Halting and resuming agents, and allowing what the gate stopped wrongly."""

from fastapi import Response

from errata.analytics.reader import open_snapshot
from errata.gate import orders
from errata.schemas.errors import BadMessage
from errata.schemas.events.gate import GateDecision
from errata.schemas.redaction import Redactor
from errata.server.console import lookups, search
from errata.server.console.account import accounts
from errata.server.console.page import Decider, Form, Viewer, page_router
from errata.server.console.text import link
from errata.streams.home import Home
from errata.streams.lookups import has_acted

router = page_router()

MOST_STOPS = 30
FRESH_DECISIONS = 1000
MOST_REASON_CHARS = 500
_HALT_MINUTES = {"15": 15, "60": 60, "1440": 1440}
_STOPS = (
    """SELECT action_id FROM gate_decisions WHERE decision != 'allow' ORDER BY "timestamp" DESC LIMIT ?"""
)


@router.get("/gate")
def show_gate(visit: Viewer) -> Response:
    home = visit.home
    fresh = [d.action_id for d in home.store.latest(GateDecision, FRESH_DECISIONS) if d.decision != "allow"]
    with open_snapshot(home) as snapshot:
        older = [row["action_id"] for row in snapshot.rows(_STOPS, [MOST_STOPS])]
        agents = search.names(snapshot, "agent")
    return visit.page(
        "gate",
        stops=accounts(home, list(dict.fromkeys(fresh + older))[:MOST_STOPS]),
        waivers=list(lookups.control(home).waivers.values()),
        agents=agents,
    )


@router.post("/gate/halt")
def halt_agent(visit: Decider, form: Form) -> Response:
    if "agent" not in form:
        raise BadMessage("Name the agent to halt.")
    if "unseen" not in form:
        _check_seen(visit.home, form["agent"], form.get("session_id"))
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


def _check_seen(home: Home, agent: str, session_id: str | None) -> None:
    """A halt under a mistyped name would stop nothing, and look as if it had."""
    advice = "Check the spelling, or tick “Not seen yet” to halt it ahead of its first action."
    if not has_acted(home.store, agent, session_id):
        unseen = f"{agent} has no session {session_id}" if session_id else f"no agent is named {agent}"
        raise BadMessage(f"Nothing was halted: {unseen}. {advice}")


@router.post("/gate/resume")
def resume_agent(visit: Decider, id: str) -> Response:
    ended = orders.resume(visit.home, id, author=visit.name)
    return visit.done(f"Resumed {ended[0].agent}.", "/gate")


@router.post("/gate/allow")
def allow_action(visit: Decider, id: str, form: Form) -> Response:
    given = orders.allow(visit.home, id, author=visit.name, always="always" in form)
    return visit.done(given.notice, link("/action", id=id))


@router.post("/gate/revoke")
def revoke_waiver(visit: Decider, id: str) -> Response:
    orders.revoke(visit.home, id, author=visit.name)
    return visit.done("The waiver is withdrawn.", "/gate")
