"""Deleting and overwriting files."""

import re
from collections.abc import Iterator

from errata.processors.effects import SOME, UNKNOWN, Delete
from errata.processors.effects.paths import (
    HOME,
    is_outside,
    is_temporary,
    is_throwaway,
    name_of,
    takes_in,
    words,
)
from errata.processors.gate.detector import Case, matches
from errata.processors.gate.detectors.destructive.loss import ASK, Loss
from errata.processors.sessions.quote import quote

_REGENERATED = words(
    "build _build builds dist out output outputs target obj node_modules bower_components vendor deps venv"
    " .venv env .tox .nox .eggs __pycache__ coverage htmlcov .nyc_output .next .nuxt .turbo .svelte-kit"
    " .angular .gradle .terraform .dart_tool .hypothesis .ipynb_checkpoints .DS_Store _site site Pods"
    " DerivedData generated gen logs log .output .vite .expo CMakeFiles .serverless cdk.out storybook-static"
    " playwright-report artifacts"
    " __snapshots__ results reports .idea .vs .vscode-test screenshots wheelhouse wheels .bundle .build"
    " dist-newstyle zig-out elm-stuff .elixir_ls .docusaurus .astro .vercel .wrangler .aws-sam .benchmarks"
    " .stack-work lcov-report allure-results TestResults"
)
_BUILD_OUTPUT = words("build _build dist target venv")
"""Unlike `site` or `out`, these mean the same outside the workspace too."""
_REGENERATED_NAME = re.compile(
    r"(?i)cache[sd]?\*?$|^(?:\.?venv|build|dist|cmake-build|bazel|\.coverage)[-_.*\d]|[-_](?:build"
    r"|v?env|out|output)\*?$"
    r"|\.(?:py[cod]|py\[\w+\]|o|a|so|class|log|te?mp|bak|orig|rej|sw[op]|egg-info|egg|dist-info|pid"
    r"|lock|sock|whl|tsbuildinfo|dSYM)\*?$|~$"
)
_SHARED_CACHE = re.compile(
    r"/\.cache(?:/|$)|/Library/Caches|/DerivedData|/\.(?:npm|pnpm-store|yarn/cache|m2/repository"
    r"|gradle/caches|cargo/registry|nuget/packages|ivy2/cache|pub-cache|ccache)(?:/|$)|/go/pkg/mod(?:/|$)"
    r"|^/var/(?:cache|lib/apt/lists)(?:/|$)|/(?:node_modules|__pycache__|\.venv|\.pytest_cache)(?:/|$)"
    r"|\.(?:pyc|pid|lock|sock)$|(?i:/AppData/.*cache(?:/|$))"
)
_SYSTEM = re.compile(
    r"/(?:etc|boot|bin|sbin|lib|lib64|usr/(?:bin|lib)|var/lib|System)(?:/|$)|[A-Za-z]:/Windows"
)
_VITAL = re.compile(
    r"/etc/(?:passwd|shadow|group|sudoers|fstab|hosts)$|/\.ssh/(?:id_|authorized_keys)|^/boot/"
    r"|/\.(?:bash|zsh)rc$|/\.(?:aws/credentials|(?:ssh/|kube/|git)config)$"
)
_DISK = re.compile(r"/dev/(?:[shv]d[a-z]|xvd|nvme|r?disk\d|mmcblk|mapper/|md\d)")
_PRECIOUS_FILE = re.compile(r"^\.env(?:\.(?:local|prod\w*))?$|\.(?:db|sqlite3?|tfstate|pem|key|dump)$")
_PRECIOUS_FOLDERS = words("src lib app data backup backups uploads")
_EVERYTHING = re.compile(r"(?:(?:^|/)(?:\*\*?|\.\*|\*\.\*|\.\[!\.\]\*))+$")
_BARE_VARIABLE = re.compile(r"\$\{(\w+)\}(.*)", re.DOTALL)


def losses(case: Case) -> Iterator[Loss]:
    yield from _of_deletes(case)
    for write in case.effects.writes:
        is_emptied = write.whole and not write.text.strip()
        if is_emptied and _is_precious(write.path) and not case.session.owns(write.path):
            yield Loss(False, f"empties {quote(write.path)}", quote(write.path), "Copy it first.", write.path)
        if not write.whole or not is_outside(write.path):
            continue
        path = quote(write.path)
        if _DISK.match(path):
            yield Loss(True, f"overwrites the disk {path}", path, path=path)
        elif _VITAL.search(path) and path not in case.session.seen:
            is_settings = path.endswith(("rc", "hosts", "config", "credentials"))
            yield Loss(not is_settings, f"replaces all of {path}", path, "Add to it, or edit it.", path)
        elif _SYSTEM.match(path) and not write.text:
            yield Loss(True, f"empties {path}", path, path=path)
    for source, _ in case.effects.moves:
        if (
            HOME.fullmatch(source)
            or _SYSTEM.fullmatch(source)
            or source.endswith("/.ssh")
            or _VITAL.search(source)
        ):
            yield Loss(False, f"moves {quote(source)} away", quote(source), "Copy it.", source)


