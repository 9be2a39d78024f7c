"""What a person can tell the gate. Each order is an event, which reaches every gate through the log."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from uuid import uuid4

from errata.gate import waivers
from errata.gate.control import Control
from errata.gate.stops import stop_of
from errata.schemas.errors import BadMessage
from errata.schemas.events.base import Event, derived_id
from errata.schemas.events.findings import Flag
from errata.schemas.events.gate import GateDecision, Halt, Rating, Resume, Waiver, WaiverEnded
from errata.schemas.events.lessons import Sensitivity
from errata.schemas.events.sessions import SessionJudgement, parent_of
from errata.streams.home import Home
from errata.streams.lookups import has_acted

MAX_HALT_MINUTES = 366 * 24 * 60


class NothingToActOn(BadMessage):
    """The order names no halt, block, waiver or finding that it could apply to."""


@dataclass(frozen=True)
class Allowance:
    waiver: Waiver
    is_repeat: bool
    """The waiver was given before, so no other is."""
    is_spent: bool
    """That earlier one has had its single use."""
    narrows: list[Waiver]
    """The broad waivers that it replaces."""
    resumed: list[Halt]
    still_halted: list[Halt]

    @property
    def notice(self) -> str:
        waiver = self.waiver
        how_long = "from now on" if waiver.always else "once"
        said = f"Allowed {how_long}" + ("." if waiver.always else f": {waiver.agent} may try it again.")
        if self.is_repeat:
            used = ", and that pass is used" * self.is_spent
            said = f"{waiver.author} has already allowed it {how_long}{used}. No pass was added."
        said += " It replaces a broad waiver." * bool(self.narrows)
        said += " Its halt has ended." * bool(self.resumed)
        return f"{said} {still_halted_notice(self.still_halted)}".rstrip()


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


def unseen_name(home: Home, agent: str, session_id: str | None) -> str | None:
    """Why a halt may be mistyped. It would stop nothing, and look as if it had."""
    if has_acted(home.store, agent, session_id):
        return None
    return f"{agent} has no session {session_id}" if session_id else f"no agent is named {agent}"


def unseen_warning(home: Home, halt: Halt) -> str | None:
    unseen = unseen_name(home, halt.agent, halt.session_id)
    return unseen and f"So far {unseen}. The halt stands, but if the name is mistyped, nothing is stopped."


def still_halted(home: Home, ended: Sequence[Halt]) -> list[Halt]:
    """The other halts that stop all or some of what these did."""
    return [
        other
        for other in standing_halts(home)
        if any(
            other.agent == h.agent and (h.session_id is None or other.session_id in (None, h.session_id))
            for h in ended
        )
    ]


def still_halted_notice(halts: Sequence[Halt]) -> str:
    if not halts:
        return ""
    first = min(halts, key=lambda halt: halt.session_id is not None)
    who = first.agent if first.session_id is None else f"a session of {first.agent}"
    others = "Another halt stands" if len(halts) == 1 else f"{len(halts)} other halts stand"
    return f"{others}, so {who} is still stopped."


def resume(home: Home, name: str, *, author: str, session_id: str | None = None) -> list[Halt]:
    """End the halts that `name` names: a halt's id, an agent or a session."""
    standing = standing_halts(home)
    ended = [
        h
        for h in standing
        if (name in (h.id, h.agent) or h.is_on(name)) and (session_id is None or h.is_on(session_id))
    ]
    if not ended:
        where = home.settings.kafka.servers or home.folder
        hint = "`errata halt` lists those that do" if standing else f"none stands at all in {where}"
        raise NothingToActOn(f"No halt stands for {name}; {hint}.")
    home.append(_resume(home, halt, author) for halt in ended)
    return ended


def stop_to_allow(home: Home, action_id: str) -> GateDecision:
    home.sync()
    if stop := stop_of(home.store, action_id):
        return stop
    if held := [d for d in home.store.events(GateDecision, action_id=action_id) if d.halt_id]:
        raise NothingToActOn(f"No rule stopped {action_id}, but a halt did: errata resume {held[-1].halt_id}")
    raise NothingToActOn(
        f"The gate has not stopped or warned of an action {action_id} in {home.folder}. "
        "`errata allow` with no id lists the latest blocks."
    )


