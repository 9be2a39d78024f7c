"""What users' programs may rely on, as lines. A release's lines must all be there in every later one."""

import dataclasses
import inspect
import re
import subprocess
import sys
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import get_args, get_type_hints

import errata
import errata.detectors
import errata.memory
from errata.analytics.reader import open_snapshot
from errata.analytics.snapshot import publish
from errata.auditors.llm import tiers
from errata.hooks.agents import ADAPTERS
from errata.schemas.settings import Settings
from errata.server.app import create_app
from errata.server.services import Services
from tests.manual.reference import commands, setting_rows

PUBLIC = {
    "errata": errata.__all__,
    "errata.memory": errata.memory.__all__,
    "errata.detectors": ["Case", "Detector", "Finding"],
    "errata.gate": ["Checker", "Decision", "Gate"],
    "errata.verification": ["Finding", "Verification", "Verifier"],
    "errata.auditors.judge": ["Case", "Example", "Judge", "Opinion", "Step"],
    "errata.auditors.audit": ["run_audit"],
    "errata.schemas.settings": ["load_settings"],
    "errata.streams.home": ["Home"],
}
MADE_BY_USERS = {
    "errata.Checker",
    "errata.Errata",
    "errata.Verifier",
    "errata.auditors.judge.Opinion",
    "errata.detectors.Finding",
    "errata.gate.Checker",
    "errata.gate.Gate",
    "errata.memory.Reply",
    "errata.streams.home.Home",
    "errata.verification.Verifier",
}


def surface(home):
    programs = {*_python(), *_seen_by_detectors(), *_hooked_in(), *_command_line(), *_routes(home)}
    return sorted({*programs, *_settings(), *_metrics(), *_snapshot(home)})


def _python():
    for module, names in PUBLIC.items():
        for name in names:
            yield from (
                f"python {line}" for line in _lines(f"{module}.{name}", getattr(import_module(module), name))
            )


def _lines(name, value):
    yield name
    if inspect.isfunction(value):
        yield from _parameters(name, value)
        return
    if dataclasses.is_dataclass(value):
        yield from (f"{name}.{field.name}" for field in dataclasses.fields(value))
    yield from (f"{name}.{field}" for field in getattr(value, "model_fields", ()))
    if name in MADE_BY_USERS:
        yield from _parameters(name, value)
    for member, inner in _members(value).items():
        is_property = isinstance(inner, property | cached_property)
        if not member.startswith("_") and (inspect.isfunction(inner) or is_property):
            yield f"{name}.{member}"
            yield from _parameters(f"{name}.{member}", inner) if inspect.isfunction(inner) else ()


def _members(kind):
    """Inherited ones too, but for those of other libraries."""
    ours = [base for base in reversed(kind.__mro__) if base.__module__.startswith("errata")]
    return {member: inner for base in ours for member, inner in vars(base).items()}


def _seen_by_detectors():
    """By the way to them, such as `case.effects.commands.program`, since their classes may move."""
    hints = get_type_hints(errata.detectors.Case)
    # What has been added to them since is the built-in rules' own.
    promised = set((Path(__file__).parent / "0.1.0/surface.txt").read_text().splitlines())
    for name in ("effects", "session"):
        yield from promised & {
            f"python {line}" for line in _reached(f"errata.detectors.Case.{name}", hints[name])
        }


def _reached(name, hint):
    if dataclasses.is_dataclass(hint):
        yield from _lines(name, hint)
        for field, inner in get_type_hints(hint).items():
            yield from _reached(f"{name}.{field}", inner)
    for item in get_args(hint):
        yield from _reached(name, item)


def _hooked_in():
    """What users have saved elsewhere: in their packages' metadata, and in their agents' settings."""
    yield from (f"entry-point {group}" for group in (errata.detectors.GROUP, tiers.GROUP))
    for agent in ADAPTERS:
        hook = ["-m", "errata", "hook", agent]
        if subprocess.run([sys.executable, *hook, "--help"], capture_output=True).returncode == 0:
            yield f"program python {' '.join(hook)}"


def _parameters(name, function):
    """An optional one has two lines, so that a required one may become optional and not the reverse."""
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for place, parameter in enumerate(parameters):
        yield f"{name}({parameter.name})"
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            yield f"{name}({parameter.name} at {place})"
        if parameter.default is not parameter.empty:
            yield f"{name}({parameter.name} optional)"


def _command_line():
    for name, _, arguments in commands():
        yield f"command {name}"
        for argument in arguments:
            for word in argument.option_strings or [f"<{argument.dest}>"]:
                yield from (f"command {name} {word} {choice}".rstrip() for choice in argument.choices or [""])


def _routes(home):
    api = create_app(Services(home)).openapi()
    for name, schema in api["components"]["schemas"].items():
        yield from (f"body {name}.{field}" for field in schema.get("properties", ()))
    for path, operations in api["paths"].items():
        for method, operation in operations.items():
            yield f"route {method} {path}"
            yield from (f"route {method} {path} {each['name']}" for each in operation.get("parameters", []))


def _settings():
    return (f"setting {key.strip('`')}" for key, _, _ in setting_rows(Settings, "", {}))


def _metrics():
    """Another test holds this page to what is exported."""
    page = (Path(__file__).parents[2] / "docs/metrics.md").read_text()
    return (f"metric {name}" for name in re.findall(r"`(errata_\w+)`", page))


def _snapshot(home):
    publish(home)
    with open_snapshot(home) as snapshot:
        sql = "SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'main'"
        return [f"snapshot {row['table_name']}.{row['column_name']}" for row in snapshot.rows(sql)]
