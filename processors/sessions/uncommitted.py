"""Telling the user's uncommitted work from the session's own, by what `git status` and `git diff` show."""

import re
from collections.abc import Iterator
from dataclasses import replace

from errata.processors.effects import Command, Effects
from errata.processors.effects.paths import Workspace, name_of, takes_in, words
from errata.processors.sessions.state import MAX_PATH_CHARS, Session, Uncommitted

MAX_FILES = 50

_SHORT = re.compile(r'(?m)^([ MADRCU][MADRCU ]|\?\?|M) (?:.* -> )?"?([^\s"][^"\n]*?)"?\r?$')
_LONG = re.compile(r"(?m)^\s+(?:modified|new file|renamed|both \w+): +(?:.* -> )?(.+?)\r?$")
_UNTRACKED = re.compile(r"Untracked files:\r?\n((?:[ \t]+\S.*\n?)+)")
_DIFFERS = re.compile(r"(?m)^diff --git a/.+ b/(.+)$|^ (\S+) +\| +\d+ [+-]|^(?:M|\d+\t\d+)\t(.+)$")
_LOCK_FILE = re.compile(r"[.-]lock\b|^go\.(?:sum|mod)$|^package\.json$")
_WITH_UNTRACKED = ("-u", "-a", "--include-untracked", "--all")
_STIRRING = words(
    "black isort autopep8 yapf autoflake prettier gofmt goimports rustfmt clang-format pre-commit patch 2to3"
    " pyupgrade python node ruby perl sh bash"
)
_STIRRING_WORDS = words(
    "fmt format fix --fix --write generate codegen apply am cherry-pick merge rebase revert pull pop -u"
    " checkout restore reset lint:fix"
)


def git_words(command: Command) -> tuple[str, list[str]]:
    """The verb and its operands."""
    verb, *operands = command.without("-C", "-c", "-o", "-m", "--git-dir", "--work-tree", "--source") or ("",)
    return verb, operands


def after(state: Uncommitted, command: Command) -> Uncommitted:
    """What is left once a git command has stashed, committed or brought back the work."""
    verb, operands = git_words(command)
    if verb == "stash" and operands[:1] in (["pop"], ["apply"]):
        state = replace(state, edited=state.edited + state.stashed, stashed=[], knows_edited=False)
        return replace(state, stash_is_spare=operands == ["apply"])
    if verb == "add" and (operands == ["."] or (not operands and command.has("-A", "--all", "-u"))):
        return replace(state, all_added=True)
    if verb == "stash" and operands[:1] not in (["list"], ["show"]):
        state = replace(state, stash_is_spare=False)
    saves_all = verb == "stash" and (operands in ([], ["push"]) or operands[0] == "save")
    if saves_all and not command.has("-p", "--patch", "--staged", "-k", "--keep-index"):
        is_own = state.knows_edited and not state.edited and not command.has(*_WITH_UNTRACKED)
        state = replace(state, edited=[], stashed=state.edited, knows_edited=True, own=[])
        state.stash_is_spare = is_own
        if command.has(*_WITH_UNTRACKED):
            return replace(state, untracked=[], knows_untracked=True)
    elif verb == "commit":  # which files it takes is not followed
        takes_all = state.all_added or command.has("-a", "--all")
        return replace(state, edited=[], knows_edited=takes_all, all_added=False)
    return state


def note_effects(session: Session, effects: Effects, *, may_change: bool) -> None:
    state = session.uncommitted
    for command in effects.commands if may_change else ():
        state = after(state, command) if command.program == "git" else state
        state.ran = True
        state.stirred |= command.program in _STIRRING or not _STIRRING_WORDS.isdisjoint(command.args[:4])
    if changed := [path[:MAX_PATH_CHARS] for path in effects.found] + [
        w.path[:MAX_PATH_CHARS] for w in effects.writes
    ]:
        own = list(dict.fromkeys([*state.own, *changed]))
        state.own, state.stirred = own[-MAX_FILES:], state.stirred or len(own) > MAX_FILES
    session.uncommitted = state


def note_result(session: Session, effects: Effects, text: str) -> None:
    looks = [(c, *git_words(c)) for c in effects.commands if c.program == "git" and not c.has("-C")]
    for command, verb, operands in looks:
        if verb == "status":
            is_whole = not operands and all(c.program in ("git", "cd", "echo") for c in effects.commands)
            _survey(session, command, list(_in_status(text)), is_whole=is_whole and "fatal:" not in text)
            return
        if (
            verb == "diff"
            and len(looks) == 1
            and all("." in name_of(o).strip(".") or o == "HEAD" for o in operands)
        ):
            names = text.split() if command.has("--name-only") else map("".join, _DIFFERS.findall(text))
            _survey(session, command, [(name, True) for name in names], is_whole=False)


def _in_status(text: str) -> Iterator[tuple[str, bool]]:
    """Each path, and whether git tracks it."""
    yield from (
        (path, state != "??") for state, path in _SHORT.findall(text) if state.strip() not in ("", "D")
    )
    yield from ((path, True) for path in _LONG.findall(text))
    for block in _UNTRACKED.findall(text):
        yield from ((line.strip(), False) for line in block.split("\n") if line.strip()[:1] not in ("", "("))


def _survey(session: Session, command: Command, shown: list[tuple[str, bool]], *, is_whole: bool) -> None:
    state, workspace = session.uncommitted, Workspace(session.root)
    from_root = command.has("--porcelain") or "diff" in command.args
    folder = session.root if from_root else command.folder
    files = {workspace.locate(name[:MAX_PATH_CHARS], folder): tracked for name, tracked in shown[:MAX_FILES]}
    users, doubtful = {*state.edited, *state.untracked}, set()
    for path, tracked in files.items():
        if (
            path in users
            or session.owns(path)
            or any(takes_in(o, path) or takes_in(path, o) for o in state.own)
        ):
            continue
        is_by_product = state.surveyed or not tracked or _LOCK_FILE.search(name_of(path))
        if not state.stirred and not (state.ran and is_by_product):
            users.add(path)
        else:
            state.own = [*state.own, path][-MAX_FILES:]
            doubtful |= set() if state.surveyed else {tracked}
    kept = {} if is_whole else dict.fromkeys(state.edited, True) | dict.fromkeys(state.untracked, False)
    listed = list((kept | files).items())[:MAX_FILES]
    state.edited, state.untracked = (
        [p for p, t in listed if p in users and t is side] for side in (True, False)
    )
    if is_whole and len(shown) <= MAX_FILES:
        if not state.surveyed:  # a file that the session changed may have held the user's work too
            state.knows_edited = True not in doubtful and not any(files.get(path) for path in state.own)
            state.knows_untracked = False not in doubtful and not command.has("-uno", "--untracked-files")
        state.knows_edited |= not any(files.values())
        state.surveyed, state.ran, state.stirred = True, False, False
