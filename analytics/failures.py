"""The line of an error that best says why: the last that names an exception, else the first that complains,
else pytest's tally, else the first with words in it.

The report asks DuckDB and a page asks Python, with the same patterns.
"""

import re

from errata.analytics.engine import literal

_ENDS_READ = 4000
_MOST_CHARS = 200
_WRAPPING = r"^Exit code -?\d+\n|</?tool_use_error>"
_EXCEPTION = r"\b[A-Z]\w*(?:Error|Exception): .*"
_COMPLAINT = r"(?im)^[^=_\n].*\b(?:error|failed|fatal|not found|denied|no such)\b.*|^error\b.*"
_TALLY = r"(?m)^=+ .*?\b(\d+ (?:failed|errors?|deselected)|no tests ran)\b"
_WORDS = r"[^\x00-@\[-`{-\x7f][^=\n]*"
_PREAMBLE = r"^(?:test session starts|Traceback).*"
_CUT_OFF = "(cut off before its cause)"


def cause_of(error: str) -> str:
    head = re.sub(_WRAPPING, "", error[:_ENDS_READ])
    found = (
        re.findall(_EXCEPTION, error[-_ENDS_READ:], re.ASCII)[-1:]
        or re.findall(_COMPLAINT, head, re.ASCII)
        or [f"pytest: {tally}" for tally in re.findall(_TALLY, error[-_ENDS_READ:], re.ASCII)]
        or re.findall(_WORDS, head)
        or [head]
    )
    return re.sub(_PREAMBLE, _CUT_OFF, found[0].strip(" \r\n")[:_MOST_CHARS])


_HEAD = f"regexp_replace(left(error, {_ENDS_READ}), {literal(_WRAPPING)}, '', 'g')"
CAUSE_SQL = f"""regexp_replace(left(trim(coalesce(
    regexp_extract_all(right(error, {_ENDS_READ}), {literal(_EXCEPTION)})[-1],
    regexp_extract_all({_HEAD}, {literal(_COMPLAINT)})[1],
    'pytest: ' || regexp_extract_all(right(error, {_ENDS_READ}), {literal(_TALLY)}, 1)[1],
    regexp_extract_all({_HEAD}, {literal(_WORDS)})[1],
    {_HEAD}
), e' \\r\\n'), {_MOST_CHARS}), {literal(_PREAMBLE)}, {literal(_CUT_OFF)})"""
"""`cause_of`, for the column `error`."""

_STATUS = r"(?i:\b(?:http|status|code|error)[ :=]{1,3}\d{3}\b)"
_NAME = r"\b[A-Za-z]{2,}\d{1,2}\b"  # python3, float64
_VARYING = (
    r"\w+://\S*\w",
    r"[\w.+-]+@[\w.-]*\w",
    r"(?:\b[A-Za-z]:)?[\w.~-]*(?:[/\\]+[\w.~@+-]*\w)+/?",
    r"[\w.-]+\.(?:py[ci]?|[cm]?[jt]sx?|go|rs|rb|java|cs|cp*|h|sh|md|txt|jsonl?|ya?ml|toml|cfg|ini|csv|sql)\b",
    r"(?:\w+-)+\w*\d[\w-]*",
    r"\w*\d\w*(?:-\w+)+",
)
_NUMBERED = r"\w*\d(?:\w|[.,:]\d)*"
_MASK = literal(f"{'|'.join(_VARYING)}|({_STATUS}|{_NAME})|{_NUMBERED}")
PATTERN_SQL = rf"""regexp_replace(
    regexp_replace(text, {_MASK}, '\1…', 'g'), {literal(f"({_STATUS}|{_NAME})…")}, '\1', 'g')"""
"""The column `text` with `…` for each address, path, id and number. A status such as 503 stays."""
