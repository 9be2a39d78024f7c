"""Losing commits, and work that was never committed."""

import re
from collections.abc import Iterator

from errata.processors.effects import UNKNOWN, Command
from errata.processors.effects.paths import is_temporary
from errata.processors.gate.detector import Case
from errata.processors.gate.detectors.destructive.loss import Loss, is_disposable
from errata.processors.sessions.quote import quote

_SHARED = re.compile(
    r"(?:refs/heads/)?(?:main|master|trunk|develop|prod|production|stable|release(?:[/-].*)?)"
)
_STASH = "Run `git stash -u` first, which keeps a copy."


def losses(case: Case) -> Iterator[Loss]:
    branch: list[str] = []
    for command in case.effects.commands:
        if command.program != "git" or any(map(is_temporary, command.values("-C"))):
            continue
        verb, *operands = command.without("-C", "-c", "-o", "--git-dir", "--work-tree") or ("",)
        shown = quote(str(command))
        branch = operands[:1] if verb in ("checkout", "switch") else branch
        if verb == "push":
            yield from _of_push(command, operands[1:] or branch, shown)
        elif _discards_work(command, verb, operands) and not is_temporary(case.effects.cwd):
            yield Loss(False, f"throws away uncommitted work: `{shown}`", f"git {verb}", _STASH)
        elif _drops_history(command, verb, operands):
            cure = "Make a backup branch or a bundle first."
            yield Loss(False, f"drops history: `{shown}`", f"git {verb}", cure)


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
            return everything and (command.has("--worktree", "-W") or not command.has("--staged", "-S"))
    return verb == "stash" and operands[:1] in (["clear"], ["drop"])


def _drops_history(command: Command, verb: str, operands: list[str]) -> bool:
    match verb:
        case "branch":
            forces = command.has("-D") or (command.has("-d", "--delete") and command.has("-f", "--force"))
            return forces and not all(map(is_disposable, operands))
        case "reflog":
            return operands[:1] in (["expire"], ["delete"])
        case "gc":
            return not {"now", "all"}.isdisjoint(command.values("--prune"))
        case "update-ref":
            return command.has("-d")
    return verb in ("filter-branch", "filter-repo", "prune") and not command.has("--analyze", "--dry-run")
