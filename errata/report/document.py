"""A report laid out, and not yet drawn: the terminal and the page show the same sections."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from markupsafe import Markup

from errata.analytics.measures import Unit
from errata.analytics.statistics import Estimate

_QUOTED = re.compile(r"`([^`\n]+)`")
_ROUNDS_AWAY = 0.00005

Linker = Callable[..., str]
"""The address of a console's page, from its path and query. Empty where there is no console."""


def leading_to(link: str, text: str) -> "str | Line":
    return Line(text, link) if link else text


def no_link(path: str, **query: object) -> str:
    return ""


class Figure(NamedTuple):
    text: str
    name: str
    link: str = ""


@dataclass(frozen=True)
class Table:
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[int] = ()
    """The columns to set flush right."""
    marked: int | None = None
    """The column that holds a severity or a status, to be coloured."""
    folded_as: str | None = None
    """The line behind which a page hides the table until it is asked for."""
    links: Sequence[str] = ()
    """For each row, the list behind it."""
    linked: int = 0
    """The column that carries `links`."""
    cell_links: Mapping[int, Sequence[str]] = field(default_factory=dict)
    """For further columns, the list behind each cell."""
    elastic: int | None = None
    """The column that a terminal cuts to make the table fit."""

    def link_at(self, row: int, column: int) -> str:
        links = self.links if column == self.linked else self.cell_links.get(column)
        return links[row] if links else ""


@dataclass(frozen=True)
class Card:
    """One case, as a heading and a few named lines."""

    heading: str
    reference: str
    """The id by which to look it up."""
    lines: Sequence[tuple[str, str]]
    verbatim: bool = False
    """The lines are an agent's own text, in which a backtick marks no code."""
    link: str = ""
    wide: bool = False
    """A page gives it a row to itself."""


class Line(NamedTuple):
    """A sentence, and the list behind it."""

    text: str
    link: str


@dataclass(frozen=True)
class Plot:
    """Only the page draws these."""

    caption: str
    svg: Markup


@dataclass(frozen=True)
class Commands:
    """Lines to copy, each with its purpose. Only the terminal shows these, and it never wraps them."""

    lines: Sequence[tuple[str, str]]


Block = str | Line | Table | Card | Plot | Commands


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Document:
    title: str
    summary: str
    sections: Sequence[Section]
    figures: Sequence[Figure] = field(default_factory=list)
    warnings: Sequence[str] = field(default_factory=list)
    as_of: datetime | None = None
    """When its snapshot was published. Only the page says it, since a page is read later."""
    headline: Sequence[Figure] = field(default_factory=list)
    """The clauses of its first sentence."""


def tone(word: str) -> str:
    """`good`, `fair`, `bad` or `plain`, for the word in a marked column."""
    if word in ("met", "likely met", "better", "yes", "succeeded"):
        return "good"
    if word in ("missed", "worse", "high", "critical", "fails more", "failed", "ended badly"):
        return "bad"
    return "fair" if word in ("likely missed", "medium", "not evaluated") else "plain"


def prose(text: str) -> Markup:
    """Errata's own sentences as HTML, with what they quote in backticks set as code."""
    parts = enumerate(_QUOTED.split(text))
    return Markup().join(Markup("<code>{}</code>").format(part) if n % 2 else part for n, part in parts)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def amount(value: float, unit: Unit, *, signed: bool = False) -> str:
    sign = "+" if signed else ""
    if unit == "share":
        # Neither 0% nor 100% may stand for a value that is only close to it.
        gap = min(abs(value), abs(1 - value))
        if 0 < gap <= _ROUNDS_AWAY and not signed:
            return "over 99%" if value > 0.5 else "under 0.01%"
        digits = 2 if 0 < gap < 0.005 else 1
        return f"{value:{sign}.{digits}%}"
    places = 6 if unit == "usd" else 2
    text = f"{value:{sign},.0f}" if abs(value) >= 100 else f"{round(value, places):{sign}.3g}"
    return text + {"number": "", "ms": " ms", "seconds": " s", "hours": " h", "usd": " USD"}[unit]


def interval(estimate: Estimate, unit: Unit = "share", *, signed: bool = False) -> str:
    low, high = estimate.low, estimate.high
    if unit == "share":  # a bound may be rounded outwards
        low, high = 0 if 0 < low <= _ROUNDS_AWAY else low, 1 if abs(1 - high) <= _ROUNDS_AWAY else high
    return f"{amount(low, unit, signed=signed)} to {amount(high, unit, signed=signed)}"


def in_points(gap: Estimate) -> str:
    """A difference between two shares."""
    return f"{gap.value * 100:+.0f} points ({gap.low * 100:+.0f} to {gap.high * 100:+.0f})"


def dollars(cost_usd: float, *, estimate: bool) -> str:
    return "about " * estimate + (
        f"{cost_usd:,.2f} USD" if cost_usd >= 0.1 else amount(float(f"{cost_usd:.2g}"), "usd")
    )


def estimated(share: Estimate) -> str:
    """For a share shown without its interval, which must not read as certain unless it is."""
    return "over 99%" if share.low < share.value == 1 else amount(share.value, "share")


def with_interval(estimate: Estimate | None, unit: Unit = "share", *, signed: bool = False) -> str:
    if estimate is None:
        return "not enough data"
    return f"{amount(estimate.value, unit, signed=signed)} ({interval(estimate, unit, signed=signed)})"


def excerpt(text: str, most_characters: int = 200) -> str:
    line = " ".join(text[: most_characters * 4].split())
    return line if len(line) <= most_characters else line[: most_characters - 1] + "…"
