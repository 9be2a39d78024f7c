"""The line of an error that best says why: the last that names an exception, else the first that complains,
else the first with words in it. The report asks DuckDB and a page asks Python, with the same patterns."""

import re

from errata.analytics.engine import literal

_ENDS_READ = 4000
_MOST_CHARS = 200
_WRAPPING = r"^Exit code -?\d+\n|</?tool_use_error>"
_EXCEPTION = r"\b[A-Z]\w*(?:Error|Exception): .*"
_COMPLAINT = r"(?im)^[^=_\n].*\b(?:error|failed|fatal|not found|denied|no such)\b.*|^error\b.*"
_WORDS = r"[^\x00-@\[-`{-\x7f][^=\n]*"
_PREAMBLE = r"^(?:test session starts|Traceback).*"
_CUT_OFF = "(cut off before its cause)"


def cause_of(error: str) -> str:
    head = re.sub(_WRAPPING, "", error[:_ENDS_READ])
    found = (
        re.findall(_EXCEPTION, error[-_ENDS_READ:], re.ASCII)[-1:]
        or re.findall(_COMPLAINT, head, re.ASCII)
        or re.findall(_WORDS, head)
        or [head]
    )
    return re.sub(_PREAMBLE, _CUT_OFF, found[0].strip(" \r\n")[:_MOST_CHARS])


_HEAD = f"regexp_replace(left(error, {_ENDS_READ}), {literal(_WRAPPING)}, '', 'g')"
CAUSE_SQL = f"""regexp_replace(left(trim(coalesce(
    regexp_extract_all(right(error, {_ENDS_READ}), {literal(_EXCEPTION)})[-1],
    regexp_extract_all({_HEAD}, {literal(_COMPLAINT)})[1],
    regexp_extract_all({_HEAD}, {literal(_WORDS)})[1],
    {_HEAD}
), e' \\r\\n'), {_MOST_CHARS}), {literal(_PREAMBLE)}, {literal(_CUT_OFF)})"""
"""`cause_of`, for the column `error`."""
