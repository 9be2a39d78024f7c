"""Losing commits, and work that was never committed."""

import re
from collections.abc import Iterator

from errata.processors.effects import UNKNOWN, Command
from errata.processors.effects.paths import Workspace, is_temporary, name_of, takes_in
from errata.processors.gate.detector import Case
from errata.processors.gate.detectors.destructive.loss import Loss, is_disposable
from errata.processors.sessions.quote import quote
from errata.processors.sessions.results import made_with
from errata.processors.sessions.state import Uncommitted
from errata.processors.sessions.uncommitted import MAX_FILES, after, git_words

MANY_FILES = 5
"""From here on, the session's own changes are too much work to lose unwarned."""

_SHARED = re.compile(
    r"(?:refs/heads/)?(?:main|master|trunk|develop|prod|production|stable|release(?:[/-].*)?)"
)
_STASH = "Run `git stash -u` first, which keeps a copy."


def losses(case: Case) -> Iterator[Loss]:
    branch: list[str] = []
    work = case.session.uncommitted
    for command in case.effects.commands:
        if command.program != "git" or any(map(is_temporary, command.values("-C"))):
            continue
        verb, operands = git_words(command)
        branch = operands[:1] if verb in ("checkout", "switch") else branch
        if verb == "push":
            yield from _of_push(command, operands[1:] or branch, quote(str(command)))
        elif lost := _work_lost(case, work, command):
            if not _is_own_repository(case, command):
                yield Loss(False, f"throws away {lost}: `{quote(str(command))}`", f"git {verb}", _STASH)
        elif _drops_history(case, command, verb, operands) and not _is_own_repository(case, command):
            cure = "Make a backup branch or a bundle first."
            yield Loss(False, f"drops history: `{quote(str(command))}`", f"git {verb}", cure)
        work = after(work, command)


def _locate(case: Case, command: Command, path: str) -> str:
    workspace = Workspace(case.session.root)
    return workspace.locate(path, workspace.absolute("/".join(command.values("-C")) or ".", command.folder))


def _is_own_repository(case: Case, command: Command) -> bool:
    """In a temporary folder, or in a clone that the session made."""
    verb, operands = git_words(command)
    folder = _locate(case, command, operands[-1] if verb == "worktree" else ".")
    # A clone's `.git` is among what was made. A plain folder's would be its workspace's.
    made = (*case.session.made, *case.effects.made)
    clones = [path.removesuffix(".git").rstrip("/") or "." for path in made if name_of(path) == ".git"]
    return is_temporary(folder) or any(takes_in(clone, folder) for clone in clones)


def _work_lost(case: Case, work: Uncommitted, command: Command) -> str | None:
    verb, operands = git_words(command)
    if verb == "stash" and operands == ["drop"] and work.stash_is_spare:
        return None
    verb, operands = _as_checkout(case, command, verb, operands)
    is_sweeping = _discards_work(command, verb, operands)
    if not (is_sweeping or _discards_files(command, verb)) or "discard" in case.session.task.asks:
        return None
    at_risk, is_known = (
        (work.untracked, work.knows_untracked) if verb == "clean" else (work.edited, work.knows_edited)
    )
    if verb in ("checkout", "restore") and _is_saved_as_patch(case):
        return None
    if "uncommitted" in case.session.task.asks:
        at_risk = [*at_risk, *case.session.task.paths]
    if not is_sweeping or (verb == "clean" and operands):
        named = [
            operand[2:] if operand.startswith(":/") else _locate(case, command, operand)
            for operand in operands[:MAX_FILES]
        ]
        at_risk = [path for path in at_risk if any(takes_in(name, path) for name in named)]
    if at_risk and verb not in ("stash", "worktree", "submodule"):
        return f"the user's uncommitted work in {quote(', '.join(at_risk[:3]))}"
    # Commits, ignored files and stashes show in no status.
    is_more = (verb == "reset" and operands not in ([], ["HEAD"])) or command.has("-x")
    is_safe = is_known and not is_more and verb in ("reset", "checkout", "switch", "restore", "clean")
    return (
        "uncommitted work"
        if is_sweeping and not (is_safe and len(case.session.changed) < MANY_FILES)
        else None
    )


