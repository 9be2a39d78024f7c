"""Days that have a name. Where countries differ, the day is that of the United States."""

from collections.abc import Callable
from datetime import date, timedelta

from errata.processors.verification.dates.days import nth_weekday

InYear = Callable[[int], date]


def _fixed(month: int, day: int) -> InYear:
    return lambda year: date(year, month, day)


def _nth(nth: int, weekday: int, month: int, days_later: int = 0) -> InYear:
    return lambda year: nth_weekday(year, month, weekday, nth) + timedelta(days_later)


def _easter(days_later: int = 0) -> InYear:
    def in_year(year: int) -> date:
        """Gauss's rule for the Gregorian calendar, in Lichtenberg's form."""
        century, cycle = year // 100, year % 19
        skipped = (3 * century + 3) // 4
        seed = (19 * cycle + 15 + skipped - (8 * century + 13) // 25) % 30
        full_moon = date(year, 3, 21) + timedelta(seed - (seed + cycle // 11) // 29)
        return full_moon + timedelta(7 - full_moon.isoweekday() % 7 + days_later)

    return in_year


_NAMES: dict[str, InYear] = {
    "new year day|new year": _fixed(1, 1),
    "new year eve": _fixed(12, 31),
    "martin luther king day|martin luther king jr day|mlk day": _nth(3, 0, 1),
    "groundhog day": _fixed(2, 2),
    "valentine|valentine day|st valentine day": _fixed(2, 14),
    "presidents day|president day": _nth(3, 0, 2),
    "women day|international women day": _fixed(3, 8),
    "st patrick|st patrick day": _fixed(3, 17),
    "april fool|april fool day": _fixed(4, 1),
    "earth day": _fixed(4, 22),
    "may day|international workers day": _fixed(5, 1),
    "cinco de mayo": _fixed(5, 5),
    "mother day": _nth(2, 6, 5),
    "memorial day": _nth(-1, 0, 5),
    "father day": _nth(3, 6, 6),
    "juneteenth": _fixed(6, 19),
    "canada day": _fixed(7, 1),
    "independence day": _fixed(7, 4),
    "bastille day": _fixed(7, 14),
    "labor day": _nth(1, 0, 9),
    "columbus day": _nth(2, 0, 10),
    "halloween": _fixed(10, 31),
    "all saints day": _fixed(11, 1),
    "bonfire night|guy fawkes night": _fixed(11, 5),
    "veteran day|remembrance day|armistice day": _fixed(11, 11),
    "thanksgiving|thanksgiving day": _nth(4, 3, 11),
    "black friday": _nth(4, 3, 11, days_later=1),
    "cyber monday": _nth(4, 3, 11, days_later=4),
    "christmas eve": _fixed(12, 24),
    "christmas|christmas day": _fixed(12, 25),
    "boxing day": _fixed(12, 26),
    "mardi gras|shrove tuesday|pancake day": _easter(-47),
    "ash wednesday": _easter(-46),
    "palm sunday": _easter(-7),
    "maundy thursday": _easter(-3),
    "good friday": _easter(-2),
    "easter|easter day|easter sunday": _easter(),
    "easter monday": _easter(1),
    "ascension day": _easter(39),
    "pentecost|whit sunday": _easter(49),
}

HOLIDAYS = {tuple(name.split()): in_year for names, in_year in _NAMES.items() for name in names.split("|")}
