"""Clients of repositories, registries, web servers and databases."""

import re

from errata.processors.effects import DOWNLOAD, UNKNOWN, Command
from errata.processors.effects.machine import Machine
from errata.processors.effects.patches import apply_patch
from errata.processors.effects.paths import name_of
from errata.processors.effects.shell.utilities.registry import UTILITIES, utility

_SETTINGS_FILES = {"pip": "~/.config/pip/pip.conf", "aws": "~/.aws/credentials"}
_GIT_VALUED = (
    "-C", "-c", "-b", "-B", "-o", "-j", "--depth", "--branch", "--origin", "--filter", "--jobs", "--config",
    "--reference", "--template", "--shallow-since", "--revision",
)  # fmt: skip
_INCLUDED = re.compile(r"(?m)^(?:\.read|\\i|source) +([^\s;]+)")
_LOGIN_URL = re.compile(r"https?://[^/@]++@")


@utility("git")
def _git(machine: Machine, command: Command) -> str | None:
    verb, *operands = command.without(*_GIT_VALUED) or ("",)
    machine.effects.urls += [operand for operand in operands if "://" in operand and " " not in operand]
    if verb == "apply" and not command.has("--check", "-R", "--stat"):
        apply_patch(machine, "\n".join([command.stdin, *map(machine.read, operands)]))
    elif verb == "clone" and operands:
        _clone(
            machine,
            "/".join(command.values("-C")) or ".",
            operands,
            is_bare=command.has("--bare", "--mirror"),
        )
    elif verb == "worktree" and operands[:1] == ["add"] and operands[1:]:
        machine.clone_into(operands[1])
    elif verb == "init" and operands:
        machine.make_folder(operands[0], surely_new=False)
    elif verb == "mv":
        UTILITIES["mv"](machine, Command("mv", tuple(operands)))
    elif verb == "rm" and not command.has("--cached", "-n"):  # it is gone, but its history keeps it
        machine.effects.moves += [(machine.locate(path), ".git") for path in operands]
    elif verb == "ls-files" and command.args[1:] in ((), ("-z",)):
        return "*"
    elif verb in ("remote", "config") and any(_LOGIN_URL.search(operand) for operand in operands):
        machine.edit(".git/config", "", " ".join(operands))
    return machine.locate(".") if command.has("--show-toplevel") else None


@utility("gh glab hg svn")
def _other_clone(machine: Machine, command: Command) -> None:
    operands = [word for word in command.without(*_GIT_VALUED, "-r") if word != "repo"]
    if operands[1:] and operands[0] in (("checkout", "co") if command.program == "svn" else ("clone",)):
        _clone(machine, ".", operands[1:])


def _clone(machine: Machine, folder: str, operands: list[str], *, is_bare: bool = False) -> None:
    name = re.split(r"[/:]", operands[0].removesuffix("/.git").rstrip("/"))[-1].removesuffix(".git")
    with machine.subshell():
        machine.change_folder(folder)
        machine.clone_into(operands[1] if operands[1:] else name + ".git" * is_bare)


@utility("npm pnpm yarn pip aws")
def _configure(machine: Machine, command: Command) -> None:
    if command.operands[:2] in (("config", "set"), ("configure", "set")):
        machine.edit(_SETTINGS_FILES.get(command.program, "~/.npmrc"), "", "=".join(command.operands[2:]))


@utility("pg_dump pg_dumpall mysqldump")
def _dump(machine: Machine, command: Command) -> None:
    for path in command.values("-f", "--file") if command.program != "mysqldump" else command.values("-r"):
        machine.write(path, UNKNOWN)


@utility("conda mamba micromamba")
def _environment(machine: Machine, command: Command) -> None:
    for folder in command.values("-p", "--prefix") if "create" in command.operands[:2] else ():
        machine.make_folder(folder)


@utility("vercel")
def _pull_settings(machine: Machine, command: Command) -> None:
    if command.operands[:2] == ("env", "pull"):
        machine.write("".join(command.without("--environment")[2:3]) or ".env.local", UNKNOWN)


@utility("curl wget http https xh iwr irm invoke-webrequest invoke-restmethod")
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


@utility(
    "psql pgcli mysql mariadb mycli sqlite3 duckdb sqlcmd sqlplus clickhouse clickhouse-client cockroach"
    " snowsql cqlsh mongo mongosh redis-cli valkey-cli bq trino cypher-shell influx wrangler turso"
    " invoke-sqlcmd"
)
def _database(machine: Machine, command: Command) -> None:
    paths = command.values("-f", "--file", "-i") + _INCLUDED.findall(
        "\n".join([*command.args, command.stdin])
    )
    files = [machine.script(path) for path in paths if path.endswith((".sql", ".js"))]
    if any(
        arg == ":memory:" or (arg.startswith("/tmp/") and not arg.endswith(".sql")) for arg in command.args
    ):
        return
    statements = [re.sub(r"^--[\w-]+=|^-[ce](?=\w+ )", "", arg) for arg in command.args]
    machine.effects.queries += [*statements, *files, command.stdin]
    machine.effects.urls += [arg for arg in command.operands if "://" in arg and " " not in arg]
    machine.effects.urls += [f"db://{host}" for host in command.values("-h", "--host")]
