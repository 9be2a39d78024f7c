"""What one action does to its project, as far as a whole session's judgement needs it."""

import re
from dataclasses import dataclass, field
from typing import Literal

from errata.processors.effects import UNKNOWN, Command, Effects, Write
from errata.processors.effects.paths import (
    is_fixture,
    is_outside,
    is_temporary,
    is_test,
    is_throwaway,
    language_of,
    name_of,
    words,
)
from errata.processors.sessions.runners import Scope, lists_tests, scope_of
from errata.schemas.jsons import digest

MAX_CHANGES = 20
MAX_PATH_CHARS = 300

Kind = Literal["source", "config", "test", "docs", "dependency", "scratch"]

_DEPENDENCY = re.compile(
    r"(?:^|/)(?:(?:site|dist)-packages|node_modules|vendor/bundle|\.cargo/registry/src/[^/]+"
    r"|pkg/mod|lib/ruby/gems"
    r"|\.m2/repository|\.nuget/packages)/((?:@[^/]+/)?[^/.][^/]*)"
)
_ASIDE = re.compile(
    r"(?:^|/)(?:\.claude|\.codex|\.gemini|\.git|\.?venv|__pycache__|\.pytest_cache)/|\.(?:bak|orig)$"
)
_DOCS = re.compile(r"(?:^|/)(?:docs?|examples?|samples)/")
_TRIAL = re.compile(
    r"(?i)^(?:test|quick|simple|final|manual|validate|verify|check|fix|apply|patch|run)[_-]"
    r"|(?:^|[_-])(?:demo\w*|examples?|verification|summary)[_.-]"
)
_HELPS_TESTS = re.compile(r"(?!src/test/)(?:[^/]+/)+?test(?:ing)?/(?!conftest)")
"""As `numpy/testing` does, which is a part of its product."""
_COMMENT = re.compile(
    r"""(?m)^[ \t]*(?:#(?!include|define|if|else|endif|\[)|//|/?\*[ */]|:param |:returns?:).*"""
    r"""|^[ \t]*/?\*+/?$"""
    r"""|^[ \t]*r?"{3}(?:[^"]|"(?!""))*+"{3}|[ \t]+(?:#|//) [^"'\n]*$"""
    r"""|^[ \t]*(?:"{3})?[A-Z][a-z]+(?: [\w`',.-]+){3,}(?:"{3})?$"""  # a sentence, so inside a docstring
)
_SETS_UP = re.compile(r"activate|rc$|env|profile|conda")
_RUNNING = words("run exec execute eval test tests build python browser")
"""In a tool's name."""
_RUNS_NO_CODE = words(
    "cat head tail nl less more wc sort uniq diff stat grep egrep rg awk sed ls find tree pwd cd echo printf"
    " which type file du df ps env printenv whoami date true false cut tr jq xargs test [ git"
    " gh rm mv cp mkdir"
    " rmdir touch chmod tee sleep export set pip apt apt-get brew patch apply_patch"
    " kill pkill ln bat fd ag xxd od clear basename dirname realpath readlink pushd popd cmp md5sum unset"
)
_REWRITERS = words("black isort autopep8 prettier gofmt rustfmt patch apply_patch 2to3 pyupgrade ed ex vim")
_GIT_CHANGES = words("apply am cherry-pick merge pull rebase revert")
_INSTALLS = words("install add sync ci uninstall remove update upgrade")
_INSTALLERS = words("pip uv poetry conda mamba apt apt-get npm yarn pnpm cargo bundle gem composer dotnet")


@dataclass(slots=True)
class Change:
    path: str
    kind: Kind
    is_new: bool = False
    deleted: bool = False
    only_comments: bool = False
    edit: tuple[str, str] | None = None
    """Hashes of the text taken out and put in, by which the opposite edit is known."""


@dataclass(slots=True)
class Deed:
    """Made when an action is first seen, since its effects depend on the session as it was then."""

    step: int
    changes: list[Change] = field(default_factory=list)
    tests: Scope | None = None
    ends_in_tests: bool = False
    """Whether its exit status is that of the tests."""
    lists_tests: bool = False
    runs_code: bool = False
    installs: bool = False
    changes_unseen: bool = False
    """Whether it may change files that it doesn't name."""
    git: list[list[str]] = field(default_factory=list)
    """Its commands that copy, shelve, restore or commit, with `["test"]` where the tests run among them."""
    weakens: tuple[str, str] | None = None
    """A test file, and how."""


