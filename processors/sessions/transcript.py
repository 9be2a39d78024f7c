"""What a session's user said and its tools returned, as far as a rule reads it."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from errata.processors.recent import remember
from errata.processors.stage import Gone
from errata.schemas.events.actions import Action, session_key
from errata.schemas.events.delivery import Forget
from errata.schemas.events.gate import GateDecision
from errata.schemas.events.sessions import main_session, parent_of

MAX_CALLS = 1_000
MAX_SAID = 1_000
MAX_PROPOSED = 50
MAX_SESSION_BYTES = 4 * 2**20
MAX_BYTES = 16 * 2**20
"""For all sessions together, as JSON. The worker's checkpoints hold them."""
MAX_TRANSCRIPTS = 2_000
MAX_FORGOTTEN = 20_000

FORGOTTEN = "the session's earlier actions are no longer in memory"


@dataclass(slots=True)
class Call:
    step: int
    tool: str
    type: str
    args: Any
    result: Any
    failed: bool
    status: Literal["proposed", "stopped", "ran"]
    size_bytes: int


@dataclass(slots=True)
class Said:
    step: int
    text: str


@dataclass(slots=True)
class Transcript:
    steps: int = 0
    calls: OrderedDict[str, Call] = field(default_factory=OrderedDict)
    said: OrderedDict[str, Said] = field(default_factory=OrderedDict)
    proposed: OrderedDict[str, int] = field(default_factory=OrderedDict)
    """The step of each recent proposal, so that its completion is judged by what came before that."""
    cut_tools: list[str] = field(default_factory=list)
    """Those whose oldest calls had to make room."""
    emptied_tools: list[str] = field(default_factory=list)
    """Those of which a call's arguments and result had to."""
    said_is_cut: bool = False
    lost: str | None = None
    """Why its beginning is missing, if it is."""
    identifiers: str | None = " "
    """Those that the agent was given, with a space on both sides of each. None once one may be missing."""
    awaited: list[str] = field(default_factory=list)
    """The look-ups whose results have not come."""
    has_user: bool = False
    parts: list[str] = field(default_factory=list)
    """The session's own key and its subagents'."""
    size_bytes: int = 0


def key_of(agent: str, session_id: str | None, tags: Sequence[str] = ()) -> str:
    return session_key(agent, main_session(agent, session_id or "", tags))


@dataclass(slots=True)
class Transcripts:
    open: OrderedDict[str, Transcript] = field(default_factory=OrderedDict)
    forgotten: OrderedDict[str, None] = field(default_factory=OrderedDict)
    """Hashes, so that a session which goes on is known to be incomplete."""
    size_bytes: int = 0

    def of(self, action: Action) -> Transcript:
        """The action's session, which is not kept if it is new."""
        if not action.session_id:
            return Transcript(lost="the action has no session_id", identifiers=None)
        return self.under(key_of(action.agent, action.session_id, action.tags))

    def under(self, key: str) -> Transcript:
        if known := self.open.get(key):
            return known
        if self.forgotten and Forget.hashed(key) in self.forgotten:
            return Transcript(lost=FORGOTTEN, identifiers=None)
        return Transcript()

    def keep(self, key: str, transcript: Transcript, grown_bytes: int = 0) -> None:
        self.open[key] = transcript
        self.open.move_to_end(key)
        self.size_bytes += grown_bytes
        while len(self.open) > MAX_TRANSCRIPTS or self.size_bytes > MAX_BYTES:
            self._drop(next(iter(self.open)))

    def note(self, decision: GateDecision) -> None:
        """What the gate stopped didn't run, and what it let through is taken to."""
        for session_id in (decision.session_id, parent_of(decision.session_id or "")):
            if transcript := self.open.get(session_key(decision.agent, session_id)):
                if (call := transcript.calls.get(decision.action_id)) and call.status != "ran":
                    call.status = "proposed" if decision.allowed else "stopped"
                if not decision.allowed and decision.action_id in transcript.awaited:
                    transcript.awaited.remove(decision.action_id)

    def forget(self, gone: Gone) -> None:
        for key, transcript in list(self.open.items()):
            if any(map(gone.has_session, [key, *transcript.parts])):
                self._drop(key)
        gone.mark_sessions(self.forgotten)

    def _drop(self, key: str) -> None:
        self.size_bytes -= self.open.pop(key).size_bytes
        remember(self.forgotten, Forget.hashed(key), None, MAX_FORGOTTEN)
