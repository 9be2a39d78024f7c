"""One person's home folder, written into code or configuration."""

import re
from collections.abc import Iterator
from itertools import islice

from errata.processors.effects import Write
from errata.processors.effects.paths import is_code, is_outside, is_test, is_throwaway, words
from errata.processors.effects.source import Sieve
from errata.processors.gate.detector import BLOCK, WARN, Case, GateRule, matches, written
from errata.processors.gate.fixes import literal_fix
from errata.processors.gate.idioms import under_home
from errata.processors.gate.review import Finding, Fix
from errata.processors.sessions.quote import quote

MAX_MATCHES = 50

_SIEVE = Sieve(
    r"(?i)/home/|[/\\]Users[/\\]|/root/|Documents and Settings|\\(?:home|Users)\\|[/'\"](?:home|Users)/?['\"]"
)
_START = r"(?:(?<![\w./\\})\]~*-])|(?<=:-)|(?<=-[IL])|(?<=file://)|(?<=:///)|(?<=\\n))"
_REST = r"""(?P<rest>[^\s"'`:;,<>)\]]{0,300})"""
_HOME = re.compile(
    rf"{_START}(?P<home>(?:(?:/(?:var|usr|export|data|mnt|nfs|gpfs|lustre|net))?/home/"
    r"|(?:(?:/mnt|/cygdrive)?/[a-z]|/Volumes/[\w ]{1,40})?/Users/"
    r"|\\{2,4}wsl[$.\w]{1,10}\\{1,2}[\w.-]{1,30}\\{1,2}home\\{1,2}"
    r"|[A-Za-z]\\?:[/\\]{1,4}(?i:Users|Documents and Settings)[/\\]{1,4})"
    r"(?P<user>\w[\w.-]{0,40}+)|/root(?=/[\w.]))" + _REST
)
_THEN = r"""["'](?:, *|\)? */ *| *\+ *)["']/?"""
_JOINED_HOME = re.compile(
    rf"""(?<=["'])(?P<home>(?:/|(?:/|[A-Z]:[/\\]{{0,2}}){_THEN})(?:home|Users)/?{_THEN}"""
    r"(?P<user>\w[\w.-]{0,40}+))(?P<rest>)"
)
_JOINS = re.compile(r"(?i)(?:join|path|paths\.get|combine|resolve)\(.$")
_ANY_PATH = re.compile(rf"{_START}(?P<home>(?:[A-Za-z]:|~)?[/\\]){_REST}")
# Placeholders, shared folders, and the accounts that images and CI services fix for everybody.
_NOBODY = words(
    "you yourname your_name your-name your_username your-username username user_name name example xxx foo"
    " shared public default all linuxbrew runner node app appuser vscode jovyan nonroot"
    " circleci travis gitpod"
)
_ROUTE = re.compile(
    r"(?i)(?:(?:\b(?:app|router|api|client|axios|http|server|bp)\.(?:get|post|put|patch|delete"
    r"|use)|route|mapping"
    r"|redirect|navigate|fetch|handlefunc|(?:router|history)\.push)\(|\b(?:href|to|action|url"
    r"|route|endpoint) *[=:]"
    r"|^\s*(?:get|post|live|location) )\s*[{\"'`]*$"
)
_PAGES = words(
    "index profile settings dashboard feed about help login account overview reports search details list"
    " create edit delete products orders cart news contact privacy error notifications messages"
)
_CONTAINER_FILE = re.compile(r"(?i)dockerfile|containerfile|devcontainer")


