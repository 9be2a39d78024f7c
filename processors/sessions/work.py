"""Adding a coding agent's completed action to what it has changed and run."""

from dataclasses import replace

from errata.processors.effects import Effects
from errata.processors.effects.paths import is_test, is_throwaway, is_within
from errata.processors.recent import push, remember
from errata.processors.sessions.deeds import Change, Deed, package_of
from errata.processors.sessions.progress import (
    MAX_FAILED_RUNS,
    MAX_FILES,
    MAX_NOTED,
    MAX_OWN_LINES,
    Changed,
    Mark,
    Noted,
    Run,
    Work,
)
from errata.processors.sessions.runners import Scope
from errata.processors.sessions.runs import TestResult, exception_in, result_of, summed_up
from errata.processors.sessions.weakening import changes_an_expectation, line_marks, weakening

_CLEAN = "nothing to commit, working tree clean"
_ONLY_A_FAILURE = ("Shell command failed", "Exit code 1", "Exit code 2")


def note_edits_of_tests(work: Work, deed: Deed, effects: Effects) -> None:
    """Only a failing test can be bent to pass, and only one that was there before."""
    for write in effects.writes[:MAX_FILES]:
        if is_test(write.path):
            known = work.files.get(write.path)
            is_own = write.path in effects.made or (known is not None and known.change.is_new)
            if not is_own and _is_failing(work) and (how := weakening(write, set(work.own_lines))):
                deed.weakens = write.path, how
            elif not is_own and _is_failing(work) and changes_an_expectation(write, set(work.own_lines)):
                deed.weakens = write.path, "changes what an assertion expects"
            old = set(line_marks(write.old))
            work.own_lines += [mark for mark in line_marks(write.text) if mark not in old]
            del work.own_lines[:-MAX_OWN_LINES]


def add_deed(work: Work, deed: Deed, at: Mark, output: str | None, *, failed: bool) -> None:
    if not failed or deed.runs_code:  # in `sed … && pytest` it is the tests that failed
        for change in deed.changes:
            _change(work, change, at)
        if deed.weakens:
            _note(work.weakened, Noted(at, *deed.weakens))
        work.changed_unseen |= deed.changes_unseen
    if deed.installs:
        work.failed_runs = [run for run in work.failed_runs if run.result.verdict == "failed"]
    if deed.runs_code:
        work.ran = max(work.ran or at, at)
        if work.ran == at and not _is_shelved(work):
            is_a_trial = failed and not deed.tests and not deed.git
            work.crash = Noted(at, name, "") if is_a_trial and (name := exception_in(output or "")) else None
    for verb, *operands in deed.git:
        if verb == "copy":
            _copy(work, *operands)
        elif verb != "test":
            _git(work, verb, operands, at, None if failed or deed.changes else output)
        elif deed.tests and not _is_shelved(work):
            _test(work, Run(at, deed.tests, _result(deed, output or "", failed=failed)))
    if output and not (deed.tests or deed.lists_tests or _is_shelved(work)):
        _read_a_summary(work, deed, at, output)


def _result(deed: Deed, output: str, *, failed: bool) -> TestResult:
    """Some logs keep only that a command failed."""
    if failed and deed.ends_in_tests and output in _ONLY_A_FAILURE:
        return TestResult("failed")
    return result_of(output, exited_badly=failed)


def _is_shelved(work: Work) -> bool:
    """An agent that stashes its work and starts afresh is testing the new work."""
    return bool(work.stash) and not any(
        f.change.kind == "source" and work.undone and f.at > work.undone for f in work.files.values()
    )


def _is_failing(work: Work) -> bool:
    return any(run and run.result.verdict == "failed" for run in (work.last_run, *work.failed_runs))


def _note(notes: list[Noted], noted: Noted) -> None:
    if len(notes) < MAX_NOTED and all(other.subject != noted.subject for other in notes):
        notes.append(noted)


