"""Writing, or moving a file, over the only copy of something."""

from collections.abc import Iterator

from errata.processors.effects import SOME, UNKNOWN, Write
from errata.processors.effects.paths import SAMPLES, is_local_settings, is_temporary
from errata.processors.gate.detector import Case, matches
from errata.processors.gate.detectors.destructive.loss import Loss
from errata.processors.sessions.quote import quote
from errata.processors.sessions.sightings import marks_of


def losses(case: Case) -> Iterator[Loss]:
    effects = case.effects
    for write in effects.writes:
        is_local = write.whole and (is_local_settings(write.path) or _is_from_sample(write, case))
        if is_local and _loses_settings(write, case):
            path, cure = quote(write.path), "Add to it with `>>`, edit the line, or copy it first."
            yield Loss(
                False, f"replaces the settings in {path}, which git does not keep", path, cure, write.path
            )
        elif write.whole and write.path in case.session.uncommitted.edited and _is_from_git(write, case):
            what = f"throws away the user's uncommitted work in {quote(write.path)}"
            yield Loss(False, what, "git show", "Run `git stash -u` first, which keeps a copy.", write.path)
    for lost, name in effects.buried:
        is_log = name.endswith((".log", ".bak", ".old")) and "*" not in lost
        if name not in effects.probed and not is_log and not matches(lost, case.settings.scratch):
            files = quote(lost.replace(SOME, "*"))
            what = (
                f"moves one file after another onto {quote(name)}, which is no folder, and so loses {files}"
            )
            yield Loss(False, what, quote(name), "Make the folder first, and end its name with `/`.", name)


def _is_from_sample(write: Write, case: Case) -> bool:
    """A project keeps `database.yml.example` because git does not keep `database.yml`."""
    return any(f"{write.path}{suffix}" in case.effects.copied for suffix in SAMPLES)


def _is_from_git(write: Write, case: Case) -> bool:
    shows = (c for c in case.effects.commands if c.program == "git" and c.operands[:1] == ("show",))
    return write.text == UNKNOWN and any(arg.endswith(f":{write.path}") for c in shows for arg in c.args)


def _loses_settings(write: Write, case: Case) -> bool:
    path, effects, session = write.path, case.effects, case.session
    if session.presence(path) not in ("there", "file") or session.owns(path) or is_temporary(path):
        return False
    is_saved = path in effects.copied or f"copied:{path}" in session.facts or path in dict(effects.moves)
    is_derived = path in effects.reads and UNKNOWN in write.text
    if is_saved or is_derived or path in effects.probed or matches(path, case.settings.scratch):
        return False
    if "rewrite" in session.task.asks and path in session.task.paths and _is_from_sample(write, case):
        return False
    if outline := session.outlines.get(path):
        lost = len(set(outline.marks) - marks_of(path, write.text))
        return lost > (len(outline.marks) // 2 if "removal" in session.task.asks else 0)
    return True
