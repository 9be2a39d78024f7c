"""A draft as a policy, tried by the gate's own engine on the sessions that have outcomes."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from errata.auditors.outcomes.drafts.candidates import Candidate
from errata.auditors.outcomes.labelled import Labelled
from errata.processors.sessions.scribe import Scribe
from errata.processors.sessions.transcript import Transcripts
from errata.schemas.settings.policies import Policy


@dataclass
class Tried:
    """The lists hold sessions' ids."""

    policy: Policy
    stops_failed: list[str] = field(default_factory=list)
    stops_successful: list[str] = field(default_factory=list)
    kept_by_successful: list[str] = field(default_factory=list)
    not_evaluated: list[str] = field(default_factory=list)


def as_policy(candidate: Candidate, agent: str, taken: Collection[str]) -> Policy:
    stem = re.sub(r"[^A-Za-z0-9_]+", "_", candidate.name).lstrip("_0123456789")[:58] or "draft"
    name = next(
        name for name in (stem, *(f"{stem}_{n}" for n in range(2, len(taken) + 3))) if name not in taken
    )
    return Policy(
        name=name,
        agents=[agent],
        tools=list(candidate.tools),
        require=candidate.require,
        message=candidate.message[:800],
    )


def tried_on(policy: Policy, sessions: Sequence[Labelled]) -> Tried:
    """Raises `ErrataError` if it doesn't compile."""
    from errata.processors.policies.rulebook import Rulebook  # which loads CEL

    rulebook, tried = Rulebook([policy]), Tried(policy)
    scribe = Scribe(rulebook.readings, notes_identifiers=False)
    for session in sessions:
        state, verdicts = Transcripts(), []
        for action in session.actions:
            verdicts += [verdict for _, verdict in rulebook.verdicts(scribe.moment(state, action))]
            scribe.record(state, action)
        if any(verdict is False for verdict in verdicts):
            (tried.stops_failed if session.failed else tried.stops_successful).append(session.session_id)
        elif any(verdict is not True for verdict in verdicts):
            tried.not_evaluated.append(session.session_id)
        elif verdicts and not session.failed:
            tried.kept_by_successful.append(session.session_id)
    return tried
