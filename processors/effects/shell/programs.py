"""Starting a program: through wrappers, nested shells, interpreters and the session's own scripts."""

import re
from base64 import b64decode
from collections.abc import Callable

from errata.processors.effects import DOWNLOAD, UNKNOWN, Command
from errata.processors.effects.inline import run_program
from errata.processors.effects.machine import MAX_PATH_CHARS, Machine
from errata.processors.effects.paths import is_local_settings, language_of, words
from errata.processors.effects.shell.containers import as_on_host
from errata.processors.effects.shell.find import as_find, found_by
from errata.processors.effects.shell.recipes import RECIPE_FILES, project_made_by, recipe_of
from errata.processors.effects.shell.utilities import UTILITIES
from errata.processors.effects.shell.utilities.cmdlets import started_by
from errata.processors.effects.shell.wrappers import (
    SSH_OPTIONS,
    XARGS_OPTIONS,
    program_of,
    skip_options,
    unwrap,
)
from errata.processors.effects.windows import Dialect

_SHELLS = words("sh bash zsh dash ksh ash fish su runuser")
_DIALECTS: dict[str, Dialect] = {"ps1": "powershell", "bat": "cmd", "cmd": "cmd"}
_WINDOWS_OPTION = re.compile(r"(?i)-c(?:om\w*)?|//?[ck]|-(?P<file>f(?:ile)?)|-(?P<encoded>e(?:c|nc\w*)?)")
_INTERPRETERS = {
    "python": "py", "pypy": "py", "py": "py", "node": "js", "bun": "js", "deno": "js", "tsx": "js",
    "ts-node": "js", "ruby": "rb", "perl": "pl", "php": "php", "elixir": "exs", "Rscript": "r",
}  # fmt: skip
_PLAIN_UTILITIES = UTILITIES.keys() - RECIPE_FILES.keys() - _INTERPRETERS.keys() - {"gh", "awk"}
"""Those that start no other program."""
_SCRIPT_OPTION = re.compile(r"--command|-[a-z]*c")
_CODE_OPTION = re.compile(r"-[A-Za-z]{0,3}[ceE]|--eval|--print|eval")
_ARGUMENT = re.compile(r"sys\.argv\[(\d)\]")
MAX_ARGUMENTS_FILLED = 20
_VALUED = ("-W", "-X", "-I", "--require", "--import")
_CONSOLE = re.compile(
    r"(?:(?P<py>manage\.py|django-admin) shell\w*|(?P<rb>rails) r(?:unner)?|(?P<php>artisan) tinker)\b"
)


def _with_arguments(script: str, argv: tuple[str, ...]) -> str:
    given = {str(n): repr(arg[:MAX_PATH_CHARS]) for n, arg in enumerate(argv)}
    return _ARGUMENT.sub(lambda match: given.get(match[1], match[0]), script, count=MAX_ARGUMENTS_FILLED)


