"""Results go to stdout and progress to stderr. Agent text can't become an escape or a formula in either."""

import csv
import json
import shutil
import sys
import time
from argparse import ArgumentParser
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from itertools import chain
from typing import Any

from errata.schemas.printable import CONTROLS, printable

Row = Mapping[str, Any]

_NARROWEST_COLUMN = 24


def say(message: str) -> None:
    """Tell the person, beside the results."""
    print(("\r\x1b[K" if sys.stderr.isatty() else "") + printable(message), file=sys.stderr)


class ProgressLine:
    """Silent for quick work; then one line that updates in a terminal, or a line now and then in a log."""

    def __init__(self) -> None:
        self._in_terminal = sys.stderr.isatty()
        self._due = time.monotonic() + (0.5 if self._in_terminal else 5)

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + (0.1 if self._in_terminal else 10)
        line = printable(f"{stage}: {done:,}" + (f" of {total:,}" if total else ""))
        print(f"\r\x1b[K{line}\r" if self._in_terminal else f"{line}\n", end="", file=sys.stderr, flush=True)


def add_format(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=_PRINTERS, default="table", help="how to print the rows")


def print_rows(rows: Iterable[Row], form: str, columns: Sequence[str] | None = None) -> None:
    """`columns` picks and orders those of a table or CSV; JSON Lines always has whole rows."""
    remaining = iter(rows)
    first = next(remaining, None)
    _PRINTERS[form](chain([] if first is None else [first], remaining), columns or list(first or []))


def to_json(value: Any, *, indent: int | None = None) -> str:
    text = json.dumps(value, ensure_ascii=False, default=_plain, indent=indent)
    return CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _plain(value: Any) -> Any:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return float(value) if hasattr(value, "__float__") else str(value)


def _cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return printable(value)
    if isinstance(value, dict | list | tuple | bool | int | float):
        return to_json(value)
    return printable(str(_plain(value)))


def _print_jsonl(rows: Iterable[Row], columns: Sequence[str]) -> None:
    for row in rows:
        line = to_json(dict(row))
        if "NaN" in line or "Infinity" in line:  # SQL's 0/0 and 1/0, which JSON can't hold
            line = to_json(json.loads(line, parse_constant=lambda name: None))
        print(line)


def _print_csv(rows: Iterable[Row], columns: Sequence[str]) -> None:
    def inert(value: Any) -> str:
        is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
        return "'" * is_formula + _cell(value)

    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerows([map(inert, columns)] if columns else [])
    writer.writerows([inert(row.get(column)) for column in columns] for row in rows)


def _print_table(rows: Iterable[Row], columns: Sequence[str]) -> None:
    def one_line(value: Any) -> str:
        if isinstance(value, float):  # six digits, but all of those before the point
            value = float(f"{value:.6g}") if abs(value) < 1e6 else round(value, 0)
        return " ".join(_cell(value).split())

    body = [[one_line(row.get(column)) for column in columns] for row in rows]
    if not body:
        say("(no rows)")
        return
    header = [one_line(column) for column in columns]
    widths = [max(map(len, cells)) for cells in zip(header, *body, strict=True)]
    if sys.stdout.isatty():
        widths = _fitted(widths, header, shutil.get_terminal_size().columns)
    for line in (header, ["─" * width for width in widths], *body):
        cells = (c.ljust(w) if len(c) <= w else c[: w - 1] + "…" for c, w in zip(line, widths, strict=True))
        print("  ".join(cells).rstrip())


def _fitted(widths: list[int], header: list[str], room: int) -> list[int]:
    """Cut the widest columns until the table fits. Ids stay whole, since people copy them."""
    for cap in range(min(max(widths), room), _NARROWEST_COLUMN - 1, -1):
        widths = [w if name.endswith("id") else min(w, cap) for w, name in zip(widths, header, strict=True)]
        if sum(widths) + 2 * (len(widths) - 1) <= room:
            break
    return widths


_PRINTERS = {"table": _print_table, "jsonl": _print_jsonl, "csv": _print_csv}
