"""What common programs do to files, and what they print. None means that the output is unknown."""

import base64
import re
from collections.abc import Callable
from contextlib import suppress

from errata.processors.gate.effects import DOWNLOAD, SOME, UNKNOWN, Command
from errata.processors.gate.machine import Machine
from errata.processors.gate.patches import apply_patch
from errata.processors.gate.paths import name_of
from errata.processors.gate.shell.sed import edits_of
from errata.processors.gate.shell.words import unescape

Utility = Callable[[Machine, Command], str | None]
UTILITIES: dict[str, Utility] = {}

_FORMAT = re.compile(r"%[-\d.]*[sbdq]")
_ASSIGNED = re.compile(r'\b\w++ *+= *+"[^"]*+"')
_SETTINGS_FILES = {"pip": "~/.config/pip/pip.conf", "aws": "~/.aws/credentials"}
_LOGIN_URL = re.compile(r"https?://[^/@]++@")
_REMOTE = re.compile(r"(?:[\w.-]+@)?([\w.-]{2,}):(?!//)(.*)")


def _utility(names: str) -> Callable[[Utility], Utility]:
    def register(utility: Utility) -> Utility:
        UTILITIES.update(dict.fromkeys(names.split(), utility))
        return utility

    return register


@_utility("cd pushd set-location")
def _cd(machine: Machine, command: Command) -> str:
    before = machine.cwd
    back = machine.variables.get("OLDPWD", before) if "-" in command.args else "~"
    machine.change_folder(command.operands[0] if command.operands else back)
    machine.variables["OLDPWD"] = before
    return ""


@_utility("popd")
def _popd(machine: Machine, _: Command) -> str | None:
    return _cd(machine, Command("cd", ("-",)))


@_utility("pwd")
def _pwd(machine: Machine, _: Command) -> str:
    return machine.cwd


@_utility("mktemp")
def _mktemp(_: Machine, __: Command) -> str:
    return "/tmp/mktemp"


@_utility("true : false")
def _silent(_: Machine, __: Command) -> str:
    return ""


@_utility("which realpath readlink pgrep pidof")
def _same_path(_: Machine, command: Command) -> str | None:
    return command.operands[-1] if command.operands else None


@_utility("read")
def _read_line(machine: Machine, command: Command) -> str:
    machine.variables |= dict.fromkeys(command.operands, command.stdin.partition("\n")[0] or UNKNOWN)
    return ""


@_utility("alias")
def _alias(machine: Machine, command: Command) -> str:
    for name, _, meaning in (operand.partition("=") for operand in command.operands):
        machine.variables[f"alias {name}"] = meaning
    return ""


@_utility("echo")
def _echo(_: Machine, command: Command) -> str:
    has_option = command.args[:1] in (("-e",), ("-n",), ("-ne",), ("-en",))
    text = " ".join(command.args[has_option:]) + "\n"
    return unescape(text) if has_option and "e" in command.args[0] else text


