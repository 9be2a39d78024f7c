"""What a correction changes, field by field."""

from collections.abc import Iterator
from os.path import commonprefix
from typing import Any, NamedTuple

from errata.report.document import excerpt
from errata.schemas.jsons import dump_json

_ABSENT = object()
_LEAD_CHARS = 20


class FieldChange(NamedTuple):
    """A side is None where the field is absent. The name is empty when the whole output changes."""

    name: str
    before: str | None
    after: str | None

    def __str__(self) -> str:
        if self.after is None:
            return f"removed {self.name}"
        if self.before is None:
            return f"added {self.name}: {self.after}"
        return f"{self.name}{': ' * bool(self.name)}{self.before} → {self.after}"


def field_changes(before: Any, after: Any, most_characters: int = 80) -> list[FieldChange]:
    """A changed confidence comes last, since it seldom is the point."""
    found = [
        FieldChange(".".join(path), *_sides(old, new, most_characters))
        for path, old, new in _differences((), before, after)
    ]
    return sorted(found, key=lambda change: change.name == "confidence")


def _differences(path: tuple[str, ...], old: Any, new: Any) -> Iterator[tuple[tuple[str, ...], Any, Any]]:
    if isinstance(new, dict) and (isinstance(old, dict) or (old is None and not path)):
        old = old or {}
        for name in old | new:
            yield from _differences((*path, name), old.get(name, _ABSENT), new.get(name, _ABSENT))
    elif old != new:
        yield path, old, new


def _sides(old: Any, new: Any, most_characters: int) -> list[str | None]:
    """Two long values are shown from just before the place where they part."""
    texts = [None if v is _ABSENT else v if isinstance(v, str) and v else dump_json(v) for v in (old, new)]
    if texts[0] == texts[1]:  # such as "1" and 1
        texts = [dump_json(old), dump_json(new)]
    shared = len(commonprefix([text or "" for text in texts]))  # noqa: RUF071
    start = shared - _LEAD_CHARS if shared > most_characters - _LEAD_CHARS else 0
    return [text and excerpt("…" * bool(start) + text[start:], most_characters) for text in texts]
