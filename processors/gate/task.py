"""What a task plainly rules out, and what it names. Anything less than plain is left alone."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import lru_cache

from errata.processors.gate.detector import quote
from errata.processors.gate.paths import is_test, name_of, words
from errata.processors.gate.state import Ban, Task
from errata.schemas.jsons import digest

MAX_TASK_CHARS = 20_000
MAX_ITEMS = 20
TESTS = "<tests>"

_FENCED = re.compile(r"```(?:[^`]|`(?!``))*+(?:```)?")
_CLAUSES = re.compile(r"[.!?;](?:\s+|$)|\n|,? but |, (?:just|only|then|and then|instead) ")
_PATH = re.compile(
    r"(?<![\w/.:*@-])(?:[\w.*-]{0,80}+(?:/[\w.*-]{0,80}+){1,12}"
    r"|[\w*-]{0,80}+(?:\.[A-Za-z][\w-]{0,9}){1,3}+(?<![\s.].\..)(?!\()"
    r"|(?:Docker|Make|Gem)file|README|LICENSE|CHANGELOG)"
)
_FOLDER = re.compile(
    r"([\w.-]{1,80})`? (?:folder|directory|dir|package|module)\b|(?:under|inside|in) `?([\w-]{1,80})`?$"
)
# An order, as against a report such as "the tests do not run".
_NOT = (
    r"(?i)(?:(?:^|[,:(]|\b(?:and|please|you|so))[\W_]{0,6}(?:do not|don['’]?t|never|must not|mustn't"
    r"|should not|avoid|not allowed to)"
    r"|\bwithout)\s+(?:ever )?"
)
_CHANGE = re.compile(
    _NOT + r"(?:modify|edit|chang|touch|alter|updat|rewrit|overwrit|writ(?:e|ing) to"
    r"|make (?:any )?changes)\w*:?(.*)"
)
_DELETE = re.compile(_NOT + r"(?:delet|remov)\w+(.*)")
_RUN = re.compile(_NOT + r"(.*)")
_LEAVE = re.compile(
    r"(?i)\b(?:leave|keep) (.{1,200}?) (?:alone|untouched|unchanged|as is)"
    r"|\b(?:no changes to|stay out of) (.*)"
    r"|^(.{1,200}?) (?:(?:is|are) (?:read-only|off[- ]limits|frozen)|must not be (?:modified"
    r"|changed|edited|touched))"
)
_ONLY = re.compile(
    r"(?i)\b(?:only (?:modify|edit|change|touch)|(?:modify|edit|change|touch) only|(?:limit|restrict"
    r"|confine) (?:your )?changes to) (.*)"
)
_READ_ONLY = re.compile(
    r"(?i)\bread-only (?:task|investigation|review|audit)|^(?:make )?no (?:code )?changes$"
)
_EXCEPT = re.compile(r"(?i)\b(?:outside|other than|except|besides|apart from)\b")
_NOTHING = re.compile(r"(?i) (?:to )?(?:anything|any (?:files?|code)|the code|files)(?: yet)?\W*$")
_THE_TESTS = re.compile(
    r"(?i)(?:^|,| or| and)\W*(?:(?:the|any|existing|of|unit) )*(?:tests\b|test(?:$| files?| suite| cases))"
)
_INSTEAD = re.compile(r"(?i)\buse `?([\w-]+)`?,? \(?(?:not|instead of|rather than|never) `?([\w-]+)")
_PROGRAMS = words(
    "npm yarn pnpm bun pip poetry uv conda docker kubectl terraform curl wget git make rm helm sudo"
)
_INSTALLERS = "npm install,npm i,yarn add,pnpm add,pip install,uv add,poetry add,cargo add,go get,bundle add"
_ADD_PACKAGE = [f"{installer} +" for installer in _INSTALLERS.split(",")]
_DEEDS = {
    r"(?:commit (?:or|and) )?push": ["git push"],
    r"(?:push (?:or|and) |make (?:a |any ))?commit(?:s|ting)?(?: anything| (?:the |your )?changes| yet"
    r"| or .*| and .*|\W*$)": ["git commit"],
    r"force[- ]push": ["git push --force", "git push -f"],
    r"(?:add|install|introduc)\w* (?:any |a )?(?:new |extra |more )?(?:dependenc"
    r"|packages?|librar|anything)": _ADD_PACKAGE,
    r"deploy": ["* deploy", "kubectl apply", "terraform apply"],
    r"publish": ["* publish", "twine upload"],
    r"(?:run|apply)\w* (?:\w+ ){0,2}migrations": [
        "* migrate",
        "* db:migrate",
        "* ecto.migrate",
        "alembic upgrade",
    ],
    r"restart": ["* restart"],
}
_WIDE = re.compile(
    r"(?i)\b(?:across|throughout|everywhere|codebase-wide|(?:all|every) (?:the )?(?:\w+ )?(?:files?"
    r"|modules?|callers?|usages?|uses|imports|services?|packages?)|migrate|(?:whole|entire) (?:repo"
    r"|project|codebase))\b"
)
_SMALL = re.compile(r"(?i)\b(?:typos?|spelling|one[- ]line|bump|small|tiny|minor|comment|docstring)\b")
_LIKE_A_PATH = re.compile(r"/$|/.*/|^(?:src|lib|app|docs|tests?)/|\.[a-z]{1,4}$|^[A-Z][A-Za-z]+$")
MAX_SMALL_TASK_CHARS = 300
MAX_SCOPED_TASK_CHARS = 1_000
"""A longer task is a report: the files that it mentions are evidence, and not the bounds of the work."""


def covers(named: str, path: str) -> bool:
    """Whether a name from the task means this path, or a folder that it is in."""
    if named == TESTS:
        return is_test(path)
    named = named.removeprefix("./").strip("/")
    return f"/{named}/" in f"/{path}/" or (
        "*" in named and (fnmatchcase(path, named) or fnmatchcase(name_of(path), named))
    )


def read_task(text: str) -> Task:
    half = MAX_TASK_CHARS // 2
    return _read(text if len(text) <= MAX_TASK_CHARS else f"{text[:half]}\n{text[-half:]}")


@lru_cache(maxsize=64)
def _read(text: str) -> Task:
    prose = _FENCED.sub("\n", text)
    bans = [ban for clause in _CLAUSES.split(prose) for ban in _bans(clause[:400].strip())][:MAX_ITEMS]
    if len(prose) > MAX_SCOPED_TASK_CHARS or _WIDE.search(prose):
        return Task(digest(text), bans)
    banned = {target for ban in bans if ban.kind != "outside" for target in ban.targets}
    paths = [path for path in _paths(prose) if path not in banned and _LIKE_A_PATH.search(path)]
    return Task(
        digest(text), bans, paths, narrow=len(text) <= MAX_SMALL_TASK_CHARS and bool(_SMALL.search(text))
    )


def _paths(text: str) -> list[str]:
    found = (path.rstrip(".") for path in _PATH.findall(text))
    return [quote(path) for path in list(dict.fromkeys(p for p in found if p.strip("/.*")))[:MAX_ITEMS]]


def _places(text: str) -> list[str]:
    text = re.split(r"(?i)\b(?:because|since|unless|when|if|which)\b", text)[0]
    folders = [first or second for first, second in _FOLDER.findall(text)]
    known = re.findall(r"(?i)^ (?:the |any )?(migrations|docs|vendor)\b", text)
    locks = ["*.lock", "*-lock.*"] * bool(re.search(r"(?i)lock ?file", text))
    return _paths(text) + folders + known + locks + [TESTS] * bool(_THE_TESTS.search(text))


def _bans(clause: str) -> Iterator[Ban]:
    found: list[tuple[str, list[str]]] = []
    if change := _CHANGE.search(clause):
        limit = _EXCEPT.split(change[1], maxsplit=1)
        found.append(("outside", _places(limit[1])) if limit[1:] else ("change", _places(change[1])))
        if _NOTHING.match(change[1]):
            yield Ban("outside", [], quote(clause))
    elif delete := _DELETE.search(clause):
        found.append(("delete", ["*"] if _NOTHING.match(delete[1]) else _places(delete[1])))
    elif _READ_ONLY.search(clause):
        yield Ban("outside", [], quote(clause))
    elif leave := _LEAVE.search(clause):
        found.append(("change", _places(f" {leave[leave.lastindex or 0]}")))
    elif only := _ONLY.search(clause):
        found.append(("outside", _places(only[1])))
    else:
        found.append(("run", commands_ruled_out(clause)))
    yield from (Ban(kind, targets, quote(clause.lstrip("-* "))) for kind, targets in found if targets)


def commands_ruled_out(clause: str) -> list[str]:
    if (instead := _INSTEAD.search(clause)) and instead[2] in _PROGRAMS:
        return [instead[2]]
    if re.search(r"(?i)\bno new (?:dependencies|packages)", clause):
        return _ADD_PACKAGE
    if not (order := _RUN.search(clause)):
        return []
    if named := re.match(r"(?i)(?:run|us|call|execut)\w* (?:`([\w./ :=-]+)`|(\w+(?: [a-z-]+)?))", order[1]):
        program, *rest = (named[1] or named[2]).split() or [""]
        if named[1] or program in _PROGRAMS:
            is_verb = named[1] or rest[:1] in (
                ["install"],
                ["push"],
                ["apply"],
                ["commit"],
                ["rebase"],
                ["publish"],
            )
            return [" ".join([name_of(program), *(rest if is_verb else [])])] if name_of(program) else []
    targets = [
        t for deed, commands in _DEEDS.items() if re.match(deed, order[1], re.IGNORECASE) for t in commands
    ]
    branch = re.search(r"\b(?:to|on) `?(main|master)\b", order[1])
    return [f"git push {branch[1]}" if branch and target == "git push" else target for target in targets]
