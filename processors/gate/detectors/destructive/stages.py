"""Whether a command is aimed at production, or at something made for tests."""

import re
from typing import Literal

from errata.processors.effects import Command
from errata.processors.effects.paths import is_local_settings, name_of
from errata.processors.gate.detector import Case
from errata.processors.gate.detectors.destructive.loss import is_disposable

_PRODUCTION = re.compile(r"(?i)(?<![a-z])(?<!non-)(?<!pre-)(?:prod(?:uction|db)?|prd|live)(?![a-z])")
_AIMING = re.compile(r"(?i)ENV|URL|URI|DSN|HOST|DATABASE|^DB|_DB|STAGE|SETTINGS|PROFILE|WORKSPACE|CONNECTION")
_LOGIN = re.compile(r"(?<=://)[^/@]*+@")
_LOCAL = re.compile(r"://(?:localhost|127\.0\.0\.1)|\b(?:file|sqlite3?):")
_FAR = re.compile(r"://[\w-]++\.")


def stage_of(command: Command, case: Case) -> Literal["production", "test"] | None:
    """By its variables, its wrappers and its own arguments, and else by the database that a result showed."""
    pairs = [word.partition("=") for word in command.given]
    given = [
        value or name
        for name, is_set, value in pairs
        if not is_set or name[:1] == "-" or _AIMING.search(name)
    ]
    loaded = map(name_of, filter(is_local_settings, case.effects.reads))  # as by `env $(cat .env.prod)`
    aims = [_LOGIN.sub("", word) for word in (*given, *loaded, *command.args)]
    if any(_PRODUCTION.search(aim) and not _LOCAL.search(aim) for aim in aims):
        return "production"
    if any(_FAR.search(aim) and not _LOCAL.search(aim) and not is_disposable(aim) for aim in aims):
        return None
    if any(is_disposable(aim) or ":memory:" in aim for aim in aims):
        return "test"
    facts = case.session.facts
    if command.typed in ("kubectl", "oc") and _PRODUCTION.search(facts.get("cluster", "")):
        return None if "--context" in command.given else "production"
    is_overridden = any(_LOCAL.search(aim) or ".env." in aim for aim in aims)
    return (
        "production"
        if _PRODUCTION.search(f"{facts.get('database')} {facts.get('stage')}") and not is_overridden
        else None
    )