def allow(home: Home, action_id: str, *, author: str, always: bool = False) -> Allowance:
    """Let a stopped action through, and end the halt that it caused. Its findings are not called wrong."""
    stop, control = stop_to_allow(home, action_id), Control.of(home)
    given = home.store.events(Waiver, action_id=action_id)
    standing = control.waivers_of(stop.agent)
    earlier = _standing_for(stop, standing, always=always)
    spent = None if earlier or always else _spent_on(stop, given, home)
    waiver = (earlier or spent) or Waiver(
        id=derived_id(stop.id, "waiver", str(always), len(given)),  # two clicks at once are one waiver
        time=home.clock(),
        cause=stop.id,
        action_id=action_id,
        agent=stop.agent,
        fingerprint=stop.fingerprint,
        always=always,
        findings=stop.findings,
        author=author,
        scopes=waivers.scopes_of(stop) if always else [],
    )
    broad = [w for w in standing if always and w.is_broad and w.action_id == action_id]
    halts = [halt for halt in control.halts(home.clock()) if halt.action_id == action_id]
    events: list[Event] = [waiver, *(_end(home, each, author) for each in broad)]
    home.append([*events, *(_resume(home, halt, author) for halt in halts)])
    holding = [h for h in standing_halts(home) if h.agent == stop.agent]
    holding = [h for h in holding if h.session_id in (None, stop.session_id or "")]
    return Allowance(waiver, bool(earlier or spent), bool(spent), broad, halts, holding)


def waivers_for(control: Control, action_id: str, stop: GateDecision | None) -> list[Waiver]:
    """Those that were given for an action or, if there are none, that let it through as well."""
    own = [waiver for waiver in control.waivers.values() if waiver.action_id == action_id]
    if own or stop is None:
        return own
    standing = control.waivers_of(stop.agent)
    return [w for always in (False, True) if (w := _standing_for(stop, standing, always=always))]


def revoke(home: Home, action_id: str, *, author: str) -> list[Waiver]:
    home.sync()
    ended = waivers_for(Control.of(home), action_id, stop_of(home.store, action_id))
    if not ended:
        raise NothingToActOn(f"No waiver stands for the action {action_id}.")
    home.append(_end(home, waiver, author) for waiver in ended)
    return ended


def eased_rules(home: Home) -> dict[str, Sensitivity]:
    return Control.of(home).book.eased(home.settings)


def restore(home: Home, rule: str, *, author: str) -> Sensitivity:
    """Undo Errata's easing of a rule, for good."""
    if not (eased := eased_rules(home).get(rule)):
        raise NothingToActOn(f"Errata has not eased a rule named {rule}. `errata rules` shows which it has.")
    own = {"id": derived_id(eased.id, "restored"), "time": home.clock(), "cause": eased.id, "made_by": None}
    restored = eased.model_copy(update=own | {"lowered": False, "restored_by": author})
    home.append([restored])
    return restored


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
    if right is not None and (rule or not fired):
        fired += _session_findings(home, action_id)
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


def _session_findings(home: Home, action_id: str) -> Iterator[tuple[str, str, str | None]]:
    if (action := home.store.action(action_id)) and action.session_id:
        for session_id in dict.fromkeys([action.session_id, parent_of(action.session_id)]):
            for judged in home.store.events(SessionJudgement, session_id=session_id):
                named = [finding for finding in judged.findings if judged.action_for(finding) == action_id]
                yield from ((judged.agent, finding.rule, finding.subject) for finding in named)


def _standing_for(stop: GateDecision, standing: list[Waiver], *, always: bool) -> Waiver | None:
    """The waiver that already says what this one would."""

    def says_it(waiver: Waiver) -> bool:
        if not always:
            return not waiver.always and waiver.fingerprint == stop.fingerprint
        return not waiver.is_broad and all(
            waiver.covers(s, stop.fingerprint) for s in waivers.scopes_of(stop)
        )

    return next(filter(says_it, standing), None)


def _spent_on(stop: GateDecision, given: list[Waiver], home: Home) -> Waiver | None:
    """One block earns one pass, even if a second tab asks after the first pass was used."""
    for waiver in given:
        end = home.store.get(waiver.end_id)
        if waiver.cause == stop.id and isinstance(end, WaiverEnded) and end.author == "gate":
            return waiver
    return None


def _end(home: Home, waiver: Waiver, author: str) -> WaiverEnded:
    return WaiverEnded(id=waiver.end_id, time=home.clock(), waiver_id=waiver.id, author=author)


def _resume(home: Home, halt: Halt, author: str) -> Resume:
    return Resume(id=halt.end_id, time=home.clock(), halt_id=halt.id, agent=halt.agent, author=author)