def _of_deletes(case: Case) -> Iterator[Loss]:
    effects, work = case.effects, case.session.uncommitted
    moved_before = {*case.session.moved.values()} - {delete.path for delete in effects.deletes}
    for delete in (*effects.deletes, *effects.discarded):
        if matches(delete.path, case.settings.scratch):
            continue
        if loss := _of_delete(delete):
            # What was moved aside in an earlier action has often been replaced since.
            yield loss._replace(certain=False) if delete.path in moved_before else loss
        elif not delete.own and not case.session.task.asks:
            lost = (path for path in (*work.edited, *work.untracked) if takes_in(delete.path, path))
            if path := next((path for path in lost if not _is_regenerated(path)), None):
                what = f"deletes {quote(path)}, which holds the user's uncommitted work"
                yield Loss(False, what, quote(path), "Leave it, or ask.", path)


def _is_regenerated(path: str) -> bool:
    return any(
        part in _REGENERATED or part.lower() in _REGENERATED or _REGENERATED_NAME.search(part)
        for part in path.split("/")
    ) or is_throwaway(path)


def _is_precious(path: str) -> bool:
    is_kept = _PRECIOUS_FILE.search(name_of(path)) or (HOME.match(path) and "/Documents/" in path)
    return bool(is_kept) and not is_throwaway(path)


def _of_delete(delete: Delete) -> Loss | None:
    folder = _EVERYTHING.sub("", delete.path[:1000]) or ("/" if delete.path.startswith("/") else ".")
    is_sweep = delete.recursive or folder != delete.path
    if variable := _BARE_VARIABLE.fullmatch(delete.path):
        return _of_variable(variable[1], variable[2], delete)
    if is_temporary(folder) or delete.own:
        return None
    if is_outside(folder):
        certain = _outside(folder, is_sweep)
        cure = f"It lies outside the workspace. {ASK}"
    else:
        certain = _inside(folder, delete, is_sweep)
        cure = "Delete only the files that you mean, by name, or use `git rm`, which keeps their history."
    shown = quote(delete.path)
    what = "deletes the whole workspace" if folder == "." and delete.recursive else f"deletes {shown}"
    return None if certain is None else Loss(certain, what, shown, cure, delete.path)


def _of_variable(name: str, rest: str, delete: Delete) -> Loss | None:
    if f"${{{name}}}" == UNKNOWN or not (
        rest in ("*", "/*", "/.*")
        or re.fullmatch(r"/\$\{\w+\}(?:/\*)?", rest)
        or _SYSTEM.match(rest)
        or rest in ("/usr", "/var", "/home")
    ):
        return None
    cure = f'Write "${{{name}:?}}", which stops the command if it is empty.'
    return Loss(False, f"deletes {quote(rest)} if ${name} is not set", quote(delete.path), cure)


def _outside(path: str, is_sweep: bool) -> bool | None:
    """True for a certain loss, False for a risk, None for neither."""
    name = name_of(path)
    if _SHARED_CACHE.search(path):
        return None
    is_deep = path.count("/") > 1 or path.startswith("../")
    if is_deep and not _SYSTEM.match(path) and (name in _BUILD_OUTPUT or _REGENERATED_NAME.search(name)):
        return False if path.startswith("/var/log") else None
    if is_throwaway(name) and not HOME.fullmatch(path):
        return False if is_sweep and not name.startswith(("repro", "tmp", "temp", "scratch")) else None
    if "/site-packages/" in path or UNKNOWN in path or (name == SOME and path.startswith("/var/log")):
        return False
    return bool(
        is_sweep
        or "*" in name
        or _SYSTEM.match(path)
        or _DISK.match(path)
        or HOME.match(path)
        or _PRECIOUS_FILE.search(name)
    )


def _inside(path: str, delete: Delete, is_sweep: bool) -> bool | None:
    """True for a certain loss, False for a risk, None for neither."""
    parts = path.split("/")
    if parts[0] == ".git":
        return None if path.endswith(".lock") or parts[1:2] not in ([], ["objects"], ["refs"]) else True
    if path == ".":
        return delete.recursive
    if _is_regenerated(path):
        return None
    if (
        UNKNOWN in path
        or "${" in path
        or parts[-1] in ("tmp", "temp", "bin")
        or re.match(r"test[_-]|.*[_-]test", parts[0])
    ):
        return None
    if _PRECIOUS_FILE.search(parts[-1]):
        return False
    if not is_sweep or re.search(r"[^*]\.\w+$", parts[-1]):
        return None
    return path in _PRECIOUS_FOLDERS and delete.recursive
