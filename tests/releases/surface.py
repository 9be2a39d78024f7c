"""What users' programs may rely on, as lines. A release's lines must all be there in every later one."""

import dataclasses
import inspect

import errata
from errata.analytics.reader import open_snapshot
from errata.analytics.snapshot import publish
from errata.schemas.settings import Settings
from errata.server.app import create_app
from errata.server.services import Services
from tests.manual.reference import commands, setting_rows


def surface(home):
    return sorted({*_python(), *_command_line(), *_routes(home), *_settings(), *_snapshot(home)})


def _python():
    for name in errata.__all__:
        kind = getattr(errata, name)
        yield f"python {name}"
        if dataclasses.is_dataclass(kind):
            yield from (f"python {name}.{field.name}" for field in dataclasses.fields(kind))
        for member, function in inspect.getmembers(kind, inspect.isfunction):
            if not member.startswith("_") or (member == "__init__" and not dataclasses.is_dataclass(kind)):
                for place, parameter in enumerate(inspect.signature(function).parameters.values()):
                    position = f" at {place}" if parameter.kind is parameter.POSITIONAL_OR_KEYWORD else ""
                    optional = "" if parameter.default is parameter.empty else " optional"
                    yield f"python {name}.{member}({parameter.name}{position}{optional})"


def _command_line():
    for name, _, arguments in commands():
        yield f"command {name}"
        for argument in arguments:
            for word in argument.option_strings or [f"<{argument.dest}>"]:
                yield from (f"command {name} {word} {choice}".rstrip() for choice in argument.choices or [""])


def _routes(home):
    for path, operations in create_app(Services(home)).openapi()["paths"].items():
        for method, operation in operations.items():
            yield f"route {method} {path}"
            yield from (f"route {method} {path} {each['name']}" for each in operation.get("parameters", []))


def _settings():
    return (f"setting {key.strip('`')}" for key, _, _ in setting_rows(Settings, "", {}))


def _snapshot(home):
    publish(home)
    with open_snapshot(home) as snapshot:
        sql = "SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'main'"
        return [f"snapshot {row['table_name']}.{row['column_name']}" for row in snapshot.rows(sql)]
