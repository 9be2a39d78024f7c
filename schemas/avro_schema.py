"""The `.avsc` files: reading them, and deriving a new one from a model.

`python -m errata.schemas.avro_schema [KIND…]` writes the next version of each schema whose model has
changed. With `--amend` it rewrites the newest instead, which is right only before that one is released.
"""

import json
import sys
from collections.abc import Iterator
from datetime import date, datetime
from functools import cache
from inspect import cleandoc
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import AwareDatetime, BaseModel
from pydantic.fields import FieldInfo

from errata.schemas.events import event_kinds
from errata.schemas.events.base import JSON_TEXT
from errata.schemas.jsons import dump_json

Schema = dict[str, Any]

FOLDER = Path(__file__).parent / "avro"
NAMESPACE = "errata"

_TIMESTAMP = {"type": "long", "logicalType": "timestamp-micros"}
_SCALARS: dict[Any, Any] = {
    str: "string",
    int: "long",
    float: "double",
    bool: "boolean",
    bytes: "bytes",
    NoneType: "null",
    date: {"type": "int", "logicalType": "date"},
    datetime: _TIMESTAMP,
    AwareDatetime: _TIMESTAMP,
}


@cache
def stored_schemas() -> dict[str, list[Schema]]:
    """Every version of each kind's schema, oldest first."""
    versions: dict[str, list[Schema]] = {}
    for path in sorted(FOLDER.glob("*.avsc"), key=lambda path: int(path.stem.rpartition(".v")[2])):
        versions.setdefault(path.name.partition(".")[0], []).append(json.loads(path.read_bytes()))
    return versions


def schema_of(model: type[BaseModel]) -> Schema:
    return {**_record(model, set()), "namespace": NAMESPACE}


def is_json(field: FieldInfo) -> bool:
    return JSON_TEXT in field.metadata


def _record(model: type[BaseModel], defined: set[str]) -> Schema:
    defined.add(model.__name__)
    return {
        "type": "record",
        "name": model.__name__,
        "doc": cleandoc(model.__doc__ or ""),
        "fields": [_field(name, field, defined) for name, field in model.model_fields.items()],
    }


def _field(name: str, field: FieldInfo, defined: set[str]) -> Schema:
    schema: Schema = {"name": name, "type": "string" if is_json(field) else _type(field.annotation, defined)}
    if is_json(field):
        schema["contentType"] = "application/json"
    if not field.is_required():
        default = field.get_default(call_default_factory=True)
        schema["default"] = dump_json(default) if is_json(field) else _default(default)
        if isinstance(schema["type"], list) and default is not None:
            schema["type"].reverse()  # a default has the type of a union's first branch
    if field.description:
        schema["doc"] = field.description
    return schema


def _default(value: Any) -> Any:
    return value.decode("latin-1") if isinstance(value, bytes) else json.loads(dump_json(value))


def _type(annotation: Any, defined: set[str]) -> Any:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _type(arguments[0], defined)
    if origin is Literal:
        return "string"  # not an enum, whose new symbol would break every older reader
    if origin in (Union, UnionType):
        return [_type(branch, defined) for branch in sorted(arguments, key=lambda a: a is not NoneType)]
    if origin in (list, tuple):
        return {"type": "array", "items": _type(arguments[0], defined)}
    if origin is dict:
        return {"type": "map", "values": _type(arguments[1], defined)}
    if annotation in _SCALARS:
        return _SCALARS[annotation]
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation.__name__ if annotation.__name__ in defined else _record(annotation, defined)
    raise TypeError(f"{annotation} has no Avro type. Use Json for free values.")


def _write_changed(names: list[str], *, amend: bool) -> Iterator[Path]:
    for name in names:
        schema, versions = schema_of(event_kinds()[name]), stored_schemas().get(name, [])
        if schema not in versions[-1:]:
            path = FOLDER / f"{name}.v{max(1, len(versions) + (not amend))}.avsc"
            path.write_text(json.dumps(schema, indent=2) + "\n")
            yield path


if __name__ == "__main__":
    named = [word for word in sys.argv[1:] if word != "--amend"]
    for written in _write_changed(named or list(event_kinds()), amend="--amend" in sys.argv):
        print(written.name)
