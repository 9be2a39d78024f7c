"""The relations that analysts use. Each is one SELECT in `sql/views` or, if stored, in `sql/tables`.

A file's opening comment describes its relation, and a comment at the end of a line describes the column
that the line names last. Any other column takes the comment that it has in what the file reads.
A stored relation gives the rows of the actions in `touched`, to replace their earlier ones.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from graphlib import TopologicalSorter
from itertools import takewhile

from errata.analytics.engine import SQL_FOLDER, Connection, identifier, literal
from errata.analytics.raw_tables import raw_tables

_SOURCE = re.compile(r"\b(?:FROM|JOIN)\s+([a-z_.]+)")
_COLUMN_COMMENT = re.compile(r'(\w+)"?,? +-- (.+)$', re.MULTILINE)


@dataclass(frozen=True)
class Relation:
    name: str
    select: str
    stored: bool

    @property
    def comment(self) -> str:
        opening = takewhile(lambda line: line.startswith("--"), self.select.splitlines())
        return " ".join(line.removeprefix("--").strip() for line in opening)

    @property
    def sources(self) -> list[str]:
        return _SOURCE.findall(self.select)


@cache
def relations() -> list[Relation]:
    """Each after those that it reads."""
    found = {
        path.stem: Relation(path.stem, path.read_text("utf-8"), stored=folder == "tables")
        for folder in ("views", "tables")
        for path in sorted((SQL_FOLDER / folder).glob("*.sql"))
    }
    needs = {name: [s for s in each.sources if s in found and s != name] for name, each in found.items()}
    return [found[name] for name in TopologicalSorter(needs).static_order()]


def create_relations(connection: Connection) -> None:
    connection.execute("CREATE TEMP TABLE touched (action_id VARCHAR)")
    comments = {table.name: {c.name: c.comment for c in table.columns} for table in raw_tables().values()}
    for relation in relations():
        kind, name = "TABLE" if relation.stored else "VIEW", relation.name
        connection.execute(f"CREATE {kind} {name} AS {relation.select}")
        connection.execute(f"COMMENT ON {kind} {name} IS {literal(relation.comment)}")
        known = _known_comments(relation, comments)
        columns = [row[0] for row in connection.execute(f"DESCRIBE {name}").fetchall()]
        comments[name] = {column: known[column] for column in columns if column in known}
        for column, comment in comments[name].items():
            connection.execute(f"COMMENT ON COLUMN {name}.{identifier(column)} IS {literal(comment)}")


def _known_comments(relation: Relation, comments: Mapping[str, dict[str, str]]) -> dict[str, str]:
    known = {
        "timestamp": "When it happened.",
        "day": "The day on which it happened, in the configured time zone.",
    }
    for source in reversed(relation.sources):
        known |= comments.get(source, {})
    return known | dict(_COLUMN_COMMENT.findall(relation.select))
