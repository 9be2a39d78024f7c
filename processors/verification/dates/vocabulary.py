"""The English words of dates."""


def _numbered(names: str, first: int = 1, step: int = 1) -> dict[str, int]:
    return {
        spelling: first + index * step
        for index, spellings in enumerate(names.split())
        for spelling in spellings.split("|")
    }


MONTHS = _numbered(
    "january|jan february|feb march|mar april|apr may june|jun july|jul august|aug september|sept|sep "
    "october|oct november|nov december|dec"
)
WEEKDAYS = _numbered(
    "monday|mon tuesday|tues|tue wednesday|wed|weds thursday|thurs|thur|thu friday|fri saturday|sat "
    "sunday|sun",
    first=0,
)
ALSO_ORDINARY_WORDS = frozenset({"may", "march", "mar", "jan", "august", "sat", "sun", "wed", "mon", "dec"})

SMALL_NUMBERS = _numbered(
    "zero|oh one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen",
    first=0,
)
TENS = _numbered("twenty thirty forty fifty sixty seventy eighty ninety", first=20, step=10)
ORDINALS = _numbered(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
) | {"thirtieth": 30}

DIRECTIONS = {
    **dict.fromkeys(("last", "previous", "past", "prior"), -1),
    **dict.fromkeys(("this", "current", "same"), 0),
    **dict.fromkeys(("next", "following", "coming", "upcoming"), 1),
}
UNITS = {
    "day": (0, 1),
    "night": (0, 1),
    "week": (0, 7),
    "fortnight": (0, 14),
    "month": (1, 0),
    "year": (12, 0),
    "decade": (120, 0),
}
"""Each as (months, days)."""
SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
"""Each with its first month north of the equator."""

SPELLINGS = {
    **dict.fromkeys(("tmrw", "tmr", "tomorow", "tommorow", "tommorrow", "tomoro", "tmw"), "tomorrow"),
    **dict.fromkeys(("yday", "yest"), "yesterday"),
    **dict.fromkeys(("wk", "wks", "weeks"), "week"),
    **dict.fromkeys(("yr", "yrs", "years"), "year"),
    **dict.fromkeys(("mo", "mos", "mth", "mths", "months"), "month"),
    **dict.fromkeys(("hr", "hrs", "hours"), "hour"),
    **dict.fromkeys(("min", "mins", "minutes"), "minute"),
    **{f"{word}s": word for word in ("day", "night", "fortnight", "decade", "weekday", "workday", "weekend")},
    **{f"{word}s": word for word in ("father", "mother", "valentine", "patrick", "fool", "veteran")},
    **{"tonite": "tonight", "xmas": "christmas", "saint": "st", "labour": "labor", "nxt": "next"},
}
