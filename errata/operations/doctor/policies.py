"""Whether the policies compile, and name tools and agents that exist."""

from collections.abc import Iterator
from difflib import get_close_matches

from errata.operations.doctor.diagnosis import Diagnosis, ok, warn
from errata.processors.policies.reading import reading_of
from errata.processors.reviewers import check_policies
from errata.streams.home import Home
from errata.streams.newest import newest_actions


def check_compiling(home: Home) -> Iterator[Diagnosis]:
    if policies := home.settings.policies:
        check_policies(home.settings)
        yield ok(f"All compile: {len(policies):,}.")


def check_names(home: Home) -> Iterator[Diagnosis]:
    """A policy for a misspelt tool never fires, and one that reads a misspelt tool's calls always does."""
    actions = newest_actions(home) if home.settings.policies else ()
    seen = {(a.agent, name) for a in actions for name in (a.tool, a.action_type) if name}
    for policy in home.settings.policies:
        agents = {agent for agent, _ in seen}
        tools = {tool for agent, tool in seen if agent in (policy.agents or agents)}
        named = {*(policy.tools or ()), *(reading_of(policy.require).tools or ())}
        for kind, wanted, known in (("agent", {*(policy.agents or ())}, agents), ("tool", named, tools)):
            for name in sorted(wanted - known) if known else ():
                close = get_close_matches(name, known, n=1)
                yield warn(
                    f"{policy.name} names the {kind} {name}, which none of the newest actions has.",
                    f"Did you mean {close[0]}?" if close else "Check its spelling, unless it is new or rare.",
                )
