"""Writes the reference pages from the code. `make docs` runs it, and a test holds the pages to it."""

import argparse
from inspect import cleandoc
from pathlib import Path
from typing import get_args

from pydantic import BaseModel
from pydantic.json_schema import SkipJsonSchema
from pydantic_core import to_jsonable_python

from errata.cli.main import build_parser
from errata.processors.catalogue import FAMILIES
from errata.schemas.avro_schema import stored_schemas
from errata.schemas.events import event_kinds
from errata.schemas.events.base import Event, Topic
from errata.schemas.jsons import dump_json
from errata.schemas.settings import Settings

DOCS = Path(__file__).parents[2] / "docs"
MARKER = "<!-- Everything below is written by `make docs`. -->\n"
USUAL_OPTIONS = ("--format table|jsonl|csv", "--reviewer NAME")
WRITTEN_OUT = ("Action", "Feedback", "SessionOutcome", "Correction")
"""The events that users' own code writes or is handed."""
FIELD_HEADER = ["Field", "Type", "Meaning"]


def cell(text):
    return " ".join(str(text or "").split()).replace("|", "\\|")


def table(header, rows):
    return "\n".join(["| " + " | ".join(row) + " |" for row in (header, ["---"] * len(header), *rows)])


def model_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(model_in, get_args(annotation))), None)


def default_of(field):
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    value = sorted(value) if isinstance(value, set | frozenset) else value
    return f"`{dump_json(to_jsonable_python(value, fallback=str))}`"


def setting_rows(model, prefix, described, *, usable_only=False):
    for name, field in model.model_fields.items():
        if usable_only and any(isinstance(mark, SkipJsonSchema) for mark in field.metadata):
            continue
        inner, key = model_in(field.annotation), f"{prefix}{name}"
        if inner is None:
            yield f"`{key}`", cell(default_of(field)), cell(field.description)
        elif inner in described:
            yield f"`{key}`", "", cell(f"{field.description or ''} Has the keys of `{described[inner]}`.")
        else:
            shape = {"dict": ".NAME", "list": "[]", "tuple": "[]"}.get(
                getattr(field.annotation, "__name__", ""), ""
            )
            described[inner] = key + shape
            yield f"`{key}{shape}`", "", cell(field.description or inner.__doc__)
            yield from setting_rows(inner, f"{key}{shape}.", described, usable_only=usable_only)


def said_once(rows):
    """Keys that are just like those of an earlier block share one row, which names that block."""
    first, kept, alike = {}, [], {}
    for key, default, meaning in rows:
        block, _, name = key.strip("`").rpartition(".")
        earlier = first.setdefault((name, default, meaning), block) if meaning else block
        if earlier == block or not earlier:
            kept.append([key, default, meaning])
        elif (block, earlier) in alike:
            alike[block, earlier][0] += f", `.{name}`"
        else:
            alike[block, earlier] = [key, "", f"As in `{earlier}`."]
            kept.append(alike[block, earlier])
    return kept


def settings_page():
    header, described = ["Key", "Default", "Meaning"], {}
    plain = [(name, field) for name, field in Settings.model_fields.items() if not model_in(field.annotation)]
    yield table(header, [(f"`{name}`", default_of(field), cell(field.description)) for name, field in plain])
    for name, field in Settings.model_fields.items():
        if section := model_in(field.annotation):
            yield f"## {name}\n\n{cleandoc(section.__doc__)}"
            yield table(header, said_once(setting_rows(section, "", described, usable_only=True)))


def commands(parser=None, name="errata"):
    """Every command and subcommand, with its own arguments."""
    parser = parser or build_parser()
    groups = [action for action in parser._actions if isinstance(action, argparse._SubParsersAction)]
    yield (
        name,
        parser,
        [a for a in parser._actions if a not in groups and a.dest not in ("help", "home", "config")],
    )
    for group in groups:
        summaries = {choice.dest: choice.help for choice in group._choices_actions}
        for word, subparser in group.choices.items():
            subparser.description = subparser.description or summaries.get(word)
            yield from commands(subparser, f"{name} {word}")


