"""The report, for a terminal."""

import os
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator

from errata.report.document import Card, Commands, Document, Line, Plot, Table, excerpt, tone
from errata.schemas.printable import printable

_WIDEST = 110
_NARROWEST_COLUMN = 32
_COMMAND = re.compile(r"`errata [^`]*`")
_STYLES = {"bold": "1", "faint": "2", "good": "32", "fair": "33", "bad": "31"}


def print_document(document: Document) -> None:
    print("\n".join(_lines(document)))


def print_cards(cards: Iterable[Card]) -> None:
    print("\n\n".join("\n".join(_card(card)) for card in cards))


def _lines(document: Document) -> Iterator[str]:
    yield _styled(printable(document.title), "bold")
    if headline := "; ".join(f"{figure.text} {figure.name}" for figure in document.headline):
        yield from (_styled(line, "bold") for line in _wrapped(f"{headline}."))
    yield from _wrapped(document.summary)
    figures = " · ".join(f"{figure.text} {figure.name}" for figure in document.figures)
    yield from _wrapped(figures)
    for warning in document.warnings:
        yield from (_styled(line, "fair") for line in _wrapped(warning, "! "))
    for section in document.sections:
        blocks = [block for block in section.blocks if not isinstance(block, Plot)]
        if blocks:
            yield f"\n{_styled(section.title, 'bold')}"
        for previous, block in zip([None, *blocks], blocks, strict=False):
            if previous is not None and not (isinstance(previous, str) and isinstance(block, str)):
                yield ""
            if isinstance(block, Table):
                yield from _table(block)
            elif isinstance(block, Card):
                yield from _card(block)
            elif isinstance(block, Commands):
                for purpose, command in block.lines:
                    yield f"  {_styled(f'# {purpose}', 'faint')}\n  {printable(command)}"
            else:
                yield from _wrapped(block.text if isinstance(block, Line) else block, "  ")


def _table(table: Table) -> Iterator[str]:
    rows = [[printable(cell) for cell in row] for row in (table.headers, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    if table.elastic is not None:
        spare = _width() - sum(widths) - 2 * len(widths)
        room = widths[table.elastic] = max(_NARROWEST_COLUMN, widths[table.elastic] + min(0, spare))
        for row in rows:
            row[table.elastic] = excerpt(row[table.elastic], room)
    for number, row in enumerate(rows):
        cells = []
        for index, (cell, width) in enumerate(zip(row, widths, strict=True)):
            padded = (
                cell.rjust(width) if index in table.numeric else cell.ljust(width * (index < len(row) - 1))
            )
            style = "faint" if number == 0 else tone(cell) if index == table.marked else "plain"
            cells.append(_styled(padded, style))
        yield ("  " + "  ".join(cells)).rstrip()


def _card(card: Card) -> Iterator[str]:
    yield f"  {printable(card.heading)}  {_styled(' '.join(printable(card.reference).split()), 'faint')}"
    width = max((len(name) for name, _ in card.lines), default=0)
    for name, text in card.lines:
        yield from _wrapped(text, "    " + (printable(name).ljust(width + 2) if width else ""))


def _wrapped(text: str, lead: str = "") -> list[str]:
    """A command stays on one line, to be copied."""
    glued = _COMMAND.sub(lambda command: command[0].replace(" ", "\0"), printable(text))
    lines = textwrap.wrap(
        glued,
        _width(),
        break_on_hyphens=False,
        break_long_words=False,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
    )
    return [line.replace("\0", " ") for line in lines]


def _width() -> int:
    return max(40, min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST))


def _styled(text: str, style: str) -> str:
    coloured = style in _STYLES and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if coloured else text
