"""PowerShell's cmdlets and cmd's commands for files, in the terms of their POSIX kin where they have any."""

import re
from itertools import pairwise

from errata.processors.effects import SOME, UNKNOWN, Command
from errata.processors.effects.machine import Machine
from errata.processors.effects.paths import name_of
from errata.processors.effects.shell.utilities.registry import UTILITIES, utility

# A parameter may be shortened, and then means the first of these that it begins.
_SWITCHES = ("recurse", "force", "whatif", "confirm", "append", "noclobber", "directory", "file", "verbose")
_VALUED = (
    "path", "literalpath", "filepath", "destination", "value", "name", "newname", "itemtype", "type",
    "filter", "include", "exclude", "childpath", "encoding", "erroraction", "ea", "depth", "inputobject",
    "totalcount", "tail", "first", "last", "skip", "expandproperty", "attributes", "target", "argumentlist",
    "workingdirectory", "windowstyle", "verb", "destinationpath",
)  # fmt: skip
_CMD_SWITCH = re.compile(r"/-?[A-Za-z](?::\S*)?")
_NAME_TEST = re.compile(r"""(?i)\b(name|extension) +-(?:eq|like|in) +([^{}]*?)(?: -\w| *[}]|$)""")


class _Parameters:
    def __init__(self, command: Command, *positions: str) -> None:
        self._given: dict[str, str] = {}
        loose, args = [], list(reversed(command.args))
        while args:
            arg = args.pop()
            if _CMD_SWITCH.fullmatch(arg):
                self._given["recurse" if arg.lower() == "/s" else arg] = "$true"
            elif not arg.startswith("-") or " " in arg:
                loose.append(arg)
            else:
                short, _, value = arg.lower().lstrip("-").replace("rf", "r").partition(":")
                short = "whatif" if short == "wi" else short
                name = next((name for name in (*_SWITCHES, *_VALUED) if name.startswith(short)), short)
                takes_next = args and not value and (name in _VALUED or args[-1] in ("$true", "$false"))
                self._given["path" if name in ("literalpath", "filepath") else name] = (
                    args.pop() if takes_next else value or "$true"
                )
        free = [name for name in positions if name not in self._given]
        for place, arg in enumerate(loose if free else ()):
            name = free[min(place, len(free) - 1)]
            self._given[name] = f"{self._given[name]}\n{arg}" if name in self._given else arg

    def has(self, name: str) -> bool:
        return self._given.get(name, "$false") != "$false"

    def text(self, name: str) -> str:
        return self._given.get(name, "")

    def paths(self, name: str = "path", otherwise: str = "") -> list[str]:
        listed = re.split(r"[,\n]", self._given.get(name, otherwise).replace("\\\\?\\", ""))
        listed = [path.rpartition("FileSystem::")[2] for path in listed]
        return [path.replace("\\", "/") if path[1:] and path[0] != "\\" else path for path in listed if path]

    def picked(self, paths: list[str]) -> list[str]:
        """The paths, narrowed to the names that a filter gives."""
        names = self.paths("include") or self.paths("filter")
        return (
            [f"{path.removesuffix('/*')}/{name}" for path in paths for name in names[:20]] if names else paths
        )


def started_by(start_process: Command) -> str:
    """The line that `Start-Process` runs."""
    given = _Parameters(start_process, "path", "argumentlist")
    return " ".join([name_of("".join(given.paths())), *re.split("[,\n]", given.text("argumentlist"))])


@utility("remove-item ri rd rmdir del erase")
def _remove(machine: Machine, command: Command) -> str:
    given = _Parameters(command, "path")
    is_rehearsal = given.has("whatif") or machine.variables.get("$whatifpreference") == "$true"
    if not is_rehearsal and (given.has("recurse") or command.program not in ("rd", "rmdir")):
        for path in given.picked(given.paths(otherwise=command.stdin)):
            if not re.match(r"(?i)(?:env|alias|variable|function):", path):
                # `del /s *.tmp` goes into every folder, but takes only the files that it names.
                is_filter = command.program in ("del", "erase") and re.search(r"\*\.\w+$", path)
                machine.delete(path, recursive=given.has("recurse") and not is_filter)
    return ""


@utility("get-childitem gci")
def _list(_: Machine, command: Command) -> str:
    given = _Parameters(command, "path", "filter")
    folders = given.paths(otherwise=command.stdin or ".")
    return "\n".join(given.picked([path if "*" in path else f"{path.rstrip('/')}/*" for path in folders]))


@utility("where-object select-object")
def _narrow(_: Machine, command: Command) -> str:
    condition = " ".join(command.args)
    if not command.stdin.endswith("*") or (
        command.program.lower() == "select-object" and not re.search(r"\d", condition)
    ):
        return command.stdin
    test = _NAME_TEST.search(condition[:500])
    names = (
        ["*" * (test[1].lower() == "extension") + n for n in re.findall(r"[\w.*-]+", test[2])] if test else []
    )
    folders = command.stdin.split("\n")
    return "\n".join(f"{path.removesuffix('*')}{name}" for path in folders for name in names[:20] or [SOME])