def deed_of(effects: Effects, step: int) -> Deed:
    deed = Deed(step, _changes(effects), changes_unseen=effects.unread is not None)
    for command in effects.commands:
        if scope := scope_of(command):
            deed.tests = scope
            deed.git.append(["test"])
        deed.ends_in_tests = scope is not None
        deed.lists_tests |= lists_tests(command)
        if command.program == "git":
            _note_git(
                deed,
                command,
                is_alone=all(c.program in ("git", "cd") for c in effects.commands[:MAX_CHANGES]),
            )
        installs = command.program in _INSTALLERS and not _INSTALLS.isdisjoint(command.operands[:2])
        deed.installs |= installs
        deed.runs_code |= not installs and _runs_code(command)
        deed.changes_unseen |= _rewrites(command, effects)
        if command.program in ("cp", "mv") and len(command.operands) == 2:
            deed.git.append(["copy", *(name[:MAX_PATH_CHARS] for name in command.operands)])
        elif command.program == "git" and command.operands[:1] == ("diff",) and effects.writes:
            deed.git.append(["copy", ".", ""])
        elif command.program == "patch" or (command.program == "git" and command.operands[:1] == ("apply",)):
            deed.git.append(["copy", "", "."])
        deed.changes_unseen |= installs and command.program not in ("pip", "apt", "apt-get", "conda")
    del deed.git[MAX_CHANGES:]
    return deed


def package_of(path: str) -> str | None:
    """The installed package that a file belongs to."""
    found = _DEPENDENCY.search(path)
    return found[1].removesuffix(".py") if found else None


def _runs_code(command: Command) -> bool:
    if command.program == "tool":
        return not _RUNNING.isdisjoint(command.operands)
    if command.program in ("source", "."):
        return not _SETS_UP.search("".join(command.args[:1]))
    return command.program not in _RUNS_NO_CODE and command.args not in (("--version",), ("--help",))


def _rewrites(command: Command, effects: Effects) -> bool:
    if command.program in ("sed", "perl"):
        return command.has("-i") and all(UNKNOWN in write.path for write in effects.writes)
    is_cargos = command.program == "cargo" and command.operands[:1] in (("fix",), ("fmt",))
    return is_cargos or command.program in _REWRITERS or command.has("--fix", "--write")


def _note_git(deed: Deed, command: Command, *, is_alone: bool) -> None:
    verb, *operands = command.without("-C", "-c", "-m") or ("",)
    operands = [operand[:MAX_PATH_CHARS] for operand in operands[:MAX_CHANGES]]
    if verb in _GIT_CHANGES or (verb == "checkout" and "--" in command.args[2:] and operands[0] != "HEAD"):
        deed.changes_unseen = True
    elif verb == "reset" and command.has("--hard"):
        deed.git.append(["restore", "."])
    elif verb in ("checkout", "restore") and not command.has("--staged", "-b"):
        deed.git.append(["restore", *operands])
    elif verb == "stash":
        deed.git.append(["stash", operands[0] if operands else "push"])
    elif verb in ("add", "commit", "status") or (is_alone and command.args == ("diff",)):
        deed.git.append([verb])


def _changes(effects: Effects) -> list[Change]:
    made = set(effects.made)
    only_touches = [command.program for command in effects.commands] == ["touch"]
    changes = {
        write.path: Change(
            write.path[:MAX_PATH_CHARS],
            _kind(write.path, is_new=write.whole and (write.path in made or is_outside(write.path))),
            is_new=write.path in made,
            only_comments=only_touches or (len(effects.writes) == 1 and _only_comments(write)),
            edit=(digest(write.old, 4), digest(write.text, 4))
            if len(effects.writes) == 1 and write.old
            else None,
        )
        for write in effects.writes[:MAX_CHANGES]
    }
    gone = [delete.path for delete in effects.deletes] + [source for source, _ in effects.moves]
    for path in gone[:MAX_CHANGES]:
        changes[path] = Change(path[:MAX_PATH_CHARS], _kind(path, is_new=False), deleted=True)
    return list(changes.values())


def _kind(path: str, *, is_new: bool) -> Kind:
    language = language_of(path)
    if package_of(path):
        is_added = path.endswith((".pth", "sitecustomize.py"))
        return "scratch" if is_added or language in ("data", "prose") else "dependency"
    if UNKNOWN in path or _ASIDE.search(path) or (is_temporary(path) and is_new):
        return "scratch"
    if is_new and (
        is_throwaway(path)
        or (path.count("/") <= path.startswith("scripts/") and _TRIAL.search(name_of(path)))
    ):
        return "scratch"
    helper = _HELPS_TESTS.match(path) if language == "python" else None
    if is_test(path.replace(helper[0], "") if helper and "tests/" not in path else path) or is_fixture(path):
        return "test"
    if language in ("prose", "data") or _DOCS.search(path):
        return "docs"
    is_program = language not in ("config", "markup") and "." in name_of(path)
    is_program |= path.endswith((".tmpl", ".j2", ".jinja", ".jinja2", ".erb", ".hbs"))
    return "source" if is_program else "config"


def _only_comments(write: Write) -> bool:
    def code(text: str) -> list[str]:
        return [line.rstrip() for line in _COMMENT.sub("", text).splitlines() if line.strip()]

    return bool(write.old) and code(write.old) == code(write.text)