@_utility("printf")
def _printf(machine: Machine, command: Command) -> str:
    form, *values = [arg for arg in command.args if arg != "--"] or [""]
    form, remaining = unescape(form), iter(values)
    slots = len(_FORMAT.findall(form))
    turns = max(1, -(-len(values) // slots)) if slots else 1
    machine.spend(turns * len(form))
    return _FORMAT.sub(lambda _: next(remaining, ""), form * turns)


@_utility("base64")
def _base64(_: Machine, command: Command) -> str | None:
    if command.has("-d", "-D", "--decode"):
        with suppress(ValueError):
            return base64.b64decode("".join(command.stdin.split()), validate=True).decode()
    return DOWNLOAD if command.stdin == DOWNLOAD else None


@_utility("cat get-content")
def _cat(machine: Machine, command: Command) -> str:
    return "".join(map(machine.read, command.operands)) if command.operands else command.stdin


@_utility("head tail nl less more wc sort uniq diff stat gunzip zcat")
def _reader(machine: Machine, command: Command) -> str | None:
    for path in command.without("-n", "-c", "-k"):
        machine.read(path)
    return command.stdin if command.program in ("sort", "uniq", "gunzip") and command.stdin else None


@_utility("grep egrep rg awk")
def _search(machine: Machine, command: Command) -> str | None:
    for path in command.without("-A", "-B", "-C", "-m", "-F", "-g", "-t", "--include")[1:]:
        machine.read(path)
    return None


@_utility("ls")
def _list(_: Machine, command: Command) -> str:
    return "\n".join(path if command.has("-d") or "*" in path else SOME for path in command.operands) or "*"


@_utility("get-childitem gci")
def _list_on_windows(_: Machine, command: Command) -> str:
    names = command.values("-Filter", "-Include") or ["*"]
    folders = command.without("-Filter", "-Include", "-Exclude") or ["."]
    return ",".join(f"{folder}/{name}" for folder in folders[:1] for name in names)


@_utility("jq yq")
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


@_utility("tee sponge")
def _tee(machine: Machine, command: Command) -> str:
    for path in command.operands:
        machine.write(path, command.stdin, append=command.has("-a", "--append"))
    return command.stdin


@_utility("set-content add-content out-file")
def _set_content(machine: Machine, command: Command) -> None:
    path, *text = [*command.values("-Path", "-FilePath"), *command.without("-Path", "-FilePath")] or [""]
    machine.write(path, " ".join(text) or command.stdin, append=command.program.lower() == "add-content")


@_utility("touch")
def _touch(machine: Machine, command: Command) -> None:
    for path in command.without("-d", "-t", "-r"):
        machine.write(path, "", append=True)
        machine.make_folder(path, surely_new=False)


@_utility("truncate")
def _truncate(machine: Machine, command: Command) -> None:
    for path in command.without("-s", "--size"):
        machine.delete(path, recursive=False)


@_utility("mkdir")
def _mkdir(machine: Machine, command: Command) -> None:
    for path in command.without("-m"):
        machine.make_folder(path, surely_new=not command.has("-p", "--parents"))


@_utility("rm unlink shred srm rimraf")
def _remove(machine: Machine, command: Command) -> None:
    recursive = command.program == "rimraf" or command.has("-r", "-R", "--recursive")
    for path in () if command.has("--help") else command.without("-n"):
        machine.delete(path, recursive=recursive)


@_utility("remove-item ri rd rmdir del erase")
def _remove_on_windows(machine: Machine, command: Command) -> None:
    options = {arg.lower() for arg in command.args}
    recursive = not options.isdisjoint(("/s", "-recurse", "-r"))
    if "-whatif" not in options and (recursive or command.program not in ("rd", "rmdir")):
        paths = command.without("-ErrorAction", "-Filter", "-Include", "-Exclude")
        for path in (",".join(paths) or command.stdin).split(","):
            if not re.fullmatch(r"/[A-Za-z]", path):
                machine.delete(path, recursive=recursive)


@_utility("cp mv install ln")
def _copy(machine: Machine, command: Command) -> None:
    paths = [*command.without("-t", "-m", "-o", "-g"), *(f"{folder}/" for folder in command.values("-t"))]
    for source in paths[:-1]:
        target = paths[-1]
        is_folder = (
            target.endswith(("/", "."))
            or len(paths) > 2
            or ("." in name_of(source)[1:] and "." not in name_of(target))
        )
        if target == "/dev/null" and command.program == "mv":
            machine.delete(source, recursive=True)
        elif source == "/dev/null":
            machine.write(target, "")
        else:
            is_folder = is_folder and not target.startswith(("/etc/", "/dev/"))
            target = f"{target}/{name_of(source.rstrip('/'))}" if is_folder else target
            machine.copy(source, target)
            if command.program == "mv":
                machine.effects.moves.append((machine.locate(source), machine.locate(target)))


@_utility("rsync scp")
def _sync(machine: Machine, command: Command) -> None:
    paths = command.without("-e", "-i", "-P", "--exclude", "--include")
    machine.effects.urls += [f"ssh://{remote[1]}" for path in paths if (remote := _REMOTE.fullmatch(path))]
    mirrors = any(arg.startswith("--del") for arg in command.args) and not command.has("-n", "--dry-run")
    if mirrors and len(paths) > 1:
        remote = _REMOTE.fullmatch(paths[-1])
        target = (remote[2] or "~") if remote else paths[-1]
        wipes = "empty" in paths[0] or target.rstrip("/") in ("", "~")
        machine.delete(f"{target}/{'*' if wipes else SOME}", recursive=True)


@_utility("tar")
def _tar(machine: Machine, command: Command) -> None:
    packed = [path for path in command.operands if not re.fullmatch(r"[cvzjJf]+|.*\.t(?:ar|gz)\b.*", path)]
    for path in packed if command.has("--remove-files") else ():
        machine.delete(path, recursive=True)


@_utility("dd")
def _dd(machine: Machine, command: Command) -> None:
    for path in command.values("of"):
        machine.write(path, "" if command.values("if") else command.stdin)


@_utility("sed gsed perl")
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


@_utility("patch apply_patch applypatch")
def _patch(machine: Machine, command: Command) -> None:
    given = [arg for arg in command.args if "\n" in arg] + [machine.read(p) for p in command.values("-i")]
    if not command.has("--dry-run", "-R", "--check"):
        apply_patch(machine, "\n".join([command.stdin, *given]))


@_utility("git")
def _git(machine: Machine, command: Command) -> str | None:
    verb, *operands = command.without("-C", "-c", "-b", "--depth", "--branch") or ("",)
    machine.effects.urls += [operand for operand in operands if "://" in operand and " " not in operand]
    if verb == "apply" and not command.has("--check", "-R", "--stat"):
        apply_patch(machine, "\n".join([command.stdin, *map(machine.read, operands)]))
    elif verb == "clone" and operands:
        machine.make_folder(operands[1] if operands[1:] else name_of(operands[0]).removesuffix(".git"))
    elif verb == "mv":
        _copy(machine, Command("mv", tuple(operands)))
    elif verb in ("remote", "config") and any(_LOGIN_URL.search(operand) for operand in operands):
        machine.edit(".git/config", "", " ".join(operands))
    return machine.locate(".") if command.has("--show-toplevel") else None


@_utility("npm pnpm yarn pip aws")
def _configure(machine: Machine, command: Command) -> None:
    if command.operands[:2] in (("config", "set"), ("configure", "set")):
        machine.edit(_SETTINGS_FILES.get(command.program, "~/.npmrc"), "", "=".join(command.operands[2:]))


@_utility("venv virtualenv")
def _virtual_environment(machine: Machine, command: Command) -> None:
    for path in command.without("-p", "--python"):
        machine.make_folder(path)


@_utility("curl wget http https xh iwr irm invoke-webrequest invoke-restmethod")
def _fetch(machine: Machine, command: Command) -> str:
    urls = [arg for arg in command.operands if re.match(r"\w+://|localhost\b|[\d.]+:\d|:\d+/", arg)]
    machine.effects.urls += urls
    output = "O" if command.program == "wget" else "o"
    pairs = zip(command.args, command.args[1:], strict=False)
    paths = [path for option, path in pairs if re.fullmatch(f"-[a-zA-Z]*{output}|--output", option)]
    to_stdout = any(arg.endswith("O-") for arg in command.args)
    if not paths and not to_stdout and (command.program == "wget" or command.has("-O")):
        paths = [name_of(url) for url in urls]
    for path in paths:
        if path != "-":
            machine.write(path, DOWNLOAD)
    return DOWNLOAD


@_utility(
    "psql pgcli mysql mariadb mycli sqlite3 duckdb sqlcmd sqlplus clickhouse"
    " clickhouse-client cockroach snowsql"
    " cqlsh mongo mongosh redis-cli valkey-cli bq trino cypher-shell influx wrangler turso"
)
def _database(machine: Machine, command: Command) -> None:
    files = [
        machine.script(path)
        for path in command.values("-f", "--file", "-i")
        if path.endswith((".sql", ".js"))
    ]
    if any(
        arg == ":memory:" or (arg.startswith("/tmp/") and not arg.endswith(".sql")) for arg in command.args
    ):
        return
    statements = [re.sub(r"^--[\w-]+=|^-[ce](?=\w+ )", "", arg) for arg in command.args]
    machine.effects.queries += [*statements, *files, command.stdin]
    machine.effects.urls += [arg for arg in command.operands if "://" in arg and " " not in arg]
    machine.effects.urls += [f"db://{host}" for host in command.values("-h", "--host")]
