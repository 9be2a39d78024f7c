"""What a rule is given, and what it must be."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any, Literal, Protocol

from errata.processors.effects import Effects, Write
from errata.processors.effects.source import Sieve
from errata.processors.gate.review import Finding
from errata.processors.rule import Rule
from errata.processors.sessions.scribe import Moment
from errata.processors.sessions.state import Past, Session
from errata.schemas.events.actions import Action
from errata.schemas.settings.gate import GateSettings

BLOCK = 0.9
WARN = 0.4

Reach = Literal["reads", "acts", "writes"]
REACHES: tuple[Reach, ...] = ("reads", "acts", "writes")


@dataclass(slots=True)
class Case:
    """An action before it runs. A detector changes none of this."""

    action: Action
    """Without its output and error."""
    effects: Effects
    session: Session
    settings: GateSettings
    fingerprint: str
    moment: Moment
    """The action as it is stored, with what the session's user said and its tools returned."""
    findings: list[Finding] = field(default_factory=list)
    """What the detectors before this one found."""

    def writes(self, where: Callable[[str], bool], sieve: Sieve) -> Iterator[Write]:
        return (write for write in self.effects.writes if sieve(write.text) and where(write.path))

    @property
    def window(self) -> list[Past]:
        """The actions that, with this one, are the session's last few."""
        return self.session.history[1 - self.settings.window_actions :]


class Detector(Protocol):
    @property
    def name(self) -> str:
        """The `rule` of its findings."""

    def detect(self, case: Case) -> Iterable[Finding]:
        """Must be pure: no clock, I/O or randomness, since the stream replays it."""


class Policies(Protocol):
    """A team's own rules."""

    version: str
    names: list[str]

    def covers(self, action: Action) -> bool: ...

    def detect(self, case: Case) -> Iterable[Finding]: ...


def drops(write: Write, text: str) -> bool:
    return text in write.old and text not in write.text


@dataclass(frozen=True, kw_only=True)
class GateRule(Rule):
    """A built-in detector."""

    proof: list[dict[str, Any]]
    """The example as a session whose last action the rule fires on. A test holds it to that."""
    find: Callable[[Case], Iterable[Finding]]
    takes_out: Callable[[Write, str], bool] = drops
    """Whether an edit takes out the mistake that has this subject."""
    watches: Reach = "reads"
    """The least that an action must do for the rule to be asked."""

    def detect(self, case: Case) -> Iterable[Finding]:
        return self.find(case)


def shell(command: str, **fields: Any) -> dict[str, Any]:
    return {"action_type": "shell", "input": {"command": command}, **fields}


def written(path: str, content: str, **fields: Any) -> dict[str, Any]:
    return {"action_type": "file_write", "input": {"path": path, "content": content}, **fields}


def matches(path: str, globs: Iterable[str]) -> bool:
    """A glob that names a folder covers what is in it."""
    return any(fnmatchcase(path, glob) or fnmatchcase(f"{path}/", f"{glob.rstrip('/*')}/*") for glob in globs)