def _change(work: Work, change: Change, at: Mark) -> None:
    if change.kind == "dependency":
        if not change.deleted:
            _note(work.dependencies, Noted(at, package_of(change.path) or "", change.path))
        return
    known = work.files.get(change.path)
    if change.deleted:
        own = [path for path, f in work.files.items() if f.change.is_new and is_within(path, change.path)]
        for path in own:
            del work.files[path]
        if own or change.kind not in ("source", "test", "docs") or is_throwaway(change.path):
            return
        if change.kind == "test" and any(
            run.result.verdict == "failed" and "." in change.path and Scope([change.path]).covers(run.scope)
            for run in work.failed_runs
        ):
            _note(work.weakened, Noted(at, change.path, "deletes a failing test's file"))
    elif known:
        if known.at > at or change.only_comments:
            return
        if change.edit and known.change.edit == change.edit[::-1]:
            _undo(work, [known], at)
            return
        change = replace(known.change, only_comments=False, deleted=False, edit=None)
        work.copied = [path for path in work.copied if path != change.path]
    elif change.is_new and change.kind == "source" and "/" not in change.path and _works_in_folders(work):
        change = replace(change, kind="scratch")
    remember(work.files, change.path, Changed(at, change), MAX_FILES)
    if change.kind in ("source", "config", "test") and not change.only_comments:
        work.failed_runs = [run for run in work.failed_runs if run.at > at]


def _works_in_folders(work: Work) -> bool:
    """Then a new program at the top is there to try the work out, whatever it is called."""
    return any(f.change.kind == "source" and "/" in path for path, f in work.files.items())


def _copy(work: Work, source: str, target: str) -> None:
    if work.stash and work.copied and any(_names(target, f.change.path) for f in work.stash):
        _unshelve(work)
    elif source:
        work.copied = [path for path in work.files if path in work.copied or _names(source, path)]


def _unshelve(work: Work) -> None:
    for changed in work.stash or []:
        remember(work.files, changed.change.path, changed, MAX_FILES)
    work.stash = None


def _git(work: Work, verb: str, operands: list[str], at: Mark, output: str | None) -> None:
    tracked = [f for f in work.files.values() if not (f.committed or f.change.is_new) and f.at <= at]
    if verb in ("add", "commit"):
        for changed in work.files.values():
            changed.committed = True
    elif verb == "restore":
        named = [f for f in tracked if any(_names(name, f.change.path) for name in operands)]
        if named and not work.stash and all(f.change.path in work.copied for f in named):
            work.stash = named
        _undo(work, named, at)
    elif (verb == "status" and _CLEAN in (output or "")) or (verb == "diff" and output == ""):
        _undo(work, [f for f in tracked if not f.change.path.startswith("/")], at)
    elif operands in (["push"], ["save"]) and not work.stash:
        work.stash = tracked
        _undo(work, tracked, at)
    elif operands in (["pop"], ["apply"]):
        _unshelve(work)
    elif operands in (["drop"], ["clear"]):
        work.stash = None


def _names(operand: str, path: str) -> bool:
    return operand == "." or is_within(path, operand) or operand.endswith(f"/{path}")


def _undo(work: Work, files: list[Changed], at: Mark) -> None:
    for changed in files:
        del work.files[changed.change.path]
        work.weakened = [noted for noted in work.weakened if noted.subject != changed.change.path]
        work.undone = at


def _read_a_summary(work: Work, deed: Deed, at: Mark, output: str) -> None:
    """Tests also run by other names, and a run in the background is read later."""
    awaited = work.unseen_run
    if (deed.runs_code or awaited) and (result := summed_up(output)):
        _test(work, Run(at, awaited.scope if awaited else Scope([], "by another name"), result))


def _test(work: Work, run: Run) -> None:
    last, verdict = work.last_run, run.result.verdict
    if verdict == "empty" or (last and (last.at > run.at or _is_own(work, run.scope))):
        return
    if verdict == "unseen":
        work.unseen_run = run
        return
    # A mistyped name says nothing of code whose tests have run.
    if verdict == "missing" and last and not changed_since(work, last.at):
        return
    run.after_a_pass, work.last_run, work.unseen_run = work.has_passed, run, None
    work.failed_runs = [r for r in work.failed_runs if not run.scope.covers(r.scope)]
    if run.failed:
        push(work.failed_runs, run, MAX_FAILED_RUNS)
    else:
        work.has_passed = True
        work.failed_runs = [r for r in work.failed_runs if r.result.verdict == "failed" or r.after_a_pass]


def _is_own(work: Work, scope: Scope) -> bool:
    """Whether it runs only the session's own trial scripts, which can't speak for the project's tests."""
    files = [work.files.get(target.partition("::")[0]) for target in scope.targets]
    return bool(files) and all(changed and changed.change.kind == "scratch" for changed in files)


def changed_since(work: Work, mark: Mark) -> bool:
    return any(f.at > mark and f.change.kind in ("source", "config", "test") for f in work.files.values())
