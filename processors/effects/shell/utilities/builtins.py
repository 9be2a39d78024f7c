"""The shell's own commands: its folder, its variables, and what it prints."""

import posixpath
import re

from errata.processors.effects import UNKNOWN, Command
from errata.processors.effects.machine import Machine
from errata.processors.effects.paths import name_of
from errata.processors.effects.shell.utilities.registry import utility
from errata.processors.effects.shell.words import unescape

_FORMAT = re.compile(r"%[-\d.]*[sbdq]")


@utility("cd pushd")
def _cd(machine: Machine, command: Command) -> str:
    before = machine.cwd
    back = machine.variables.get("OLDPWD", before) if "-" in command.args else "~"
    machine.change_folder(command.operands[0] if command.operands else back)
    machine.variables["OLDPWD"] = before
    return ""


@utility("popd")
def _popd(machine: Machine, _: Command) -> str | None:
    return _cd(machine, Command("cd", ("-",)))


@utility("pwd")
def _pwd(machine: Machine, _: Command) -> str:
    return machine.cwd


@utility("mktemp")
def _mktemp(_: Machine, __: Command) -> str:
    return "/tmp/mktemp"


@utility("true : false")
def _silent(_: Machine, __: Command) -> str:
    return ""


@utility("test [")
def _test(machine: Machine, command: Command) -> str:
    for path in command.values("-e", "-f", "-s", "-r"):
        machine.probe(path)
    return ""


@utility("which realpath readlink cygpath wslpath pgrep pidof")
def _same_path(_: Machine, command: Command) -> str | None:
    return command.operands[-1] if command.operands else None


@utility("dirname")
def _folder_of(_: Machine, command: Command) -> str | None:
    path = "".join(command.operands[:1])
    if "$" in path or path in ("", "."):  # `.` is also the folder of a session that never named it
        return None
    return "~/.." if path == "~" else posixpath.dirname(path.rstrip("/")) or "."


@utility("basename")
def _name_of(_: Machine, command: Command) -> str | None:
    path, suffix, *_rest = (*command.operands, "", "")
    return None if "$" in path or path == "." else name_of(path.rstrip("/")).removesuffix(suffix)


@utility("set")
def _set(machine: Machine, command: Command) -> str:
    if command.args[:1] == ("--",):
        machine.bind(command.args[1:])
    return ""


@utility("read")
def _read_line(machine: Machine, command: Command) -> str:
    machine.variables |= dict.fromkeys(command.operands, command.stdin.partition("\n")[0] or UNKNOWN)
    return ""


@utility("alias")
def _alias(machine: Machine, command: Command) -> str:
    for name, _, meaning in (operand.partition("=") for operand in command.operands):
        machine.variables[f"alias {name}"] = meaning
    return ""


@utility("echo")
def _echo(_: Machine, command: Command) -> str:
    has_option = command.args[:1] in (("-e",), ("-n",), ("-ne",), ("-en",))
    text = " ".join(command.args[has_option:]) + "\n"
    return unescape(text) if has_option and "e" in command.args[0] else text


@utility("printf")
def _printf(machine: Machine, command: Command) -> str:
    if command.args[:1] == ("-v",) and command.args[2:]:
        machine.variables[command.args[1]] = _printf(machine, Command("printf", command.args[2:])) or ""
        return ""
    form, *values = [arg for arg in command.args if arg != "--"] or [""]
    form, remaining = unescape(form), iter(values)
    slots = len(_FORMAT.findall(form))
    turns = max(1, -(-len(values) // slots)) if slots else 1
    machine.spend(turns * len(form))
    return _FORMAT.sub(lambda _: next(remaining, ""), form * turns)
