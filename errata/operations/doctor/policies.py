"""Whether the policies compile, and name tools and agents that exist."""

from collections.abc import Iterator

from errata.operations.doctor.diagnosis import Diagnosis, ok, warn
from errata.operations.policies import names_in, unseen_names
from errata.processors.reviewers import check_policies
from errata.streams.home import Home
from errata.streams.newest import newest_actions


def check_compiling(home: Home) -> Iterator[Diagnosis]:
    if policies := home.settings.policies:
        check_policies(home.settings)
        yield ok(f"All compile: {len(policies):,}.")


def check_names(home: Home) -> Iterator[Diagnosis]:
    actions = newest_actions(home) if home.settings.policies else ()
    seen = {name for action in actions for name in names_in(action)}
    for fault, cure in unseen_names(home.settings.policies, seen):
        yield warn(f"{fault}, which none of the newest actions has.", cure)