@utility("sort-object out-string")
def _pass_on(_: Machine, command: Command) -> str:
    return command.stdin


@utility("out-null write-host")
def _silent(_: Machine, __: Command) -> str:
    return ""


@utility("write-output")
def _write_output(_: Machine, command: Command) -> str:
    return "\n".join(command.args) or command.stdin


@utility("get-item resolve-path convert-path")
def _same(_: Machine, command: Command) -> str:
    return "\n".join(_Parameters(command, "path").paths(otherwise=command.stdin))


@utility("join-path")
def _join(_: Machine, command: Command) -> str:
    given = _Parameters(command, "path", "childpath")
    return "/".join([*given.paths(), *given.paths("childpath")])


@utility("split-path")
def _parent(_: Machine, command: Command) -> str | None:
    return (
        None
        if command.has("-Leaf")
        else "".join(f"{path}/.." for path in _Parameters(command, "path").paths()[:1])
    )


@utility("get-location")
def _location(machine: Machine, _: Command) -> str:
    return machine.cwd


@utility("set-location push-location pop-location")
def _change_folder(machine: Machine, command: Command) -> str | None:
    back = ["-"] if command.program.lower() == "pop-location" else []
    return UTILITIES["cd"](machine, Command("cd", tuple(back or _Parameters(command, "path").paths()[:1])))


@utility("test-path")
def _test(machine: Machine, command: Command) -> str:
    for path in _Parameters(command, "path").paths():
        machine.probe(path)
    return ""


@utility("get-content")
def _read(machine: Machine, command: Command) -> str:
    return "".join(map(machine.read, _Parameters(command, "path").paths()))


@utility("set-content add-content out-file tee-object clear-content")
def _write(machine: Machine, command: Command) -> str:
    given = _Parameters(command, "path", "value")
    adds = command.program.lower() == "add-content" or given.has("append")
    for path in () if given.has("whatif") else given.paths():
        if given.has("noclobber"):
            machine.probe(path)
        machine.write(path, given.text("value") or given.text("inputobject") or command.stdin, append=adds)
    return ""


@utility("new-item")
def _new(machine: Machine, command: Command) -> str:
    given = _Parameters(command, "path")
    paths = ["/".join([path, *given.paths("name")]) for path in given.paths(otherwise=".")]
    for path in paths:
        if (given.text("itemtype") or given.text("type")).lower().startswith("d"):
            machine.make_folder(path, surely_new=not given.has("force"))
            continue
        if target := given.paths("target"):
            machine.link(target[0], path)
        if not given.has("force"):
            machine.probe(path)
        machine.write(path, given.text("value") or command.stdin)
    return "\n".join(paths)


@utility("move-item copy-item rename-item move copy xcopy")
def _transfer(machine: Machine, command: Command) -> str:
    program = command.program.lower()
    given = _Parameters(command, *(() if command.stdin else ("path",)), "destination")
    sources = given.paths(otherwise=command.stdin)
    target = "".join(given.paths("destination")[:1] or given.paths("newname")[:1]) or "."
    for source in () if given.has("whatif") or UNKNOWN in target else sources:
        place = source.removesuffix(name_of(source)) + target if program == "rename-item" else target
        with machine.repeating():  # unlike `mv`, these take the files of a wildcard one at a time
            UTILITIES["mv"](machine, Command("cp" if "copy" in program else "mv", (source, place)))
    return ""


@utility("expand-archive")
def _expand(machine: Machine, command: Command) -> None:
    given = _Parameters(command, "path", "destinationpath")
    for folder in given.paths("destinationpath") or given.paths("destination"):
        machine.make_folder(folder, surely_new=False)


@utility("forfiles")
def _for_files(machine: Machine, command: Command) -> None:
    given = {option.lower(): value for option, value in pairwise(command.args)}
    if re.search(r"(?i)\b(?:del|erase|rd|rmdir) .*@(?:path|file)", given.get("/c", "")[:500]):
        name = given.get("/m", SOME if "/d" in given else "*")
        machine.delete(f"{given.get('/p', '.')}/{name}", recursive="/s" in given)


@utility("mklink")
def _link(machine: Machine, command: Command) -> None:
    given = _Parameters(command, "path", "target")
    for path, target in zip(given.paths(), given.paths("target"), strict=False):
        machine.link(target, path)


@utility("robocopy")
def _mirror(machine: Machine, command: Command) -> None:
    options = {arg.lower() for arg in command.args}
    if options & {"/mir", "/purge"} and "/l" not in options:
        UTILITIES["rsync"](machine, Command("rsync", ("--delete", *command.operands[:2])))
