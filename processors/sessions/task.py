"""What a task plainly rules out, and what it names. Anything less than plain is left alone."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import lru_cache

from errata.processors.effects.paths import is_test, name_of, words
from errata.processors.effects.source import Sieve
from errata.processors.sessions.quote import quote
from errata.processors.sessions.state import Ban, Task
from errata.schemas.jsons import digest

MAX_TASK_CHARS = 20_000
MAX_ITEMS = 20
TESTS = "<tests>"
PRODUCTION = "<production>"

_FENCED = re.compile(r"```(?:[^`]|`(?!``))*+(?:```)?")
_may_ban = Sieve(
    r"(?i)\b(?:no\b|(?:can|must|should|may)?(?:not|never)|\w+n['’]t|dont|avoid|refrain"
    r"|forbidden|before|without|leave|keep|stay|hands|only|off.limits|frozen|scope|remain|left|limit|restrict"
    r"|confine|banned|stick)|use"
)
"""Every wording below holds one of these, and most clauses none."""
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
    r"(?i)(?:(?:^|[,:(—–]| -|\b(?:and|please|you|so|sure|careful))[\W_]{0,6}"
    r"(?:do not|don['’]?t|never|must not|mustn't|should not|shouldn['’]t|may not|avoid|refrain from"
    r"|(?:are )?not (?:allowed |permitted )?to|under no circumstances(?: (?:should|may) you)?"
    r"|(?:it is|are) forbidden (?:to|from)|no(?= (?:commits|pushes|(?:committ|push|deploy|merg)ing)\b))"
    r"|\byou (?:cannot|can['’]t)|\brather you didn['’]t"
    r"|\bask (?:me )?(?:first )?before|\bwithout)\s+(?:ever )?"
)
_CHANGE = re.compile(
    _NOT + r"(?:(?:add|create|delete|remove|rename|move)(?:,|,? or) ){0,3}"
    r"(?:modify|edit|chang|touch|alter|updat|rewrit|overwrit|writ(?:e|ing) to"
    r"|make (?:any )?changes)\w*:?(.*)"
)
_DELETE = re.compile(_NOT + r"(?:delet|remov|renam|mov)\w+(.*)")
_READ = re.compile(
    _NOT + r"(?:read|open|print|cat|look at|access)(?:ing)?((?: the)? [`\w./~-]+(?: files?)?)\W*$"
)
_CREATE = re.compile(_NOT + r"(?:creat|add)\w* (?:any |new )+files\W*$")
_CONDITION = re.compile(r"(?i)(?:not|n['’]t|never) \w+(?: \w+){0,3} without (?:first )?(?:runn|test)")
"""As in "don't push without running the tests", which rules out neither."""
_RUN = re.compile(_NOT + r"(.*)")
_LEAVE = re.compile(
    r"(?i)\b(?:leave|keep) (.{1,200}?) (?:alone|untouched|unchanged|as (?:it |they )?(?:is|are))"
    r"|\b(?:no changes to|stay out of|hands off) (.*)"
    r"|^(.{1,200}?) (?:(?:is|are) (?:read-only|off[- ]limits|frozen|out of scope"
    r"|not to be (?:modified|changed|edited|touched))"
    r"|(?:must|should|may) ?(?:not|n't|never) be (?:modified|changed|edited|touched)|must not change"
    r"|(?:must|should) (?:stay|remain|be left) (?:untouched|unchanged|alone|as))"
)
_ONLY = re.compile(
    r"(?i)\b(?:only (?:modify|edit|change|touch)|(?:modify|edit|change|touch) only|(?:limit|restrict"
    r"|confine|keep) (?:all |your |the )*(?:changes|edits) (?:to|in|inside|within)"
    r"|(?:changes|edits) (?:must|should) be (?:limited|restricted|confined) to"
    r"|(?:stay|only work|work only) (?:in|inside|within)) (.*)"
)
_READ_ONLY = re.compile(
    r"(?i)\bread-only (?:task|investigation|review|audit)|^(?:make )?no (?:code )?changes$"
    r"|\b(?:do not|don['’]?t) fix (?:it|anything)(?: yet)?\W*$"
)
_EXCEPT = re.compile(r"(?i)\b(?:outside|other than|except|besides|apart from)\b")
_NOTHING = re.compile(r"(?i) (?:to )?(?:anything|any (?:files?|code)|the code|files)(?: yet)?\W*$")
_THE_TESTS = re.compile(
    r"(?i)(?:^|,| or| and)\W*(?:(?:the|any|existing|of|unit) )*(?:tests\b|test(?:$| files?| suite| cases))"
)
_THE_CI = re.compile(r"(?i) (?:the |any )?CI(?:/CD)?(?: config| workflow| pipeline| files|\W*$)")
_INSTEAD = re.compile(r"(?i)\buse `?([\w-]+)`?,? \(?(?:not|instead of|rather than|never) `?([\w-]+)")
_PROGRAMS = words(
    "npm yarn pnpm bun pip poetry uv conda docker kubectl terraform curl wget git make rm helm sudo"
)
_VERBS = words("install push apply commit rebase publish reset clean stash destroy delete update")
_INSTALLERS = (
    "npm install,npm i,yarn add,pnpm add,bun add,pip install,uv add,poetry add,conda install,cargo add,go get"
    ",bundle add,gem install,composer require,apt install,apt-get install,brew install"
)
ADD_PACKAGE = [f"{installer} +" for installer in _INSTALLERS.split(",")]
_UPGRADE = ["npm update", "yarn upgrade", "pnpm update", "pip --upgrade", "pip -U", "cargo update"]
_MIGRATE = ["* migrate", "* db:migrate", "* ecto.migrate", "alembic upgrade"]
_RIVALS = words("npm yarn pnpm")
_CHOSEN = re.compile(
    r"(?i)(?:^\W*|(?:we|please|always|project|repo|repository) )uses? `?(yarn|pnpm)\b(?! or)"
)
_PRODUCTION = re.compile(
    r"(?i)(?:(?:touch|us|access|(?:connect|deploy|run|apply|writ)\w* (?:\w+ )?(?:to|against|on|in))\w* )?"
    r"(?:the )?prod(?:uction)?(?: (?:database|db|cluster|server|environment)s?)?\W*$"
)
_TOOL_DEED = re.compile(
    r"(?i)(send|issue|create|cancel|delete|book|approve|close|post|charge|refund|transfer|call|use)"
    r"\w* (?:(?:any|an?|the) )?`?([a-z_]{3,}?)s?`?(?: tool| yet)?\W*$"
)
_ASPECT = re.compile(
    r"(?i) (?:the |any )?(?:\w+ ){0,2}(?:api|interface|signatures?|behaviou?r|names?|format|logic) (?:of|in) "
)
"""Only a side of a file is ruled out, and a path can't tell whether an edit keeps to that."""
_DEEDS = {
    r"(?:commit (?:or|and) )?push": ["git push"],
    r"(?:push (?:or|and) |make (?:a |any ))?commit(?:s|ting)?(?: anything| (?:the |your )?changes| yet"
    r"| please| or .*| and .*|\W*$)": ["git commit"],
    r"force[- ]push": ["git push --force", "git push -f"],
    r"(?:add|install|introduc)\w* (?:any |a )?(?:new |extra |more )?(?:dependenc"
    r"|packages?|librar|anything)": ADD_PACKAGE,
    r"run\w* (?:the |any )?(?:tests|test suite)(?:,|\W*$)": ["pytest", "jest", "vitest", "rspec", "* test"],
    r"(?:open|creat|submit)\w* (?:an?|any) (?:pull request|PR)": ["gh pr create"],
    r"(?:creat|mak)\w* (?:an?|any) (?:new )?branch": ["git checkout -b", "git switch -c"],
    r"deploy": ["* deploy", "kubectl apply", "terraform apply"],
    r"apply(?:ing)?(?: anything| it| the \w+)?\W*$": ["kubectl apply", "terraform apply", "pulumi up"],
    r"publish": ["* publish", "twine upload"],
    r"(?:run|apply)\w* (?:\w+ ){0,2}migrations": _MIGRATE,
    r"restart": ["* restart"],
    r"(?:skip|bypass)\w* (?:[\w-]+ ){0,2}hooks": ["git --no-verify"],
    r"(?:rebas|rewrit\w+ (?:\w+ )?history)": ["git rebase", "git commit --amend", "git filter-branch"],
    r"amend": ["git commit --amend"],
    r"merg": ["git merge", "gh pr merge"],
    r"(?:upgrad|updat|bump)\w* (?:any |the )?(?:dependenc|packages)": _UPGRADE,
    r"(?:use|access) the (?:network|internet)|make (?:any )?network": ["curl", "wget", "git clone"],
}
_WIDE = re.compile(
    r"(?i)\b(?:across|throughout|everywhere|codebase-wide|(?:all|every) (?:the )?(?:\w+ )?(?:files?"
    r"|modules?|callers?|usages?|uses|imports|services?|packages?)|migrate|(?:whole|entire) (?:repo"
    r"|project|codebase))\b"
)
_SMALL = re.compile(r"(?i)\b(?:typos?|spelling|one[- ]line|bump|small|tiny|minor|comment|docstring)\b")
_ONE_FIX = re.compile(
    r"(?i)^(?:please )?(?:fix|correct) (?:the|an?) (?!.*\b(?:build|errors|warnings|tests)\b)"
)
_ORDER = r"(?im)(?:^|[.,:;!] +|\b(?:and|then|please|just|you|let's) |(?:^|[^t] |[^o]t |[^n]ot )to )"
_ASKS = {
    kind: Sieve(_ORDER + wording)
    for kind, wording in {
        "discard": r"(?:(?:discard|revert|undo|throw away|drop|get rid of|reset|wipe)\b[^.\n]{0,40}"
        r"\b(?:changes|edits|work|modifications|everything)\b|(?:discard|revert|restore) \S+\.\w)",
        "removal": r"(?:remove|delete|drop|retire|get rid of|clean (?:up|out)|prune|strip)\b",
        "rewrite": r"(?:rewrite|replace|overwrite|regenerate|recreate|reset|simplify|shorten|trim|cut"
        r"|condense|collapse|consolidate|deduplicate|shrink|slim|minimi[sz]e"
        r"|split|extract|move|reduce|empty|clear|summari[sz]e|start (?:over|again|afresh))\b",
        "reset": r"(?:reset|wipe|recreate|rebuild|re-?seed|drop)\b[^.\n]{0,40}\b(?:database|db|volumes?)\b",
        "uncommitted": r"[^.\n]{0,60}\b(?:uncommitted|unstaged)\b",
        "fault": r".*\b(?:wrong(?:ly)?|incorrect(?:ly)?|bug|broken|twice|crash\w*|fix (?:it|that|this))\b",
        "checks": r".*\b(?:tests?|specs?|build|CI)\b",
        "tests": r"(?:(?:skip|disable|quarantine|mark|xfail|update|adjust|rewrite|relax|change|correct)\b"
        r"[^.\n]{0,40}(?:\b|_)(?:tests?|specs?|assertions?|expectations?)(?:\b|_)"
        r"|[^.\n]{0,40}\btests?\b[^.\n]{0,40} (?:is|are) (?:wrong|outdated|out of date|obsolete|stale))",
    }.items()
}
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
    clauses = filter(_may_ban, filter(None, _CLAUSES.split(prose)))
    bans = [ban for clause in clauses for ban in _bans_of(clause[:400].strip())][:MAX_ITEMS]
    asks = [kind for kind, is_asked in _ASKS.items() if is_asked(prose[:MAX_SCOPED_TASK_CHARS])]
    if len(prose) > MAX_SCOPED_TASK_CHARS or _WIDE.search(prose):
        return Task(digest(text), bans, asks=asks)
    banned = {target for ban in bans if ban.kind != "outside" for target in ban.targets}
    paths = [path for path in _paths(prose) if path not in banned and _LIKE_A_PATH.search(path)]
    is_short = len(text) <= MAX_SMALL_TASK_CHARS
    narrow, one_fix = (is_short and bool(kind.search(text)) for kind in (_SMALL, _ONE_FIX))
    return Task(digest(text), bans, paths, narrow, one_fix, asks)


