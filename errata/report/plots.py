"""Small inline SVG plots for the report and the console.

They carry no script or style, so they pass a strict content security policy, and their text takes the
page's colour. Every label is escaped: it may be an agent's own words. `links` has an address for each label.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from errata.analytics.statistics import Estimate
from errata.report.document import with_interval

Series = Mapping[str, Sequence[float | None]]

# Told apart with any common colour blindness, on a light or a dark page.
COLOURS = ("#3b7dd8", "#e08a1e", "#2a9d8f", "#c2548a", "#8a8f98", "#7b61c9")
WIDTH, HEIGHT, RIGHT_EDGE = 440, 220, 428
ROW_HEIGHT, NAME_WIDTH = 26, 160
CHARACTER_WIDTH = 6.4
MOST_X_LABELS, MOST_NAME_CHARACTERS = 7, 24


def columns(
    title: str, labels: Sequence[str], series: Series, *, percent: bool = False, links: Sequence[str] = ()
) -> Markup:
    """A column for each label, its series stacked."""
    totals = [sum(v or 0 for v in stack) for stack in zip(*series.values(), strict=True)]
    frame = _Frame(len(labels), _ticks(0, max(totals, default=0), whole=not percent), percent)
    parts, width = frame.axes(labels), min(36.0, frame.slot * 0.7)
    for index, label in enumerate(labels):
        base, stack = 0.0, []
        for order, (name, values) in enumerate(series.items()):
            if value := values[index]:
                top, tip = frame.y(base + value), f"{label}, {name}: {_number(value, percent)}"
                box = (frame.x(index) - width / 2, top, width, frame.y(base) - top)
                stack.append(_rect(*box, _colour(order), tip))
                base += value
        parts += _linked(stack, links, index)
    return _svg(title, HEIGHT, [*parts, *_legend(series)])


def lines(
    title: str, labels: Sequence[str], series: Series, *, percent: bool = False, links: Sequence[str] = ()
) -> Markup:
    """A line for each series; None leaves a gap. The axis fits the values."""
    known = [value for values in series.values() for value in values if value is not None]
    low = min(known, default=0) if percent else min([0, *known])
    frame = _Frame(len(labels), _ticks(low, max(known, default=0)), percent)
    parts = frame.axes(labels)
    for order, (name, values) in enumerate(series.items()):
        previous = None
        for index, value in enumerate(values):
            point = None if value is None else (frame.x(index), frame.y(value))
            if point and previous:
                parts.append(_line(*previous, *point, _colour(order), width=2))
            if point and value is not None:
                tip = f"{labels[index]}, {name}: {_number(value, percent)}"
                dot = _dot(*point, min(3.5, max(1.5, frame.slot / 4)), _colour(order), tip)
                parts += _linked([dot], links, index)
            previous = point
    return _svg(title, HEIGHT, [*parts, *_legend(series)])


def bars(title: str, counts: Mapping[str, float], *, links: Sequence[str] = ()) -> Markup:
    """A horizontal bar for each name, in the order given."""
    most, parts = max(counts.values(), default=0) or 1, []
    for index, (name, count) in enumerate(counts.items()):
        y, length = index * ROW_HEIGHT + 15, count / most * (RIGHT_EDGE - NAME_WIDTH - 44)
        bar = [
            _text(NAME_WIDTH - 8, y + 4, _shorten(name), "end"),
            _rect(NAME_WIDTH, y - 8, max(length, 1), 16, COLOURS[0], f"{name}: {_number(count)}"),
            _text(NAME_WIDTH + length + 6, y + 4, _number(count), "start"),
        ]
        parts += _linked(bar, links, index)
    return _svg(title, len(counts) * ROW_HEIGHT + 6, parts)


def intervals(title: str, shares: Mapping[str, Estimate], *, target: float | None = None) -> Markup:
    """A dot with its 95% whisker for each share, and a dashed line at the target."""
    ends = [end for share in shares.values() for end in (share.low, share.high)]
    ends += [] if target is None else [target]
    ticks = _ticks(min(ends, default=0), max(ends, default=1))
    x, bottom = _scale(ticks, NAME_WIDTH + 6, RIGHT_EDGE - 8), len(shares) * ROW_HEIGHT + 22
    parts = []
    for tick in ticks:
        parts.append(_line(x(tick), 16, x(tick), bottom, opacity=0.15))
        parts.append(_text(x(tick), bottom + 15, _number(tick, percent=True)))
    if target is not None:
        parts.append(_line(x(target), 16, x(target), bottom, opacity=0.7, dashed=True))
        parts.append(_text(x(target), 11, "target"))
    for index, (name, share) in enumerate(shares.items()):
        y = index * ROW_HEIGHT + 32
        tip = f"{name}: {with_interval(share)}, n={share.n:,}"
        parts += [
            _text(NAME_WIDTH - 8, y + 4, _shorten(name), "end"),
            _line(x(share.low), y, x(share.high), y, COLOURS[0], width=2),
            _dot(x(share.value), y, 4.5, COLOURS[0], tip),
        ]
    return _svg(title, bottom + 22, parts)


def calibration(title: str, series: Mapping[str, Sequence[tuple[float, Estimate]]]) -> Markup:
    """Stated confidence against the share that was right; the diagonal is perfect."""
    frame = _Frame(1, _ticks(0, 1), percent=True)
    x = _scale(frame.ticks, frame.left, RIGHT_EDGE - 8)
    parts = frame.axes([])
    parts += [_text(x(tick), HEIGHT - 6, _number(tick, percent=True)) for tick in frame.ticks]
    parts.append(_line(x(0), frame.y(0), x(1), frame.y(1), opacity=0.5, dashed=True))
    for order, (name, points) in enumerate(series.items()):
        for stated, right in points:
            tip = f"{name}: said {stated:.0%}, right {right.value:.0%} of {right.n:,}"
            whisker = (x(stated), frame.y(right.low), x(stated), frame.y(right.high))
            parts.append(_line(*whisker, _colour(order), width=2, opacity=0.45))
            parts.append(_dot(x(stated), frame.y(right.value), 4, _colour(order), tip))
    return _svg(title, HEIGHT, [*parts, *_legend(series)])


@dataclass(frozen=True)
class _Frame:
    """Evenly spaced slots along the bottom and a value axis up the side."""

    slots: int
    ticks: Sequence[float]
    percent: bool
    left: float = 46

    @property
    def slot(self) -> float:
        return (RIGHT_EDGE - self.left) / max(self.slots, 1)

    def x(self, index: int) -> float:
        return self.left + (index + 0.5) * self.slot

    def y(self, value: float) -> float:
        return _scale(self.ticks, HEIGHT - 24, 30)(value)

    def axes(self, labels: Sequence[str]) -> list[Markup]:
        parts = []
        for tick in self.ticks:
            parts.append(_line(self.left, self.y(tick), RIGHT_EDGE, self.y(tick), opacity=0.15))
            parts.append(_text(self.left - 6, self.y(tick) + 4, _number(tick, self.percent), "end"))
        longest = max(map(len, labels), default=1) * CHARACTER_WIDTH + 12
        room = max(1, min(MOST_X_LABELS, int((RIGHT_EDGE - self.left) / longest)))
        for index in range(0, len(labels), max(1, math.ceil(len(labels) / room))):
            parts.append(_text(self.x(index), HEIGHT - 6, _shorten(labels[index])))
        return parts


def _ticks(low: float, high: float, *, whole: bool = False) -> list[float]:
    """A few round values that enclose the range."""
    if high <= low:
        low, high = min(low, 0), high if high > 0 else 1
    unit = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(size * unit for size in (1, 2, 5, 10) if size * unit * 5 >= (high - low) * 0.999)
    step = max(step, 1) if whole else step
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return [index * step for index in range(first, max(last, first + 1) + 1)]


def _scale(ticks: Sequence[float], start: float, end: float) -> Callable[[float], float]:
    return lambda value: start + (value - ticks[0]) / (ticks[-1] - ticks[0]) * (end - start)


def _number(value: float, percent: bool = False) -> str:
    if percent:
        return f"{round(value * 100, 1):g}%"
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= max(size, 1e4):
            return f"{round(value / size, 1):g}{suffix}"
    return f"{round(value, 2):,g}"


def _shorten(name: str) -> str:
    return name if len(name) <= MOST_NAME_CHARACTERS else name[: MOST_NAME_CHARACTERS - 1] + "…"


def _colour(order: int) -> str:
    return COLOURS[order % len(COLOURS)]


def _legend(names: Iterable[str]) -> list[Markup]:
    parts, x = [], 46.0
    for order, name in enumerate(names):
        parts.append(_rect(x, 5, 10, 10, _colour(order), name))
        parts.append(_text(x + 14, 14, _shorten(name), "start"))
        x += len(_shorten(name)) * CHARACTER_WIDTH + 28
    return parts


def _linked(parts: list[Markup], links: Sequence[str], index: int) -> list[Markup]:
    if not (parts and links and links[index]):
        return parts
    return [Markup('<a href="{}">{}</a>').format(links[index], Markup("").join(parts))]


def _svg(title: str, height: int, parts: Iterable[Markup]) -> Markup:
    return Markup(
        '<svg class="plot" viewBox="0 0 {} {}" role="group" aria-label="{}" font-size="12">{}</svg>'
    ).format(WIDTH, height, title, Markup("").join(parts))


def _text(x: float, y: float, text: str, anchor: str = "middle") -> Markup:
    return Markup(
        '<text x="{:.1f}" y="{:.1f}" text-anchor="{}" fill="currentColor" opacity=".8">{}</text>'
    ).format(x, y, anchor, text)


def _rect(x: float, y: float, width: float, height: float, colour: str, tip: str) -> Markup:
    return Markup(
        '<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" rx="1.5" fill="{}">'
        "<title>{}</title></rect>"
    ).format(x, y, width, height, colour, tip)


def _dot(x: float, y: float, radius: float, colour: str, tip: str) -> Markup:
    return Markup('<circle cx="{:.1f}" cy="{:.1f}" r="{:.1f}" fill="{}"><title>{}</title></circle>').format(
        x, y, radius, colour, tip
    )


def _line(
    x1: float,
    y1: float,
    x2: float,
    y2: float,
    colour: str = "currentColor",
    *,
    width: float = 1,
    opacity: float = 1,
    dashed: bool = False,
) -> Markup:
    return Markup(
        '<line x1="{:.1f}" y1="{:.1f}" x2="{:.1f}" y2="{:.1f}" stroke="{}" stroke-width="{}" '
        'opacity="{}" stroke-dasharray="{}"/>'
    ).format(x1, y1, x2, y2, colour, width, opacity, "4 4" if dashed else "none")
