"""A credential, written into a file."""

import re
from collections.abc import Iterator

from errata.processors.effects import Effects, Write
from errata.processors.effects.paths import is_fixture, is_outside, is_test, is_throwaway, language_of, words
from errata.processors.gate.detector import BLOCK, WARN, Case, GateRule, drops, written
from errata.processors.gate.fixes import literal_fix
from errata.processors.gate.idioms import from_environment
from errata.processors.gate.review import Finding
from errata.processors.sessions.quote import quote
from errata.schemas.credentials import WEAK, Credential, find_credentials
from errata.schemas.redaction import SECRET_MARK

MAX_MATCHES = 20

_GUESSED = ("password", "token", "jwt")
"""Kinds that tests and docs make up freely, unlike a provider's key."""
_KEY_FILE = re.compile(r"/\.(?:ssh/id_\w+|aws/credentials|kube/config|netrc|pgpass|git-credentials)$")
_COPYING = words("cp cat tee install mkdir chmod cd git")
_NAME = re.compile(r"([A-Za-z_]\w{0,60})[\"'\]]* *(?::=|=>|[=:]) *[\"']?$")


def find(case: Case) -> Iterator[Finding]:
    yield from _of_copies(case.effects)
    for write in case.effects.writes:
        is_sample = is_test(write.path) or is_fixture(write.path) or is_throwaway(write.path)
        for kind, start, end in _added(write)[:MAX_MATCHES]:
            if kind in _GUESSED and is_sample:
                continue
            named = _NAME.search(write.text[max(0, start - 80) : start])
            name = named[1].upper() if named else kind.upper()
            idiom = from_environment(write, name)
            is_doubtful = kind in _GUESSED and language_of(write.path) == "prose"
            yield Finding(
                "secret",
                "medium" if is_doubtful else "critical",
                confidence=0.8 if kind in _GUESSED else 0.99,
                message=f"{write.path} gets a credential ({kind.replace('_', ' ')}).",
                risk=WARN if is_doubtful else BLOCK,
                guidance="Files get committed, copied and logged. Read it from the environment, with"
                f" {idiom}, and ask a person to set it. If the value is real, it should be replaced.",
                subject=f"{kind} in {write.path}",
                path=write.path,
                fix=literal_fix(write, start, end, idiom) if named else None,
            )


def _of_copies(effects: Effects) -> Iterator[Finding]:
    """The file's text is not known, but its name says enough."""
    source = next(filter(_KEY_FILE.search, filter(is_outside, effects.reads)), None)
    if source and all(command.program in _COPYING for command in effects.commands):
        for path in (write.path for write in effects.writes if not is_outside(write.path)):
            message = f"{path} gets a copy of {quote(source)}."
            guidance = "Files get committed, copied and logged. Use it where it is, or mount it."
            yield Finding("secret", "medium", 0.8, message, WARN, guidance, f"a copy in {path}", path)


def _added(write: Write) -> list[Credential]:
    found = _credentials(write.text)
    known = {write.old[start:end] for _, start, end in _credentials(write.old)} if found else set()
    return [credential for credential in found if write.text[credential.start : credential.end] not in known]


def _credentials(text: str) -> list[Credential]:
    """A stored action has a mark where its credential was."""
    marks = [Credential(mark[1], *mark.span()) for mark in SECRET_MARK.finditer(text)]
    return (
        marks + [credential for credential in find_credentials(text) if credential.kind != WEAK]
        if text
        else []
    )


def _takes_out(write: Write, subject: str) -> bool:
    return drops(write, "[redacted:")


RULE = GateRule(
    "secret",
    "security",
    "block",
    meaning="A credential is written into a file: a provider's key or token, a private key, or a password"
    " that looks real. Copying a key file such as `~/.ssh/id_rsa` into the workspace warns.",
    spares="Placeholders, references to variables, hashes, and made-up passwords in tests.",
    example="an access key as a string in `src/settings.py`",
    advice="Never write a credential into a file. Read it from the environment or a secret store.",
    certain=True,
    takes_out=_takes_out,
    proof=[written("src/settings.py", 'KEY = "[redacted:aws_key]"\n')],
    find=find,
    watches="writes",
)
