"""An agent's words, as a finding may repeat them."""

from errata.schemas.redaction import hide_credentials

MAX_QUOTE_CHARS = 120


def quote(text: str) -> str:
    """One short line. Credentials go before it is cut, since half of one would not be recognised."""
    text = " ".join(hide_credentials(text[: 40 * MAX_QUOTE_CHARS]).split())
    text = text.replace("${__unknown__}", "…").replace("${__download__}", "…").replace("__some__", "…")
    return text if len(text) <= MAX_QUOTE_CHARS else text[: MAX_QUOTE_CHARS - 1] + "…"