def spelled(action):
    value = "|".join(map(str, action.choices)) if action.choices else action.metavar or action.dest.upper()
    value += "…" * (action.nargs in ("+", "*"))
    if action.option_strings:
        return action.option_strings[-1] + (f" {value}" if action.nargs != 0 else "")
    return f"[{value}]" if action.nargs in ("?", "*") else value


def is_usual(action):
    """Whether the page's introduction explains this argument."""
    return spelled(action) in USUAL_OPTIONS or (action.help or "").startswith("a file, gzipped or not")


def commands_page():
    for name, parser, arguments in list(commands())[1:]:
        operands = "".join(f" {spelled(a)}" for a in arguments if not a.option_strings)
        usual = " and ".join(f"`{a.option_strings[-1]}`" for a in arguments if spelled(a) in USUAL_OPTIONS)
        description = cleandoc(parser.description or "")
        summary, _, more = description.partition("\n\n")
        yield f"{'#' * (1 + name.count(' '))} `{name}{operands}`\n\n{summary}" + (
            f" Takes {usual}." if usual else ""
        )
        if more:
            yield f"```text\n{more}\n```" if "  " in more else more
        helped = [a for a in arguments if a.help != argparse.SUPPRESS and (a.help or a.option_strings)]
        if helped := [a for a in helped if not is_usual(a)]:
            yield "\n".join(f"- `{spelled(a)}`" + (f": {a.help % vars(a)}" if a.help else "") for a in helped)


def avro_type(schema):
    if isinstance(schema, list):
        return next(avro_type(branch) for branch in schema if branch != "null") + "?"
    if isinstance(schema, str):
        return schema
    if schema["type"] in ("array", "map"):
        return f"{schema['type']} of {avro_type(schema.get('items') or schema['values'])}"
    return schema.get("logicalType") or schema.get("name") or schema["type"]


def field_rows(fields):
    return [
        (f"`{f['name']}`", "JSON" if "contentType" in f else avro_type(f["type"]), cell(f.get("doc")))
        for f in fields
    ]


def events_page():
    common, versions = len(Event.model_fields), stored_schemas()
    yield "## Every event"
    yield table(FIELD_HEADER, field_rows(versions["Action"][-1]["fields"][:common]))
    for name in WRITTEN_OUT:
        schema = versions[name][-1]
        yield f"## {name}\n\n{schema['doc']}"
        yield table(FIELD_HEADER, field_rows(schema["fields"][common:]))
    yield "## The others, by topic\n\nEach one's schema explains its fields."
    others = {name: kind.topic for name, kind in event_kinds().items() if name not in WRITTEN_OUT}
    for topic in Topic:
        if names := [name for name in others if others[name] is topic]:
            yield f"### `{topic}`\n\n" + "\n".join(event_line(name, versions[name]) for name in names)


def event_line(name, versions):
    return f"- [{name}](../schemas/avro/{name}.v{len(versions)}.avsc): {cell(versions[-1]['doc'])}"


def rules_page():
    for heading, rules in FAMILIES.items():
        columns = {
            "Rule": [f"`{rule.name}`" for rule in rules],
            "Does": [f"flag, {rule.severity}" if rule.default == "flag" else rule.default for rule in rules],
            "Fires when": [cell(rule.meaning) for rule in rules],
            "Leaves alone": [cell(rule.spares) for rule in rules],
        }
        columns = {name: cells for name, cells in columns.items() if any(cells)}
        yield f"## {heading}\n\n{table(list(columns), zip(*columns.values(), strict=True))}"


PAGES = {
    "rules.md": rules_page,
    "settings.md": settings_page,
    "commands.md": commands_page,
    "events.md": events_page,
}


def current(page):
    introduction = (DOCS / page).read_text().partition(MARKER)[0]
    return f"{introduction}{MARKER}\n" + "\n\n".join(PAGES[page]()) + "\n"


if __name__ == "__main__":
    for page in PAGES:
        (DOCS / page).write_text(current(page))
