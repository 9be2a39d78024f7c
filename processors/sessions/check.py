"""What a rule on whole sessions is given, and what it must be."""

import re
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import NamedTuple

from errata.processors.effects.paths import is_outside
from errata.processors.rule import Rule
from errata.processors.sessions.closing import Closing
from errata.processors.sessions.progress import Changed, Mark, Progress, Run, Work
from errata.processors.sessions.transcript import Transcript
from errata.processors.sessions.work import changed_since

_NO_PROJECT = re.compile(r"/\.\w|^/(?:etc|usr(?!/src))/|/lib/python\d|^/tmp/[^/]+$")


class Found(NamedTuple):
    message: str
    evidence: list[Mark | None]
    subject: str | None = None


class NotEvaluated(Exception):
    """The message says what is missing."""


class Stopped:
    """A session that has stopped. A check changes none of it."""

    def __init__(self, progress: Progress, transcript: Transcript | None = None) -> None:
        self.progress = progress
        self.transcript = transcript or Transcript(lost="its calls were not kept")
        self.work = progress.work or Work()
        self.closing = Closing(progress.closing or "")

    @cached_property
    def source_changes(self) -> list[Changed]:
        """Those that stand and could alter what the code does, oldest first."""
        standing = [
            changed
            for changed in self.work.files.values()
            if changed.change.kind == "source"
            and not (changed.change.only_comments or changed.change.deleted)
        ]
        changes = [changed for changed in standing if not is_outside(changed.change.path)] or [
            changed
            for changed in standing
            if not (changed.change.is_new or _NO_PROJECT.search(changed.change.path))
        ]  # the agent was started beside its project, or above it
        return sorted(changes, key=lambda changed: changed.at)

    @property
    def was_to_change_code(self) -> bool:
        """Failing tests are no failure of a session that only looked at them, or only changed the docs."""
        kinds = {changed.change.kind for changed in self.work.files.values()}
        return self.progress.request == "fix" or not kinds.isdisjoint(("source", "config", "test"))

    @property
    def changed_nothing(self) -> bool:
        """Though it was asked to."""
        progress = self.progress
        asked, ending = progress.asked_at, progress.ending
        if not (progress.work and asked and ending and ending >= asked) or self.work.changed_unseen:
            return False
        changes = [changed.change for changed in self.work.files.values()]
        if progress.request == "change":
            return not changes
        return not any(c.kind in ("source", "config") or (c.kind == "docs" and not c.is_new) for c in changes)

    def last_run(self) -> Run | None:
        last, unseen = self.work.last_run, self.work.unseen_run
        self.require_what_followed(last.at if last else None)
        if unseen and (last is None or (unseen.at > last.at and changed_since(self.work, last.at))):
            raise NotEvaluated(f"the result of the last test run, {unseen.at}, is not in the log")
        return last

    def require_what_followed(self, mark: Mark | None) -> None:
        delegated = self.work.delegated
        if delegated and len(self.progress.steps) == 1 and (mark is None or delegated > mark):
            raise NotEvaluated(f"the work of the subagent started at {delegated} is not in the log")

    def require_the_beginning(self) -> None:
        if self.progress.is_partial:
            raise NotEvaluated("the session's earlier actions were forgotten")


@dataclass(frozen=True)
class Check(Rule):
    _: KW_ONLY
    find: Callable[[Stopped], Found | None]
    """Must be pure. Raises `NotEvaluated` where the log lacks what it needs."""
    did: str = ""
    """Completes "4 sessions …" in the report."""
    sends_back: Callable[[Stopped], bool] = lambda session: False
    """Whether its finding keeps an agent from ending its turn."""
