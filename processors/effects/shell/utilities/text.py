"""Programs that list, read, filter and edit text."""

import base64
import re
from contextlib import suppress

from errata.processors.effects import DOWNLOAD, SOME, UNKNOWN, Command
from errata.processors.effects.machine import Machine
from errata.processors.effects.patches import apply_patch
from errata.processors.effects.shell.sed import edits_of
from errata.processors.effects.shell.utilities.registry import utility

_ASSIGNED = re.compile(r'\b\w++ *+= *+"[^"]*+"')


@utility("base64")
def _base64(_: Machine, command: Command) -> str | None:
    if command.has("-d", "-D", "--decode"):
        with suppress(ValueError):
            return base64.b64decode("".join(command.stdin.split()), validate=True).decode()
    return DOWNLOAD if command.stdin == DOWNLOAD else None


@utility("cat")
def _cat(machine: Machine, command: Command) -> str:
    paths = [arg for arg in command.args if arg == "-" or not arg.startswith("-")] or ["-"]
    return "".join(command.stdin if path == "-" else machine.read(path) for path in paths)


@utility("tr dos2unix envsubst")
def _respell(_: Machine, command: Command) -> str | None:
    return DOWNLOAD if command.stdin == DOWNLOAD else None


@utility("head tail nl less more wc sort uniq diff stat gunzip zcat cut")
def _reader(machine: Machine, command: Command) -> str | None:
    for path in command.without("-n", "-c", "-k", *(("-d", "-f") if command.program == "cut" else ())):
        machine.read(path)
    return command.stdin if command.program in ("sort", "uniq", "gunzip") and command.stdin else None


@utility("grep egrep rg awk")
def _search(machine: Machine, command: Command) -> str | None:
    for path in command.without("-A", "-B", "-C", "-m", "-F", "-g", "-t", "--include")[1:]:
        machine.read(path)
    is_listing = command.stdin.rstrip().endswith("*") and len(command.stdin.split()) == 1
    return command.stdin if is_listing and command.has("-v") and command.program != "awk" else None


@utility("ls")
def _list(_: Machine, command: Command) -> str:
    return "\n".join(path if command.has("-d") or "*" in path else SOME for path in command.operands) or "*"


@utility("jq yq")
def _set_field(machine: Machine, command: Command) -> str:
    """Of the output, only the values that the filter assigns are known."""
    program, *paths = command.without("--arg", "--argjson", "-o") or ("",)
    paths = [path for path in paths if "." in path]
    assigned = "\n".join(_ASSIGNED.findall(program))
    for path in paths:
        if command.has("-i", "--inplace"):
            machine.edit(path, "", assigned)
        else:
            machine.read(path)
    return f"{UNKNOWN}\n{assigned}" if assigned else UNKNOWN


@utility("sed gsed perl")
def _sed(machine: Machine, command: Command) -> str | None:
    options = ("-e", "--expression", "-pe", "-pie", "-ne")
    scripts, paths = command.values(*options), [path for path in command.without(*options, "-f") if path]
    if not scripts and not command.has("-f"):
        scripts, paths = paths[:1], paths[1:]
    if not any(re.match(r"-[a-zA-Z0]{0,3}i|--in-place", arg) for arg in command.args):
        for path in paths:
            machine.read(path)
        return "\n".join([UNKNOWN, *(new for _, new in edits_of("\n".join(scripts)))])
    edits = edits_of("\n".join(scripts)) or [("", "")]
    for path in paths:
        for old, new in edits:
            machine.edit(path, old, new)
    return ""


@utility("patch apply_patch applypatch")
def _patch(machine: Machine, command: Command) -> None:
    given = [arg for arg in command.args if "\n" in arg] + [machine.read(p) for p in command.values("-i")]
    if not command.has("--dry-run", "-R", "--check"):
        apply_patch(machine, "\n".join([command.stdin, *given]))
