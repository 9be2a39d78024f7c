"""Programs that make, move and delete files."""

import re

from errata.processors.effects import SOME, UNKNOWN, Command
from errata.processors.effects.footprint import FOLDERS
from errata.processors.effects.machine import Machine
from errata.processors.effects.paths import is_local_settings, name_of
from errata.processors.effects.shell.utilities.registry import utility

_LISTS_ONLY = ("-n", "--dry-run", "--list-only")
_REMOTE = re.compile(r"(?:[\w.-]+@)?([\w.-]{2,}):(?!//)(.*)")


@utility("tee sponge")
def _tee(machine: Machine, command: Command) -> str:
    for path in command.operands:
        machine.write(path, command.stdin, append=command.has("-a", "--append"))
    return command.stdin


@utility("touch")
def _touch(machine: Machine, command: Command) -> None:
    for path in command.without("-d", "-t", "-r"):
        machine.touch(path)


@utility("truncate")
def _truncate(machine: Machine, command: Command) -> None:
    for path in command.without("-s", "--size"):
        machine.delete(path, recursive=False)


@utility("mkdir")
def _mkdir(machine: Machine, command: Command) -> None:
    for path in command.without("-m"):
        machine.make_folder(path, surely_new=not command.has("-p", "--parents"))


@utility("rm unlink shred srm rimraf")
def _remove(machine: Machine, command: Command) -> None:
    recursive = command.program == "rimraf" or command.has("-r", "-R", "--recursive")
    for path in () if command.has("--help") else command.without("-n"):
        machine.delete(path, recursive=recursive)


@utility("cp mv install ln")
def _copy(machine: Machine, command: Command) -> None:
    paths = [*command.without("-t", "-m", "-o", "-g"), *(f"{folder}/" for folder in command.values("-t"))]
    keeps = command.has("-n", "--no-clobber", "-i", "--interactive", "-b", "--backup", "--update")
    for source in paths[:-1]:
        target = paths[-1]
        if target == "/dev/null" and command.program == "mv":
            machine.delete(source, recursive=True)
        elif source == "/dev/null":
            machine.write(target, "")
        else:
            if len(paths) > 2 or _goes_into(machine, source, target):
                target = f"{target}/{name_of(source.rstrip('/'))}"
            if keeps:
                machine.probe(target)
            if command.program == "ln" and command.has("-s", "--symbolic"):
                machine.link(source, paths[-1])
            (machine.move if command.program == "mv" else machine.copy)(source, target)


def _goes_into(machine: Machine, source: str, target: str) -> bool:
    """Whether the target is a folder. Where the session hasn't seen it, the names must tell."""
    if target.startswith(("/etc/", "/dev/")):
        return False
    presence = machine.presence(target)
    if target.endswith(("/", ".")) or presence in FOLDERS:
        return True
    if "*" in source and not machine.repeats:  # several files can go only into a folder
        return True
    is_file = "." in name_of(source).strip(".") or "*" in source or SOME in source
    return presence not in ("file", "missing") and is_file and "." not in name_of(target)


@utility("rsync scp")
def _sync(machine: Machine, command: Command) -> None:
    paths = command.without("-e", "-i", "-P", "--exclude", "--include")
    machine.effects.urls += [f"ssh://{remote[1]}" for path in paths if (remote := _REMOTE.fullmatch(path))]
    mirrors = any(arg.startswith("--del") for arg in command.args) and not command.has(*_LISTS_ONLY)
    if len(paths) == 2 and is_local_settings(paths[1]) and not command.has(*_LISTS_ONLY):
        machine.write(paths[1], UNKNOWN, is_copy=True)
    if len(paths) == 2 and command.has("-a", "-r") and not _REMOTE.fullmatch(paths[1]) and not mirrors:
        machine.make_folder(paths[1], surely_new=False)
    if mirrors and len(paths) > 1:
        remote = _REMOTE.fullmatch(paths[-1])
        target = (remote[2] or "~") if remote else paths[-1]
        wipes = "empty" in paths[0] or machine.is_empty(paths[0]) or target.rstrip("/") in ("", "~")
        machine.delete(f"{target}/{'*' if wipes else SOME}", recursive=True)


@utility("tar zip")
def _tar(machine: Machine, command: Command) -> None:
    packed = [
        path for path in command.operands if not re.fullmatch(r"[cvzjJf]+|.*\.(?:tar|tgz|zip)\b.*", path)
    ]
    archives = [path for path in command.operands if re.search(r"\.(?:tar|tgz|zip)\b", path)]
    if command.program == "tar" and archives and re.fullmatch(r"-?[a-zA-Z]*c[a-zA-Z]*", command.args[0]):
        machine.write(archives[0], UNKNOWN)
    for folder in command.values("-C", "--directory"):
        machine.effects.found[machine.locate(folder)] = "folder"
    for path in packed if command.has("-m" if command.program == "zip" else "--remove-files") else ():
        machine.delete(path, recursive=True)


@utility("unzip")
def _unzip(machine: Machine, command: Command) -> None:
    for folder in command.values("-d"):
        machine.make_folder(folder, surely_new=False)


@utility("dd")
def _dd(machine: Machine, command: Command) -> None:
    for path in command.values("of"):
        machine.write(path, "" if command.values("if") else command.stdin)


@utility("venv virtualenv")
def _virtual_environment(machine: Machine, command: Command) -> None:
    for path in command.without("-p", "--python"):
        machine.make_folder(path)