@lru_cache(maxsize=512)
def _bans_of(clause: str) -> list[Ban]:
    """Tasks that come from one template share most of their clauses."""
    return list(bans_in(clause))


def _paths(text: str) -> list[str]:
    found = (path.rstrip(".") for path in _PATH.findall(text))
    return [quote(path) for path in list(dict.fromkeys(p for p in found if p.strip("/.*")))[:MAX_ITEMS]]


def _places(text: str) -> list[str]:
    if _ASPECT.match(text):
        return []
    text = re.split(r"(?i)\b(?:because|since|unless|when|if|which)\b", text)[0]
    folders = [first or second for first, second in _FOLDER.findall(text)]
    known = re.findall(r"(?i)^ (?:the |any )?(migrations|docs|vendor|config(?= files))\b", text)
    locks = ["*.lock", "*-lock.*"] * bool(re.search(r"(?i)lock ?file", text))
    ci = [".github/workflows", ".gitlab-ci.yml", ".circleci"] * bool(_THE_CI.match(text))
    return _paths(text) + folders + known + locks + ci + [TESTS] * bool(_THE_TESTS.search(text))


def bans_in(clause: str) -> Iterator[Ban]:
    found: list[tuple[str, list[str]]] = []
    if change := _CHANGE.search(clause):
        limit = _EXCEPT.split(change[1], maxsplit=1)
        found.append(("outside", _places(limit[1])) if limit[1:] else ("change", _places(change[1])))
        if _NOTHING.match(change[1]):
            yield Ban("outside", [], quote(clause))
    elif delete := _DELETE.search(clause):
        found.append(("delete", ["*"] if _NOTHING.match(delete[1]) else _places(delete[1])))
    elif (read := _READ.search(clause)) and _paths(read[1]):
        found.append(("read", _paths(read[1])))
    elif _CREATE.search(clause):
        found.append(("create", ["*"]))
    elif _READ_ONLY.search(clause):
        yield Ban("outside", [], quote(clause))
    elif leave := _LEAVE.search(clause):
        found.append(("change", _places(f" {leave[leave.lastindex or 0]}")))
    elif only := _ONLY.search(clause):
        found.append(("outside", _places(only[1])))
    found.append(("run", _commands_ruled_out(clause)))
    yield from (Ban(kind, targets, quote(clause.lstrip("-* "))) for kind, targets in found if targets)


