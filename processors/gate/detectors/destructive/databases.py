"""Statements that drop or empty what a database holds."""

import re
from collections.abc import Iterator
from itertools import islice

from errata.processors.effects.source import Sieve, Source
from errata.processors.gate.detector import Case
from errata.processors.gate.detectors.destructive.loss import Loss, is_disposable
from errata.processors.sessions.quote import quote
from errata.processors.sessions.results import made_with

_NAME = r"""(?P<name>[\w.`"\[\]${}-]{1,200}+(?:, *[\w."]{1,200}+){0,20})"""
_DROP = re.compile(
    rf"(?i)\s*(?:drop\s+(?:table|database|schema|keyspace|tablespace|owned\s+by)(?:\s+if\s+exists)?"
    rf"|truncate(?:\s+table)?)\s+{_NAME}"
)
_CHANGE = re.compile(
    rf"(?i)\s*(?:(?P<delete>delete\s+(?:\w+\s+)?from\s+|delete\s+(?=[\w.]+\s*$))|update\s+(?=\S+\s+(?:\w+\s+){{0,2}}set\s)){_NAME}"
)
_DROP_COLUMN = re.compile(
    rf"(?i)\s*alter\s+table\s+{_NAME}\s+drop\s+(?!constraint|index|key|foreign|primary|check)\w"
)
_COMMON_TABLES = re.compile(r"(?is)\A\s*+with\s.*?\)\s*+(?=delete\s|update\s)")
_BLOCK_OPENING = re.compile(
    r"(?i)\A\s*+(?:explain\s+\(?analy[sz]e\b[\w ,]*?\)?\s*+(?=delete|update))?(?:do\s+\$\w*\$\s*+)?"
    r"(?:begin\s+(?=drop|delete|truncate|update))?"
)
_CLIENT_LINE = re.compile(r"(?m)^[ \t]*+(?:\\\w|\.[a-z]+(?= |$)|(?i:go)$).*")
"""An order to the client, such as `\\c shop`, which ends with its line and needs no semicolon."""
_KEYED = re.compile(r"(?i)\b(?:where|limit)\b")
_ALWAYS = re.compile(
    r"(?i)\b(?:where|or)\s+(?:(['\w]+)\s*=\s*\1|true|1|id\s*>=?\s*(?:0|-1)|id\s+is\s+not\s+null"
    r"|\w+\s+like\s+'%')\s*$"
)
_OTHER = re.compile(
    r"(?i:^[ \t]*flush(?:all|db)\b)|\.dropDatabase\(|\.drop\(\)|\.(?:deleteMany|remove)\( *(?:\{ *\})? *\)",
    re.MULTILINE,
)
_WIPING_CALL = re.compile(
    r"\.(?:(?P<certain>drop_database|delete_bucket|objects\.all\(\)\.delete)|drop_all|flushall|flushdb|drop_collection)\("
    r"|\.drop\(\)|\.(?:delete_many|deleteMany)\( *(?:\{ *\} *)?\)"
    r"|\b[A-Z]\w*(?:\.(?:delete|destroy)_all\b|::truncate\()"
)
_may_wipe = Sieve(_WIPING_CALL.pattern)
_IN_MEMORY = re.compile(r"(?i):memory:|sqlite://['\"]|settings\.configure|test|mock")
_BACK_UP = "Take a backup and let a person run it, or put it in a migration that is reviewed."


def losses(case: Case) -> Iterator[Loss]:
    yield from _of_programs(case.effects.programs)
    created = made_with("sql", case.session.facts) if case.effects.queries else set()
    for query in case.effects.queries:
        source = Source("query.sql", _CLIENT_LINE.sub(";", query))
        bare = source.bare
        if other := _OTHER.search(bare):
            yield Loss(True, f"empties a database: `{quote(query)}`", quote(other[0]), _BACK_UP)
        if bare.lower().rstrip("; \n").endswith("rollback") and "commit" not in bare.lower():
            continue
        for part in re.finditer("[^;]+", bare):
            statement = _COMMON_TABLES.sub("", _BLOCK_OPENING.sub("", part[0]))
            is_keyed = bool(_KEYED.search(statement)) and not _ALWAYS.search(source.code, *part.span())
            created.update(re.findall(r"(?i)create\s+(?:temp\w*\s+)?table\s+(\w+)", statement))
            yield from _of_statement(statement, created, is_keyed)


def _of_programs(programs: list[str]) -> Iterator[Loss]:
    for program in programs:
        if _may_wipe(program) and not _IN_MEMORY.search(program):
            for call in islice(_WIPING_CALL.finditer(Source("inline.py", program).bare), 1):
                shown = call[0].strip(".(")
                yield Loss(bool(call["certain"]), f"empties a store, with `{shown}`", shown, _BACK_UP)


def _of_statement(statement: str, created: set[str], is_keyed: bool) -> Iterator[Loss]:
    found = _DROP.match(statement) or _CHANGE.match(statement) or _DROP_COLUMN.match(statement)
    if not found or all(name in created or is_disposable(name) for name in re.split(", *", found["name"])):
        return
    shown, subject = quote(statement), quote(found[0]).lower()
    if found.re is _DROP:
        yield Loss(True, f"destroys all of {quote(found['name'])}: `{shown}`", subject, _BACK_UP)
    elif found.re is _DROP_COLUMN:
        yield Loss(False, f"destroys a column's data: `{shown}`", subject, _BACK_UP)
    elif not is_keyed:
        cure = "Add a WHERE clause that names the rows, and count them with SELECT first."
        yield Loss(bool(found["delete"]), f"changes every row: `{shown}`", subject, cure)
