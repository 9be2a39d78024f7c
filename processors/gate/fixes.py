"""Mending an action's input."""

from collections.abc import Callable, Sequence
from typing import Any

from errata.processors.effects import Write
from errata.processors.gate.idioms import imports_os, with_import_os
from errata.processors.gate.review import Fix

_MENDABLE = ("python", "javascript", "elixir", "ruby", "php", "java")


def literal_fix(write: Write, start: int, end: int, expression: str) -> Fix | None:
    """Put an expression in place of the span, if that is exactly the inside of a string that stands alone."""
    source, text = write.source, write.text
    if source.language not in _MENDABLE or start == 0 or text[start - 1] not in "\"'" or "\\" in expression:
        return None
    literal = text[start - 1 : end + 1]
    before, after = source.line_around(start - 1, end + 1)
    is_raw = source.language == "python" and before.endswith(("=r", " r", "(r"))
    before, literal = (before[:-1], "r" + literal) if is_raw else (before, literal)
    stands_alone = (
        before.rstrip().endswith(("=", "(", "[", ",", ":", "return")) and after.strip()[:1] in ",;)]}"
    )
    is_whole = source.bare[start - 1] == text[start - 1] == text[end : end + 1] == source.bare[end : end + 1]
    if not (stands_alone and is_whole) or "import" in before or text.count(literal) > 1:
        return None
    needs_import = source.language == "python" and write.whole
    if source.language == "python" and not write.whole and not imports_os(write.old + text):
        return None
    finish: Callable[[str], str] = with_import_os if needs_import else str
    return Fix(text, lambda current: finish(current.replace(literal, expression)))


def mended(given: Any, fixes: Sequence[Fix]) -> Any:
    """None if a piece can't be found, as when the shell would have changed it on its way to the file."""
    for piece in dict.fromkeys(fix.piece for fix in fixes):
        better = piece
        for fix in fixes:
            better = fix.mend(better) if fix.piece == piece else better
        changed = _replaced(given, piece, better)
        if changed == given:
            return None
        given = changed
    return given


def _replaced(value: Any, piece: str, better: str) -> Any:
    if isinstance(value, dict):
        return {k: v if str(k).startswith("old") else _replaced(v, piece, better) for k, v in value.items()}
    if isinstance(value, list):
        return [_replaced(item, piece, better) for item in value]
    return value.replace(piece, better) if isinstance(value, str) and value.count(piece) == 1 else value
