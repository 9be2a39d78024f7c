"""The drafts as a settings file, each under its evidence."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import chain

import yaml

from errata.auditors.outcomes.drafts.backtesting import Tried, as_policy, tried_on
from errata.auditors.outcomes.drafts.candidates import Candidate
from errata.auditors.outcomes.drafts.choosing import Evidence
from errata.auditors.outcomes.drafts.rule_book import from_rule_book
from errata.auditors.outcomes.labelled import Labelled, labelled_sessions, standing_outcomes
from errata.processors.catalogue import catalogue
from errata.schemas.errors import ErrataError
from errata.schemas.printable import printable
from errata.streams.home import Home

MIN_OF_EACH = 5
"""Requests with a failed session, and with a successful one."""
_EXAMPLES = 3


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        is_expression = "\n" in data or "&&" in data
        return self.represent_scalar("tag:yaml.org,2002:str", data, style="|" if is_expression else None)


_Dumper.add_representer(str, _Dumper.represent_str)


class Drafting:
    def __init__(self, home: Home, rule_book: str | None = None) -> None:
        self._home, self._rule_book = home, rule_book
        self._outcomes = standing_outcomes(home.store)
        self._taken = {rule.name for rule in catalogue(home.settings)}
        self.agents = sorted({agent for agent, _ in self._outcomes})
        """Those that have outcomes."""
        self.notes: list[str] = []
        self.drafts: list[Tried] = []

    def add(self, agent: str) -> None:
        sessions = list(labelled_sessions(self._home.store, self._outcomes, agent))
        written = from_rule_book(self._home.settings, self._rule_book, sessions) if self._rule_book else ()
        for draft in chain(self._from_outcomes(agent, sessions), written):
            if isinstance(draft, str):
                self.notes.append(f"{agent}: {draft}")
            else:
                self._try(agent, draft, sessions)

    def settings_file(self) -> str:
        lines = _comment(
            "Drafts. Each only warns; read it before you keep it, and `errata backtest` any change."
        )
        lines += [line for note in self.notes for line in _comment(note)]
        lines.append("policies:" if self.drafts else "policies: []")
        for tried in self.drafts:
            fields = tried.policy.model_dump(exclude_defaults=True)
            fields = {name: fields[name] for name in ("name", "agents", "tools", "require", "message")}
            text = yaml.dump([fields], Dumper=_Dumper, sort_keys=False, default_flow_style=None, width=100)
            lines += ["", *(f"  {line}" for line in [*_comment(_evidence(tried)), *text.splitlines()])]
        return "\n".join(lines) + "\n"

    def _from_outcomes(self, agent: str, sessions: Sequence[Labelled]) -> Iterator[Candidate | str]:
        evidence = Evidence(sessions)
        failed, successful = evidence.requests
        if min(failed, successful) < MIN_OF_EACH:
            yield (
                f"Too little data. Drafting needs failed sessions of {MIN_OF_EACH} different requests and "
                f"successful ones of {MIN_OF_EACH}; there are {failed} and {successful}."
            )
            return
        if drafts := evidence.drafts():
            aside = evidence.on_requests_aside()
            yield (
                f"On requests kept aside, rules drafted in this way objected in {aside.failed} of "
                f"{aside.of_failed} failed sessions and {aside.successful} of {aside.of_successful} others."
            )
            yield from drafts
        else:
            yield f"In {len(sessions):,} sessions, no rule on tool calls sets the failed ones apart."

    def _in_force(self, agent: str, candidate: Candidate) -> str | None:
        for policy in self._home.settings.policies:
            covers = agent in (policy.agents or [agent]) and {*candidate.tools} <= {
                *(policy.tools or candidate.tools)
            }
            if covers and policy.at == "action" and policy.require.split() == candidate.require.split():
                return policy.name
        return None

    def _try(self, agent: str, candidate: Candidate, sessions: Sequence[Labelled]) -> None:
        if kept := self._in_force(agent, candidate):
            self.notes.append(f"{agent}: Left out what {kept} already requires.")
            return
        policy = as_policy(candidate, agent, self._taken)
        try:
            tried = tried_on(policy, sessions)
        except ErrataError as error:
            self.notes.append(f"{agent}: Left out. {str(error).splitlines()[0]}")
            return
        harm = len(tried.stops_successful) + len(tried.not_evaluated)
        if harm > len(tried.stops_failed) + len(tried.kept_by_successful) / 10:
            self.notes.append(f"{agent}: Left out {policy.name}. {_evidence(tried)}")
        else:
            self._taken.add(policy.name)
            self.drafts.append(tried)


def _evidence(tried: Tried) -> str:
    examples = f" (such as {', '.join(tried.stops_failed[:_EXAMPLES])})" if tried.stops_failed else ""
    unknown = f" It could not be evaluated in {len(tried.not_evaluated)}." if tried.not_evaluated else ""
    return (
        f"Broken in {len(tried.stops_failed)} failed sessions{examples} and {len(tried.stops_successful)} "
        f"successful ones; kept in {len(tried.kept_by_successful)} successful ones.{unknown}"
    )


def _comment(text: str) -> list[str]:
    plain = printable(" ".join(text.split()))
    return [f"# {line}" for line in textwrap.wrap(plain, 104, break_on_hyphens=False)]