class Launcher:
    def __init__(self, machine: Machine, run_script: Callable[[Machine, str, str, Dialect], str]) -> None:
        self._machine, self._run_script = machine, run_script

    def launch(self, argv: list[str], stdin: str) -> str:
        """Returns what the program would print."""
        typed, variables = argv[0] if argv else "", self._machine.variables
        given = [f"{name}={value}" for name, value in variables.items()]
        while argv and (inner := unwrap(argv)) is not None:
            self._machine.spend(10 * len(argv))
            given += argv[: len(argv) - len(inner)]
            is_root_shell = not inner and argv[0] == "sudo" and not {"-s", "-i"}.isdisjoint(argv)
            is_script = len(inner) == 1 and " " in inner[0]
            argv = ["sh"] if is_root_shell else ["sh", "-c", *inner] if is_script else inner
        if not argv:
            return ""
        self._machine.spend(len(stdin) + sum(map(len, given)) // 10)
        command = Command(program_of(argv[0]), tuple(argv[1:]), stdin, typed, self._machine.cwd, tuple(given))
        self._machine.effects.commands.append(command)
        if argv[0] == DOWNLOAD:
            self._machine.effects.runs_download = True
        with self._machine.deeper():
            return self._dispatch(command, argv[0])

    def _dispatch(self, command: Command, path: str) -> str:
        program = command.program
        if program in _PLAIN_UTILITIES:
            return self._utility(command)
        if program in _SHELLS:
            return self._shell(command)
        if program.lower() in ("powershell", "pwsh", "cmd"):
            return self._windows_shell(command)
        if program.lower() == "start-process":
            return self._script(started_by(command), dialect="cmd")
        if program.lower() in ("iex", "invoke-expression"):
            return self._script(" ".join(command.operands) or command.stdin, dialect="powershell")
        if dialect := _DIALECTS.get(program.rpartition(".")[2].lower() if "." in program else ""):
            return self._script(self._machine.script(path), dialect=dialect)
        if program in ("eval", "trap"):
            script = " ".join(command.args[:1] if program == "trap" else command.args) or command.stdin
            return self._script(script)
        if program in ("source", ".") and command.args:
            if is_local_settings(command.args[0]):
                self._machine.variables["ENV_FILE"] = command.args[0]
            return self._script(self._machine.script(command.args[0]))
        if program in ("xargs", "parallel"):
            return self._xargs(command)
        if program == "find":
            return self._find(command)
        if program in ("fd", "fdfind"):
            return self._find(as_find(command))
        if program in ("at", "batch"):
            return self._script(command.stdin)
        if program in ("script", "nix-shell"):
            return self._script("\n".join(command.values("-c", "-qc", "--command", "--run")))
        if "ssh" in command.operands[:2] and (remote := command.values("--command", "-c", "-C")):
            host = command.values("-a", "--app") or command.without("--command", "-c", "-C", "--zone")[-1:]
            return self._remote(Command("ssh", (*host[:1], *remote)))
        if console := _CONSOLE.search(" ".join([program, *command.operands[:2]])):
            code = command.stdin or re.sub(r"^--\w+=", "", command.args[-1])
            return self._program(f"inline.{console.lastgroup}", code)
        if program in RECIPE_FILES and command.args[:1] != ("config",):
            with self._machine.subshell():
                return self._script(recipe_of(self._machine, command))
        if program == "ansible" and not command.has("--check", "-C"):
            return self._remote(Command("ssh", (*command.operands[:1], *command.values("-a", "--args"))))
        if program in ("tmux", "screen"):
            return self._script("\n".join(arg for arg in command.args if " " in arg))
        if program in ("awk", "gawk") and "system(" in str(command):
            return self._program("inline.pl", next(arg for arg in command.args if "system(" in arg))
        if program in ("docker", "podman") and command.args[:1] == ("run",):
            return self.launch(as_on_host(command), command.stdin) or UNKNOWN
        if program == "go" and command.operands[:1] == ("run",) and command.operands[1:]:
            return self._program("main.go", self._machine.script(command.operands[1]))
        if program == "ssh":
            return self._remote(command)
        if program in _INTERPRETERS and not (
            program == "perl" and any(a.startswith(("-i", "-pi")) for a in command.args)
        ):
            return self._interpreter(command)
        if program.lower() in UTILITIES:
            return self._utility(command)
        if made := project_made_by(command):
            self._machine.make_folder(made)
        return self._file(path, command) if "/" in path else UNKNOWN

    def _utility(self, command: Command) -> str:
        printed = UTILITIES[command.program.lower()](self._machine, command)
        return UNKNOWN if printed is None else printed

    def _script(self, script: str, stdin: str = "", dialect: Dialect = "posix") -> str:
        if script.strip() == DOWNLOAD:
            self._machine.effects.runs_download = True
        return (
            UNKNOWN
            if script.strip() in ("", UNKNOWN, DOWNLOAD)
            else self._run_script(self._machine, script, stdin, dialect)
        )

    def _shell(self, command: Command) -> str:
        args = list(command.args)
        option = next((n for n, arg in enumerate(args) if _SCRIPT_OPTION.fullmatch(arg)), None)
        operands = [] if command.program == "su" else list(command.without("-o", "-euo", "-eo"))
        if option is not None:
            script, arguments = "".join(args[option + 1 : option + 2]), args[option + 3 :]
        elif "-n" in args:  # only checks the syntax
            return ""
        elif operands and not command.has("-s"):
            script, arguments = self._machine.script(operands[0]), operands[1:]
        else:
            script, arguments = command.stdin, operands
        with self._machine.subshell():
            self._machine.bind(arguments)
            return self._script(script, "" if script is command.stdin else command.stdin)

    def _windows_shell(self, command: Command) -> str:
        is_cmd = command.program.lower() == "cmd"
        options = ((n, _WINDOWS_OPTION.fullmatch(arg)) for n, arg in enumerate(command.args))
        place, option = next(((n, option) for n, option in options if option), (0, None))
        rest = command.args[place + 1 :] if option else command.without("-ExecutionPolicy", "-ep")
        first, *others = rest or (command.stdin,)
        quote = '"' if is_cmd else "'"
        script = " ".join([first, *(f"{quote}{arg}{quote}" if " " in arg else arg for arg in others)])
        if option and option["file"]:
            script = self._machine.script(first)
        elif option and option["encoded"]:
            script = b64decode(first).decode("utf-16-le")
        with self._machine.subshell():
            return self._script(script, dialect="cmd" if is_cmd else "powershell")

    def _interpreter(self, command: Command) -> str:
        script = command.stdin
        for position, arg in enumerate(command.args):
            if _CODE_OPTION.fullmatch(arg) or (command.program, arg) in (("php", "-r"), ("node", "-p")):
                script = "".join(command.args[position + 1 : position + 2])
            elif arg != "-" and (
                arg.startswith("-") or arg == "run" or command.args[position - 1] in _VALUED
            ):
                continue
            elif arg != "-":
                script = _with_arguments(self._machine.script(arg), command.args[position:])
            break
        return self._program(f"inline.{_INTERPRETERS[command.program]}", script)

    def _program(self, name: str, text: str) -> str:
        if text.strip() == DOWNLOAD:
            self._machine.effects.runs_download = True
        run_program(self._machine, name, text, self._script)
        return UNKNOWN

    def _file(self, path: str, command: Command) -> str:
        text = self._machine.script(path)
        if language_of(path, text) not in ("shell", "config"):
            return self._program(path, text)
        with self._machine.subshell():
            self._machine.bind(command.args)
            return self._script(text, command.stdin)

    def _xargs(self, command: Command) -> str:
        argv = skip_options(list(command.args), XARGS_OPTIONS)
        own = Command("xargs", command.args[: len(command.args) - len(argv)])
        listed = "".join(map(self._machine.read, own.values("-a", "--arg-file"))) or command.stdin
        items = listed.replace("\0", " ").split() or [UNKNOWN]
        if ":::" in argv:
            argv, items = argv[: argv.index(":::")], argv[argv.index(":::") + 1 :]
        slots = own.values("-I") + [arg[2:] for arg in own.args if arg.startswith("-I")]
        return self._for_each(argv, items, slots[0] if slots else "{}")

    def _for_each(self, argv: list[str], items: list[str], slot: str) -> str:
        if not slot or not any(slot in arg for arg in argv):
            return self.launch(argv + items if argv else [], "")
        for item in items:
            self._machine.spend(sum(len(arg) + arg.count(slot) * len(item) for arg in argv))
            with self._machine.repeating():
                self.launch([arg.replace(slot, item) for arg in argv], "")
        return UNKNOWN

    def _find(self, command: Command) -> str:
        args, found = list(command.args), found_by(command)
        if "-delete" in args:  # a test that comes after it holds nothing back
            for path in found_by(Command("find", command.args[: args.index("-delete")])):
                self._machine.delete(path, recursive=True)
        start = None
        for position, arg in enumerate([*args, ";"]):
            if arg in ("-exec", "-execdir", "-ok"):
                start = position + 1
            elif arg in (";", "+") and start:
                argv, start = args[start:position], None
                # `find` does the descending, so a plain `rm` reaches as far as `rm -r`.
                self._for_each([*argv, "-r"] if argv[:1] == ["rm"] else argv, found, "{}")
        return "\n".join(found) + "\n"

    def _remote(self, command: Command) -> str:
        host, *argv = skip_options(list(command.args), SSH_OPTIONS) or [""]
        self._machine.effects.urls.append(f"ssh://{host}")
        with self._machine.subshell():
            self._machine.cwd = "~remote"
            self._machine.variables["SSH_HOST"] = host
            return self._script(" ".join(argv), command.stdin) if argv else self._script(command.stdin)
