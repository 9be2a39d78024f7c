"""What users' programs may rely on, as lines. A release's lines must all be there in every later one."""

import dataclasses
import inspect
import re
from importlib import import_module
from pathlib import Path

import errata
import errata.memory
from errata.analytics.reader import open_snapshot
from errata.analytics.snapshot import publish
from errata.schemas.settings import Settings
from errata.server.app import create_app
from errata.server.services import Services
from tests.manual.reference import commands, setting_rows

PUBLIC = {
    "errata": errata.__all__,
    "errata.memory": errata.memory.__all__,
    "errata.detectors": ["Case", "Finding"],
    "errata.auditors.judge": ["Case", "Example", "Opinion", "Step"],
    "errata.auditors.audit": ["run_audit"],
    "errata.schemas.settings": ["load_settings"],
}
MADE_BY_USERS = {
    "errata.Checker",
    "errata.Errata",
    "errata.Verifier",
    "errata.auditors.judge.Opinion",
    "errata.detectors.Finding",
    "errata.memory.Reply",
}


def surface(home):
    return sorted({*_python(), *_command_line(), *_routes(home), *_settings(), *_metrics(), *_snapshot(home)})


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
    for member, inner in vars(value).items():
        if not member.startswith("_") and (inspect.isfunction(inner) or isinstance(inner, property)):
            yield f"{name}.{member}"
            yield from _parameters(f"{name}.{member}", inner) if inspect.isfunction(inner) else ()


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
