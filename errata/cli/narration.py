"""An action's story in words, for `errata explain`: the action, what happened to it, and how it stands."""

from collections.abc import Iterator

from errata.auditors.dossier import Dossier
from errata.auditors.voting import auditor_wins
from errata.cli.event_text import Passage, abridged, tell
from errata.schemas.events.actions import Action
from errata.schemas.events.audit import Verdict
from errata.schemas.events.findings import AUTHOR_WORDS, Correction
from errata.schemas.events.gate import GateDecision
from errata.schemas.settings.audit import VoteWeights


def narrate(dossier: Dossier, weights: VoteWeights) -> Iterator[Passage]:
    yield from _opening(dossier)
    objections = [e.id for e in dossier.events if isinstance(e, Verdict) and e.outcome == "disagree"]
    winners = {e.cause for e in dossier.events if isinstance(e, Correction) and e.cause in objections}
    for event in dossier.events:
        yield tell(event)
        if isinstance(event, Verdict) and event.id in (winners or objections[-1:]):
            yield "Vote", _vote(dossier.action, event, weights, applied=bool(winners))
    if dossier.correction:
        changed = dossier.output != dossier.action.output
        verb = "corrected" if changed else "confirmed"
        yield "Now", f"{abridged(dossier.output)}\n{verb} {AUTHOR_WORDS[dossier.correction.corrected_by]}"
    else:
        yield "Now", "as reported"


def _opening(dossier: Dossier) -> Iterator[Passage]:
    action = dossier.action
    decisions = [event for event in dossier.events if isinstance(event, GateDecision)]
    state = "blocked" if decisions and not decisions[-1].allowed else "proposed, not completed"
    session = f" in session {action.session_id}" if action.session_id else ""
    yield "Action", action.action_id + f" ({state})" * (action.phase == "proposed")
    yield "", f"{action.action_type} by {action.agent}{session}, {action.local_time:%Y-%m-%d %H:%M:%S %Z}"
    facts = ("tool", "version", "model", "environment", "user_id", "duration_ms")
    if known := [f"{name} {value}" for name in facts if (value := getattr(action, name)) is not None]:
        yield "", ", ".join(known)
    parts = {
        "Context": action.context,
        "Input": action.input,
        "Reasoning": "\n".join(action.reasoning_trace) or None,
        "Output": action.output,
        "Error": action.error,
    }
    yield from ((heading, abridged(value)) for heading, value in parts.items() if value is not None)


def _vote(action: Action, verdict: Verdict, weights: VoteWeights, *, applied: bool) -> str:
    """The log keeps the confidences and the result. The weights are those of today's settings."""

    def score(confidence: float, weight: float) -> str:
        return f"{confidence:.3g} × {weight:g} = {confidence * weight:.3f}"

    if not applied and verdict.output is None:
        return f"None: {verdict.judge} proposed no other answer, so this is a finding."
    agents, judges = action.confidence, verdict.confidence
    scores, outvoted = "The agent gave no confidence, so its measured accuracy stands in.", False
    if judges is None:
        scores = f"{verdict.judge} gave no confidence."
    elif agents is not None:
        scores = f"the agent {score(agents, weights.agent)}, {verdict.judge} {score(judges, weights.auditor)}"
        outvoted = not auditor_wins(agents, judges, weights)
    if applied:
        return f"{scores}\nThe judge prevails" + (", with the other evidence." if outvoted else ".")
    if outvoted:
        return f"{scores}\nThe agent's answer stands."
    return f"{scores}\nOnly a proposal: a judge also needs a good enough record, and gives way to people."