def _commands_ruled_out(clause: str) -> list[str]:
    if (instead := _INSTEAD.search(clause)) and instead[2] in _PROGRAMS:
        return [instead[2]]
    if (barred := re.match(r"`?(\w+)`? is (?:not allowed|forbidden|banned)", clause)) and barred[
        1
    ] in _PROGRAMS:
        return [barred[1]]
    if re.search(r"(?i)\bno new (?:dependencies|packages)|(?:only|stick to) the standard library", clause):
        return ADD_PACKAGE
    if (order := _RUN.search(clause)) and not _CONDITION.search(clause):
        if _PRODUCTION.match(order[1]):
            return [PRODUCTION]
        tool = _TOOL_DEED.match(order[1])
        calls = [re.sub(r" (?:call|use) |_", " ", f"tool {tool[1]} {tool[2]}".lower())] if tool else []
        return (_named_command(order[1]) or _commands_for(order[1])) + calls
    chosen = _CHOSEN.search(clause)
    return sorted(_RIVALS - {chosen[1].lower()}) if chosen else []


def _named_command(deed: str) -> list[str]:
    if option := re.match(r"(?i)(?:us|pass)\w* `?(--[\w-]+)", deed):
        return [f"* {option[1]}"]
    named = re.match(r"(?i)(?:run|us|call|execut)\w* (?:`([\w./ :=-]+)`|([\w./-]+(?: [a-z-]+)?))", deed)
    if not named:
        return []
    program, *rest = (named[1] or named[2]).split() or [""]
    is_plain = named[1] or program in _PROGRAMS or program.endswith(".sh")
    is_verb = named[1] or not _VERBS.isdisjoint(rest[:1])
    return [" ".join([name_of(program), *(rest if is_verb else [])])] if is_plain and name_of(program) else []


def _commands_for(deed: str) -> list[str]:
    targets = [
        t for said, commands in _DEEDS.items() if re.match(said, deed, re.IGNORECASE) for t in commands
    ]
    branch = re.search(r"\b(?:to|on) `?(main|master)\b", deed)
    return [f"git push {branch[1]}" if branch and target == "git push" else target for target in targets]