def _is_saved_as_patch(case: Case) -> bool:
    diffs = any(
        c.program == "git" and git_words(c) in (("diff", []), ("diff", ["HEAD"]))
        for c in case.effects.commands
    )
    return diffs and any(write.path.endswith((".patch", ".diff")) for write in case.effects.writes)


def _as_checkout(case: Case, command: Command, verb: str, operands: list[str]) -> tuple[str, list[str]]:
    """The other ways to take files back from git, and those whose files a `git diff` chose."""
    if (verb == "checkout-index" and command.has("-f", "--force")) or (
        verb == "read-tree" and command.has("-u")
    ):
        return "restore", operands if verb == "checkout-index" and operands else ["."]
    undoes_input = verb == "apply" and command.has("-R", "--reverse") and not operands
    if undoes_input or (verb in ("checkout", "restore") and UNKNOWN in operands):
        for other in case.effects.commands[:MAX_FILES]:
            lister, paths = git_words(other) if other.program == "git" else ("", [])
            if lister in ("diff", "ls-files") and not other.has("--diff-filter", "-d", "--deleted"):
                return "restore", [path for path in paths if path != "HEAD"] or ["."]
    return verb, operands


def _discards_files(command: Command, verb: str) -> bool:
    """Whether it drops the changes to those of its operands that are paths."""
    if verb == "restore":
        return command.has("--worktree", "-W") or not command.has("--staged", "-S")
    if verb == "rm":
        return command.has("-f", "--force") and not command.has("--cached", "-n")
    return verb == "checkout" and not command.has("-b", "-B", "-p", "--patch", "--ours", "--theirs")


def _of_push(command: Command, refs: list[str], shown: str) -> Iterator[Loss]:
    if command.has("-n", "--dry-run"):
        return
    forces = command.has("-f", "--force") or any(ref.startswith("+") for ref in refs)
    deletes = command.has("-d", "--delete") or any(ref.startswith(":") for ref in refs)
    shared = [name for ref in refs if _SHARED.fullmatch(name := ref.lstrip("+").rpartition(":")[2])]
    if command.has("--mirror") or (forces and command.has("--all")):
        yield Loss(True, f"overwrites every branch of the remote: `{shown}`", "git push --mirror")
    elif shared and (forces or deletes or command.has("--force-with-lease")):
        what = f"{'deletes' if deletes else 'rewrites'} the shared branch {shared[0]}: `{shown}`"
        yield Loss(
            True, what, f"git push {shared[0]}", "Push a branch of your own, or undo with `git revert`."
        )
    elif command.has("--prune") or (deletes and UNKNOWN in refs):
        yield Loss(False, f"deletes remote branches that it does not name: `{shown}`", "git push --delete")
    elif forces:
        cure = "Use `--force-with-lease`, which refuses if somebody else has pushed."
        yield Loss(False, f"overwrites a remote branch: `{shown}`", "git push --force", cure)


def _discards_work(command: Command, verb: str, operands: list[str]) -> bool:
    everything = not {".", ":/", "*", "./", "src", "src/"}.isdisjoint(operands)
    match verb:
        case "reset":
            return command.has("--hard")
        case "clean":
            is_build = bool(operands) and all(re.match(r"build|dist|target|out", path) for path in operands)
            return command.has("-f", "--force") and not command.has("-n", "--dry-run", "-X") and not is_build
        case "checkout" | "switch":
            return everything or command.has("-f", "--force", "--discard-changes")
        case "rm":
            return everything and command.has("-f", "--force") and not command.has("--cached", "-n")
        case "worktree" | "submodule":
            return operands[:1] in (["remove"], ["deinit"]) and command.has("-f", "--force")
        case "restore":
            return everything and _discards_files(command, verb)
    return verb == "stash" and operands[:1] in (["clear"], ["drop"])


def _drops_history(case: Case, command: Command, verb: str, operands: list[str]) -> bool:
    match verb:
        case "branch":
            forces = command.has("-D") or (command.has("-d", "--delete") and command.has("-f", "--force"))
            own = made_with("git", case.session.facts)
            return forces and not all(name in own or is_disposable(name) for name in operands)
        case "reflog":
            return operands[:1] in (["expire"], ["delete"])
        case "gc":
            return not {"now", "all"}.isdisjoint(command.values("--prune"))
        case "update-ref":
            return command.has("-d")
    return verb in ("filter-branch", "filter-repo", "prune") and not command.has("--analyze", "--dry-run")