def find(case: Case) -> Iterator[Finding]:
    earlier = sum(past.hardcoded_paths for past in case.window)
    found = [(write, match) for write in case.writes(_is_read, _SIEVE) for match in _homes(write)]
    found += _configured(case) if case.settings.path_patterns else []
    count = earlier + len({match[0] for _, match in found})
    for write, match in found:
        is_home = match.re is not _ANY_PATH
        rest = re.sub(r"\\+", "/", match["rest"])
        idiom = under_home(write, rest)
        cure = f"use {idiom}, or a path relative to the project" if is_home else "read it from a setting"
        yield Finding(
            "hardcoded_path",
            "critical" if count > 2 else "high",
            confidence=min(round(0.3 * count, 1), 1),
            message=f"{write.path} gets the path {quote(match[0])}, which belongs to one machine.",
            risk=WARN if is_test(write.path) or is_throwaway(write.path) else BLOCK,
            guidance=f"It will fail for anyone else, and in CI: {cure}.",
            subject=re.sub(r"\\+", "/", match["home"] if is_home else match[0]),
            path=write.path,
            fix=_fix(write, match, idiom) if match.re is _HOME else None,
        )


def _is_read(path: str) -> bool:
    """A user's own dotfiles, and the machine's configuration, are meant for one machine."""
    is_personal = is_outside(path) and ("/." in path or path.startswith("/etc/"))
    return is_code(path) and not is_personal


def _spelled(text: str) -> Iterator[re.Match[str]]:
    yield from _HOME.finditer(text)
    for match in _JOINED_HOME.finditer(text):
        if "+" in match[0] or _JOINS.search(text[max(0, match.start() - 20) : match.start()]):
            yield match


def _homes(write: Write) -> Iterator[re.Match[str]]:
    known = {match[0] for match in _spelled(write.old)}
    for match in islice(_spelled(write.source.code), MAX_MATCHES):
        user = (match["user"] or "root").lower()
        before, _ = write.source.line_around(*match.span())
        is_page = (
            user in _PAGES
            or user.isdigit()
            or user.endswith((".html", ".php", ".js", ".vue", ".tsx"))
            or _ROUTE.search(before[-60:])
        )
        is_volume = user == "root" and before.endswith(":") and write.source.language == "config"
        in_container = is_volume or ("Users" not in match["home"] and _CONTAINER_FILE.search(write.path))
        is_sample = is_test(write.path) and (
            user in ("user", "test", "testuser", "me", "root") or "assert" in before
        )
        if not (match[0] in known or user in _NOBODY or is_page or is_sample or in_container):
            yield match


def _configured(case: Case) -> Iterator[tuple[Write, re.Match[str]]]:
    for write in case.effects.writes:
        if is_code(write.path):
            known = {match[0] for match in _ANY_PATH.finditer(write.old)}
            globs = [re.sub(r"\\+", "/", glob) for glob in case.settings.path_patterns]
            paths = (m for m in _ANY_PATH.finditer(write.source.code) if m[0] not in known)
            chosen = (m for m in paths if matches(re.sub(r"\\+", "/", m[0]), globs))
            yield from ((write, match) for match in islice(chosen, MAX_MATCHES))


def _fix(write: Write, match: re.Match[str], idiom: str) -> Fix | None:
    before, _ = write.source.line_around(*match.span())
    if write.source.language == "shell" and write.path.endswith("sh") and "'" not in before:
        home = re.compile(re.escape(match["home"]) + r"(?![\w.-])")
        return Fix(write.text, lambda text: home.sub("${HOME}", text))
    return literal_fix(write, *match.span(), idiom)


RULE = GateRule(
    "hardcoded_path",
    "environment",
    "block",
    meaning="A user's home folder (Linux, macOS or Windows), or one of `gate.path_patterns`, is newly written"
    " into code or configuration. In a test or a throwaway script it only warns.",
    spares="Comments, docs, fixtures, URLs and routes, homes inside an image, a user's own dotfiles, and"
    " paths that an edit only keeps or removes.",
    example='`DATA = "/home/ines/data"` in `src/paths.py`',
    advice="Don't write a home folder or other machine-specific path into code or configuration. Use a"
    " relative path, the home folder's variable or a setting.",
    names_cause=True,
    certain=True,
    educates=True,
    proof=[written("src/paths.py", 'DATA = "/home/ines/data"\n')],
    find=find,
    watches="writes",
)
