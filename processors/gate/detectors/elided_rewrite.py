"""Writing a file anew, and leaving most of it out."""

import re
from collections.abc import Iterator

from errata.processors.effects import DOWNLOAD, UNKNOWN, Write
from errata.processors.effects.paths import is_code, is_local_settings, is_shipped, is_temporary
from errata.processors.effects.source import Sieve
from errata.processors.gate.detector import WARN, Case, GateRule, written
from errata.processors.gate.review import Finding
from errata.processors.sessions.quote import quote
from errata.processors.sessions.sightings import holds_much, marks_of

MIN_LINES_LOST = 8

_SIEVE = Sieve(
    r"(?i)\.\.\.|…|unchanged|omitted|brevity|the same|as before|as (?:they|it) "
    r"|(?:rest|remainder) of|existing|remaining|previous|same as|kept"
)
_ASIDE = re.compile(
    r"(?m)^[ \t]*+(?:#|//|\{?/\*|<!--|--|;|[^\n#/]++(?:#|//)(?= ?\.\.\.)"
    r'|"""(?=\.\.\.)|(?=\.\.\. ?\(?\w|[(\[]))(.{3,100})$'
)
_REST = r"(?:rest|remainder|remaining|existing|other|previous|earlier|older|original|everything else)\b"
_PART = (
    r"(?:code|file|class|methods?|functions?|contents?|implementation|imports|routes|tests|entries|config\w*"
    r"|components?|module|styles|sections?|handlers|fields|logic|settings|services|document)"
)
_PLACEHOLDER = re.compile(
    rf"(?i)^\W*(?:(?:keep|all|the) ){{0,2}}{_REST}(?: [\w'/,-]+){{0,5}}?\W+"
    r"(?:unchanged|omitted|truncated|the same|as before|as (?:they were|it was|is)"
    r"|(?:goes?|remains?) here)\W*(?:for brevity\W*)?$"
    rf"|^\W*(?:\.\.\.|…)\W*(?:(?:keep|all|the) )?(?:{_REST}(?: \w+){{0,3}}? {_PART}\b"
    r"|unchanged|same as before)"
    rf"|^\W*(?:keep )?{_REST}(?: \w+){{0,3}}? {_PART}(?: here)? ?(?:\.\.\.|…)\W*$"
    rf"|^\W*keep (?:all |the ){{0,2}}existing {_PART}\W*$"
    rf"|^\W*(?:the )?rest of (?:the |your )?{_PART}(?: here)?\W*$|(?:omitted|truncated) for brevity"
)


_HINT = re.compile(
    rf"(?i)\b(?:{_REST}.{{0,40}}\b(?:{_PART}|kept|same|here)|unchanged|omitted|not shown"
    r"|same as (?:above|before))\b|^\W*\.\.\."
)
"""Too loose to tell by itself, but enough where much of the file is seen to go."""


def find(case: Case) -> Iterator[Finding]:
    for write in case.effects.writes:
        if loss := _by_placeholder(case, write) or _by_size(case, write):
            yield Finding(
                "elided_rewrite",
                "high",
                confidence=0.75,
                message=f"This {loss}.",
                risk=WARN,
                guidance="What is left out is lost. Edit the lines that change, or write all of the text.",
                subject=quote(write.path),
                path=write.path,
            )


def _by_placeholder(case: Case, write: Write) -> str | None:
    """In a new document or example, such a note is most often meant."""
    replaces = write.whole or write.old.count("\n") >= write.text.count("\n") + MIN_LINES_LOST // 2
    if not replaces or is_temporary(write.path) or not _SIEVE(write.text):
        return None
    presence = case.session.presence(write.path)
    is_known = presence in ("there", "file") and (is_code(write.path) or not case.session.owns(write.path))
    if not is_known and (presence == "missing" or not is_shipped(write.path)):
        return None
    outline = case.session.outlines.get(write.path) if write.whole else None
    shrinks = outline is not None and outline.lines >= write.text.count("\n") * 5 // 4 + MIN_LINES_LOST // 2
    for aside in _ASIDE.finditer(write.text):
        is_note = _PLACEHOLDER.search(aside[1]) or (shrinks and _HINT.search(aside[1]))
        is_quoted = write.text.count("```", 0, aside.start()) % 2 if is_note else True
        if not is_quoted and aside[0].strip() not in write.old and _is_comment(write, aside):
            return f'replaces part of {quote(write.path)} with the note "{quote(aside[0].strip())}"'
    return None


def _is_comment(write: Write, aside: re.Match[str]) -> bool:
    """And not a line of a string, which keeps its text in `code` and loses it in `bare`."""
    start, end = aside.span(1)
    return not is_code(write.path) or write.source.code[start:end] == write.source.bare[start:end]


def _by_size(case: Case, write: Write) -> str | None:
    session = case.session
    outline = session.outlines.get(write.path) if write.whole else None
    if outline is None or UNKNOWN in write.text or DOWNLOAD in write.text or is_local_settings(write.path):
        return None
    lines = write.text.count("\n") + 1
    if outline.lines < max(2 * lines, lines + MIN_LINES_LOST) or {"rewrite", "removal"} & {
        *session.task.asks
    }:
        return None
    is_scratch = session.owns(write.path) or is_temporary(write.path) or write.path.endswith(".log")
    others = (other for other in case.effects.writes if other.path != write.path)
    is_kept = write.path in case.effects.copied or any(
        holds_much(marks_of(o.path, o.text), outline) for o in others
    )
    return (
        None
        if is_scratch or is_kept
        else f"replaces the {outline.lines} lines of {quote(write.path)} with {lines}"
    )


RULE = GateRule(
    "elided_rewrite",
    "context",
    "warn",
    meaning='A file is written with a note such as "rest unchanged" in place of its text, or one that the'
    " session read is written anew at under half its length.",
    spares="Documents and strings that shorten an example, text that moved to another file, the session's"
    " own files, and a task that asks to cut or rewrite.",
    example="`# ... existing code ...` in a whole new `src/cart.py`",
    advice="To change part of a file, edit it. A file that is written anew needs all of its text.",
    proof=[written("src/cart.py", "# ... existing code ...\ndef total(): ...\n")],
    find=find,
    watches="writes",
)
