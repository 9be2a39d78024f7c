"""Numbers and times as people write them. What could mean two things is refused, never guessed."""

import re
import unicodedata
from datetime import UTC, datetime, timedelta, tzinfo
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from errata.schemas.errors import BadMessage

DecimalMark = Literal[".", ",", ""]
"""Empty where it isn't known."""

_NUMBER = {
    ".": re.compile(
        r"[-+]?([0-9]+|[1-9][0-9]{0,2}(,[0-9]{2,3})*,[0-9]{3}|(?=\.))(\.[0-9]+)?(e[-+]?[0-9]{1,2})?"
    ),
    ",": re.compile(r"[-+]?([0-9]+|[1-9][0-9]{0,2}(\.[0-9]{3})+|(?=,))(,[0-9]+)?(e[-+]?[0-9]{1,2})?"),
}
_GROUPING = re.compile(r"(?<=[0-9])[ '’](?=[0-9]{3})")
_MAX_CHARS = 64
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DATE = re.compile(r"([0-9]{1,4})([-/.])([0-9]{1,2})\2([0-9]{1,4})(?:[T ,]+(.+))?")
_CLOCK = re.compile(r"([0-9]{1,2})(:[0-9:.,]+) ?([AP]M)? ?(.*)")
_HOW_TO_WRITE_A_TIME = "write it as 2026-01-05T14:23:45Z, or as seconds or milliseconds since 1970"


def readings(text: str) -> dict[str, float]:
    """The number that the text is, under each decimal mark that fits it."""
    text = _GROUPING.sub("", unicodedata.normalize("NFKC", text[: _MAX_CHARS + 1]).strip().lower())
    return {
        mark: float(text.replace("," if mark == "." else ".", "").replace(",", "."))
        for mark, pattern in _NUMBER.items()
        if len(text) <= _MAX_CHARS and text.strip("+-.,e") and pattern.fullmatch(text) and text[0] != "e"
    }


def read_number(text: str, mark: DecimalMark = "") -> float:
    found = readings(text)
    if not found:
        raise BadMessage(f"{repr(text) if len(text) < 16 else 'this'} is not a number")
    if mark not in found and len(set(found.values())) > 1:
        raise BadMessage(
            f"{text!r} could be {found['.']:g} or {found[',']:g}. Write it with no thousands separator"
        )
    number = found.get(mark, next(iter(found.values())))
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def read_share(text: str, mark: DecimalMark = "") -> float:
    """0.87, 0,87 or 87%."""
    number = text.strip().rstrip("%％")
    share = (
        read_number(number, mark) if number == text.strip() else round(read_number(number, mark) / 100, 12)
    )
    if not 0 <= share <= 1:
        raise BadMessage(f"{text!r} is not between 0 and 1. Write a percentage with its sign, as 87%")
    return float(share)


def read_time(value: Any, zone: tzinfo) -> datetime:
    """A time that names no zone is in `zone`."""
    try:
        time = _time(value)
    except (ValueError, OverflowError):
        raise BadMessage(f"timestamp: {_HOW_TO_WRITE_A_TIME}") from None
    if not 1900 <= time.year <= 9000:  # leaves room to count days in any time zone
        raise BadMessage(f"timestamp: the year {time.year} is out of range")
    return time if time.tzinfo else time.replace(tzinfo=zone)


def _time(value: Any) -> datetime:
    if isinstance(value, datetime):
        return value
    if type(value) in (int, float):
        return _since_1970(value)
    if not isinstance(value, str) or len(value) > _MAX_CHARS:
        raise ValueError
    if value[4:5] == "-" and value[-1].isalnum():
        try:
            return datetime.fromisoformat(value)
        except ValueError:
            pass
    return _written_time(unicodedata.normalize("NFKC", value).strip().upper())


def _since_1970(count: float) -> datetime:
    if 1e4 <= count < 1e8:
        raise BadMessage(f"timestamp: {count:.0f} looks like a spreadsheet's date; {_HOW_TO_WRITE_A_TIME}")
    per_second = next((unit for unit in (1, 1e3, 1e6) if abs(count) < 2e10 * unit), 1e9)
    return _EPOCH + timedelta(microseconds=count * (1e6 / per_second))


def _written_time(text: str) -> datetime:
    if re.fullmatch(r"[0-9]+([.,][0-9]+)?", text):
        return _since_1970(float(text.replace(",", ".")))
    found = _DATE.fullmatch(text)
    if not found:
        is_iso = text[:8].isdigit()
        if not is_iso and re.search(r"[AP]M\b", text):  # the mail parser would drop it in silence
            raise ValueError
        return datetime.fromisoformat(text) if is_iso else parsedate_to_datetime(text)
    year, month, day = _year_month_day(found[1], found[2], found[3], found[4])
    clock = _CLOCK.fullmatch(found[5] or "0:00")
    if not clock:
        raise ValueError
    hour = int(clock[1]) % 12 + 12 * (clock[3] == "PM") if clock[3] else int(clock[1])
    zone = re.sub(r"^(UTC|GMT)", "", clock[4]) or ("Z" if clock[4] else "")
    return datetime.fromisoformat(f"{year:04}-{month:02}-{day:02}T{hour:02}{clock[2]}{zone}")


def _year_month_day(one: str, joint: str, two: str, three: str) -> tuple[int, int, int]:
    if len(one) == 4:
        return int(one), int(two), int(three)
    if len(three) != 4:
        raise ValueError
    if joint == "." or int(one) > 12 or int(one) == int(two):
        return int(three), int(two), int(one)
    if int(two) > 12:
        return int(three), int(one), int(two)
    date = joint.join((one, two, three))
    raise BadMessage(f"timestamp: {date} could have its day or its month first; {_HOW_TO_WRITE_A_TIME}")
