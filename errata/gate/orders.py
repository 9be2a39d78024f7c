"""What a person can tell the gate. Each order is an event, which reaches every gate through the log."""

from datetime import timedelta
from uuid import uuid4

from errata.gate.control import Control
from errata.schemas.errors import BadMessage
from errata.schemas.events.base import Event, derived_id
from errata.schemas.events.findings import Flag
from errata.schemas.events.gate import GateDecision, Halt, Rating, Resume, Waiver, WaiverEnded
from errata.streams.home import Home

MAX_HALT_MINUTES = 366 * 24 * 60


class NothingToActOn(BadMessage):
    """The order names no halt, block, waiver or finding that it could apply to."""


def standing_halts(home: Home) -> list[Halt]:
    return Control.of(home).halts(home.clock())


def halt(
    home: Home,
    agent: str,
    *,
    author: str,
    reason: str,
    session_id: str | None = None,
    minutes: float | None = None,
) -> Halt:
    now = home.clock()
    until = None if minutes is None else now + timedelta(minutes=minutes)
    event = Halt(
        id=uuid4().hex,
        time=now,
        agent=agent,
        session_id=session_id,
        until=until,
        reason=reason,
        author=author,
    )
    home.append([event])
    return event


def resume(home: Home, name: str, *, author: str, session_id: str | None = None) -> list[Halt]:
    """End the halts that `name` names: a halt's id, an agent or a session."""
    standing = standing_halts(home)
    ended = [
        h for h in standing if name in (h.id, h.agent, h.session_id) and session_id in (None, h.session_id)
    ]
    if not ended:
        where = home.settings.kafka.servers or home.folder
        hint = "`errata halt` lists those that do" if standing else f"none stands at all in {where}"
        raise NothingToActOn(f"No halt stands for {name}; {hint}.")
    home.append(_resume(home, halt, author) for halt in ended)
    return ended


def allow(home: Home, action_id: str, *, author: str, always: bool = False) -> tuple[Waiver, list[Halt]]:
    """Let a stopped action through, end the halt that it caused, and mark its findings as wrong."""
    home.sync()
    decisions = [d for d in home.store.events(GateDecision, action_id=action_id) if d.decision != "allow"]
    if not decisions:
        raise NothingToActOn(
            f"The gate has not stopped or warned of an action {action_id} in {home.folder}. "
            "`errata allow` with no id lists the latest blocks."
        )
    judged = [d for d in decisions if d.findings or d.decision == "not_evaluated"]
    if not judged:
        raise NothingToActOn(
            f"No rule stopped {action_id}, but a halt did: errata resume {decisions[-1].halt_id}"
        )
    decision = judged[-1]
    waiver = Waiver(
        id=uuid4().hex,
        time=home.clock(),
        cause=decision.id,
        action_id=action_id,
        agent=decision.agent,
        fingerprint=decision.fingerprint,
        always=always,
        findings=decision.findings,
        author=author,
    )
    halts = [halt for halt in standing_halts(home) if halt.action_id == action_id]
    ratings = _ratings(home, action_id, author, rule=None, right=False, helpful=None)
    events: list[Event] = [waiver, *ratings, *(_resume(home, halt, author) for halt in halts)]
    home.append(events)
    return waiver, halts


def revoke(home: Home, action_id: str, *, author: str) -> list[Waiver]:
    waivers = [waiver for waiver in Control.of(home).waivers.values() if waiver.action_id == action_id]
    if not waivers:
        raise NothingToActOn(f"No waiver stands for the action {action_id}.")
    home.append(
        WaiverEnded(id=derived_id(w.id, "ended"), time=home.clock(), waiver_id=w.id, author=author)
        for w in waivers
    )
    return waivers


def rate(
    home: Home,
    action_id: str,
    *,
    author: str,
    rule: str | None = None,
    right: bool | None = None,
    helpful: bool | None = None,
) -> list[Rating]:
    """Say whether one rule's findings on an action, or all of them, were right or their guidance helpful."""
    home.sync()
    ratings = _ratings(home, action_id, author, rule=rule, right=right, helpful=helpful)
    if not ratings:
        raise NothingToActOn(
            f"{rule or 'No rule'} {'has not fired' if rule else 'has fired'} on an action {action_id}."
        )
    return home.append(ratings)


def _ratings(
    home: Home, action_id: str, author: str, *, rule: str | None, right: bool | None, helpful: bool | None
) -> list[Rating]:
    decisions = home.store.events(GateDecision, action_id=action_id)
    fired = [(d.agent, finding.rule, finding.subject) for d in decisions for finding in d.findings]
    flags = home.store.events(Flag, action_id=action_id)
    fired += [(f.agent, f.rule, f.subject) for f in flags if rule or (f.guidance and not decisions)]
    return [
        Rating(
            id=uuid4().hex,
            time=home.clock(),
            action_id=action_id,
            agent=agent,
            rule=fired_rule,
            subject=subject,
            right=right,
            helpful=helpful,
            author=author,
        )
        for agent, fired_rule, subject in dict.fromkeys(fired)
        if rule in (None, fired_rule)
    ]


def _resume(home: Home, halt: Halt, author: str) -> Resume:
    return Resume(
        id=derived_id(halt.id, "resume"), time=home.clock(), halt_id=halt.id, agent=halt.agent, author=author
    )
