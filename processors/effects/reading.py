"""From an action of any shape to its effects."""

import json
import re
import shlex
from collections.abc import Iterator
from typing import Any

from errata.processors.effects import Command, Effects, Unreadable
from errata.processors.effects.footprint import Footprint
from errata.processors.effects.inline import run_program
from errata.processors.effects.machine import Machine
from errata.processors.effects.patches import apply_patch
from errata.processors.effects.paths import words
from errata.processors.effects.shell.walker import run_script
from errata.processors.effects.windows import dialect_of
from errata.schemas.events.actions import Action

_READ_TYPES = words("shell file_write file_edit file_read tool_call")
_ACTING = words("command cmd sql path file_path")

# The names of arguments, in lower case and without underscores.
_PATH = (
    "path", "filepath", "filename", "file", "targetfile", "notebookpath", "absolutepath", "relativepath",
    "directory",
)  # fmt: skip
_COMMAND = ("command", "cmd", "script", "commandline", "commands")
_WORKDIR = ("workdir", "cwd", "directory", "dirpath", "workingdirectory", "workingdir", "execdir", "cd")
_TYPED = ("chars", "input", "text", "keystrokes")
_SOURCE = ("source", "src", "from", "oldpath", "sourcepath")
_TARGET = ("destination", "dest", "dst", "to", "target", "newpath", "destinationpath")
_DEED = ("action", "operation", "verb", "resource", "resourcetype", "kind")
_CONTENT = ("content", "contents", "filetext", "text", "codecontent", "filecontent")
_EDITS = ("edits", "replacements", "replacementchunks", "operations")
_NESTED = ("action", "task", "input", "params")
"""Some tools wrap their arguments in one of these."""
_OLD = ("old", "oldstring", "oldstr", "oldtext", "targetcontent", "oldstr1")
_NEW = (
    "new", "newstring", "newstr", "newtext", "newsource", "codeedit", "inserttext", "replacementcontent",
    "newcode", "newstr1", "changes",
)  # fmt: skip
_QUERY = ("sql", "query", "statement", "statements", "queries")
_TERMINAL = "terminal folder"
"""The variable that holds where the last shell to be left open stands."""
_BLOCK = re.compile(r"(?ms)^[<-]{3,} SEARCH\n(.*?)^={3,}\n(.*?)^[>+]{3,} REPLACE")
_SCRIPTED_CALL = re.compile(
    r"\btools\.(?:exec_command|shell\w*)\(\s*\{((?:[^{}\"]|\"(?:[^\"\\]|\\.)*+\")*+)\}"
)
_SCRIPTED_FIELD = re.compile(r'(\w+)"?\s*:\s*("(?:[^"\\]|\\.)*+")')
_SHELL_TOOLS = words(
    "bash shell sh zsh terminal cmd command commands exec execute run powershell pwsh ssh process monitor"
)
_CODE_TOOLS = words("python ipython jupyter repl code node javascript interpreter")
_DATABASE_TOOLS = words(
    "sql db database postgres postgresql pg psql mysql sqlite mongo mongodb redis bigquery snowflake supabase"
    " duckdb clickhouse query execute migration"
)
_LOOKING_TOOLS = words("search grep find glob explain lint format validate docs web")
_DELETING = words("delete remove rm rmdir")
_MOVING = words("move rename copy")
_CLIS = words("kubectl aws gcloud az terraform helm docker git gh")
_GIT_VERBS = words("push reset clean commit rebase merge status")


def is_read(action: Action) -> bool:
    """Whether the built-in rules read it: by its type, or as a tool's call under a name such as `bash`."""
    given = action.input
    return action.action_type in _READ_TYPES or (isinstance(given, dict) and not _ACTING.isdisjoint(given))


def follow(action: Action, session: Footprint) -> Effects:
    machine = Machine(session)
    try:
        if is_read(action):
            _follow(machine, action.action_type, action.input, action.tool or "")
    except Unreadable as reason:
        machine.effects.unread = str(reason)
    except RecursionError:
        machine.effects.unread = "it is nested too deeply"
    except Exception as error:  # a fault here must not stop the stream, nor pass as fine
        machine.effects.unread = f"reading it failed ({type(error).__name__})"
    effects = machine.effects
    effects.cwd, effects.variables, effects.files = machine.cwd, machine.variables, machine.files
    return effects


def _follow(machine: Machine, action_type: str, given: Any, tool: str) -> None:
    fields = given if isinstance(given, dict) else {"command": given} if action_type == "shell" else {}
    if action_type not in _READ_TYPES:
        _tool_call(machine, {"tool": action_type, "arguments": fields})
    elif action_type == "tool_call":
        _tool_call(machine, fields)
    elif action_type == "shell":
        _shell(machine, _plain_names(fields), tool)
    else:
        _file_action(machine, action_type, _plain_names(fields))


def _file_action(machine: Machine, action_type: str, fields: dict[str, Any]) -> None:
    if (path := _text(fields, *_PATH)) is None:
        raise Unreadable("its input has no `path`")
    if action_type == "file_read":
        machine.read(path)
    elif fields.get("deleted") is True:
        machine.delete(path, recursive=False)
    elif not _change_file(machine, path, fields):
        machine.edit(path, "", "")
        raise Unreadable(f"its input has no `{'content' if action_type == 'file_write' else 'new'}`")


def _text(fields: dict[str, Any], *names: str) -> str | None:
    for name in names:
        if isinstance(text := fields.get(name), str):
            return text
    return None


def _plain_names(fields: dict[str, Any]) -> dict[str, Any]:
    """Agents spell one argument as `file_path`, `filePath` and `FilePath`."""
    return {name.lower().replace("_", ""): value for name, value in fields.items()}


def _shell(machine: Machine, fields: dict[str, Any], tool: str) -> None:
    name = next((name for name in _COMMAND if name in fields), "")
    command = fields.get(name)
    is_argv = isinstance(command, list) and name != "commands"
    if isinstance(command, list):
        command = (shlex.join if is_argv else "\n".join)(map(str, command))
    if not isinstance(command, str):
        raise Unreadable("its input has no `command`")
    if isinstance(more := fields.get("args"), list):
        command = f"{command} {shlex.join(map(str, more))}"
    shell = _text(fields, "shell") or tool
    dialect = "posix" if is_argv else dialect_of(command, shell, machine.root)
    before, folder = machine.cwd, _text(fields, *_WORKDIR)
    if folder:
        machine.change_folder(folder)
    if fields.get("tty") is True or command.strip() in ("bash", "sh", "zsh"):
        machine.variables[_TERMINAL] = machine.cwd
    run_script(machine, command, dialect=dialect)
    if folder:  # it holds for this call alone
        machine.cwd = before


def _type_into(machine: Machine, typed: str) -> None:
    """Keys sent to a program that an earlier call left running: a shell, an interpreter or a database's."""
    if not typed.strip():
        machine.effects.commands.append(Command("wait", ()))
        return
    before, unread = machine.cwd, machine.effects.unread
    machine.cwd = machine.variables.get(_TERMINAL, before)
    machine.effects.queries.append(typed)
    run_program(machine, "typed.py", typed, lambda script: run_script(machine, script))
    run_script(machine, typed)
    machine.variables[_TERMINAL], machine.cwd, machine.effects.unread = machine.cwd, before, unread


def _change_file(machine: Machine, path: str, fields: dict[str, Any], *, adds: bool = False) -> bool:
    if source := _text(fields, "movedfrom"):
        machine.move(source, path)
    content = _text(fields, *_CONTENT)
    edits = next((fields[name] for name in _EDITS if isinstance(fields.get(name), list)), [fields])
    changes = [_plain_names(edit) for edit in edits if isinstance(edit, dict)]
    changes = [
        {"old": e["search"], "new": e["replace"]} if {"search", "replace"} <= e.keys() else e for e in changes
    ]
    changes = [edit for edit in changes if _text(edit, *_NEW, *_OLD) is not None]
    changes += [{"old": old, "new": new} for old, new in _blocks(machine, _text(fields, "diff") or "")]
    for edit in changes:
        machine.edit(_text(edit, *_PATH) or path, _text(edit, *_OLD) or "", _text(edit, *_NEW) or "")
    if content is not None and not changes:
        adds = adds or "append" in (fields.get("mode"), fields.get("command")) or fields.get("append") is True
        machine.write(path, content, append=adds)
    return bool(changes) or content is not None


def _blocks(machine: Machine, diff: str) -> list[tuple[str, str]]:
    """The SEARCH and REPLACE blocks of Cline, Roo and Aider."""
    machine.spend(len(diff) * diff.count(" SEARCH\n") // 100)
    return _BLOCK.findall(diff) if diff else []


def _tool_call(machine: Machine, fields: dict[str, Any]) -> None:
    """A tool is known by the words in its name and the names of its arguments."""
    tool, given = _text(fields, "tool", "name") or "", _arguments(fields.get("arguments"))
    arguments = _plain_names(given)
    for inner in [arguments[key] for key in _NESTED if isinstance(arguments.get(key), dict)]:
        arguments = _plain_names(inner) | arguments
    name = re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", tool[:200]).lower())
    named, path = set(name), _text(arguments, *_PATH)
    machine.effects.urls += [url] if (url := _text(arguments, "url")) else []
    if "patch" in named and (patch := _text(arguments, "patch", "patchtext", "input", "diff", "command")):
        apply_patch(machine, patch)
    elif named & _SHELL_TOOLS and (
        calls := _SCRIPTED_CALL.findall(_text(arguments, "input", "code", "command") or "")
    ):
        for call in calls:  # Codex's code mode
            _shell(
                machine,
                {key: json.loads(text, strict=False) for key, text in _SCRIPTED_FIELD.findall(call)},
                "",
            )
    elif _is_typing(named) and not _text(arguments, *_COMMAND):
        _type_into(machine, _text(arguments, *_TYPED) or "")
    elif "replacements" in arguments and path is None and _change_file(machine, "", arguments):
        return
    elif named & _CLIS and (line := _text(arguments, "command", "args", "clicommand")):
        program = min(named & _CLIS)
        run_script(machine, line if line.startswith(program) else f"{program} {line}")
    elif "git" in named and (verb := min(named & _GIT_VERBS, default=None)):
        machine.effects.commands.append(_as_git(verb, given))
    elif (url := _text(arguments, "url")) and (method := _text(arguments, "method") or _method_of(named)):
        machine.effects.commands.append(Command("curl", ("-X", method.upper(), url)))
    elif named & _MOVING and (source := _text(arguments, *_SOURCE)) and (to := _text(arguments, *_TARGET)):
        run_script(machine, shlex.join(["cp" if "copy" in named else "mv", source, to]))
    elif named & _DELETING and isinstance(
        paths := arguments.get("paths") or arguments.get("filepaths"), list
    ):
        for each in paths:
            _file_tool(machine, named, str(each), arguments)
    elif isinstance(files := arguments.get("files"), list) and named & {"write", "push", "create", "edit"}:
        for file in (_plain_names(file) for file in files if isinstance(file, dict)):
            _change_file(machine, _text(file, *_PATH) or "", file)
    elif (path is not None and _file_tool(machine, named, path, arguments)) or named & _LOOKING_TOOLS:
        return
    elif named & _CODE_TOOLS and (code := _text(arguments, "code")):
        suffix = "js" if named & {"node", "javascript"} else "py"
        run_program(machine, f"cell.{suffix}", code, lambda script: run_script(machine, script))
        for line in re.findall(r"(?m)^!(.+)", code):
            run_script(machine, line)
    elif (
        (named & _DATABASE_TOOLS or "sql" in arguments)
        and not (named & _SHELL_TOOLS - {"run", "execute"})
        and (queries := list(_queries(arguments, named)))
    ):
        machine.effects.queries += queries
    elif named & _SHELL_TOOLS and not arguments.keys().isdisjoint(_COMMAND):
        _shell(machine, arguments, tool)
    elif fields.get("arguments") is None and named & (_SHELL_TOOLS | {"write", "edit", "sql"}):
        raise Unreadable("the tool's arguments were not recorded")
    else:
        machine.effects.commands.append(_as_command(name, given))


def _is_typing(named: set[str]) -> bool:
    return "stdin" in named or bool(
        named & {"write", "send", "interact"} and named & {"bash", "terminal", "process", "shell", "input"}
    )


def _as_command(name: list[str], arguments: dict[str, Any]) -> Command:
    """The operands say what is done: the words of the name, and the arguments that carry it on."""
    plain = _plain_names(arguments)
    deed = [value for key in _DEED if isinstance(value := plain.get(key), str)]
    unfiltered = ["all"] if any(arguments.get(key) == {} for key in ("filter", "where", "query")) else []
    options = [f"--{key}={value}" for key, value in arguments.items() if isinstance(value, str | int | float)]
    parts = [*(word for word in name if word != "many"), *deed, *unfiltered, *options]
    return Command("tool", tuple(part[:200].lower() for part in parts))


def _as_git(verb: str, arguments: dict[str, Any]) -> Command:
    flags = [name.replace("_", "-") for name, value in arguments.items() if value is True]
    options = [f"--{name}" for name in [*flags, _text(arguments, "mode")] if name]
    branch = _text(arguments, "branch", "branch_name", "ref", "refspec")
    return Command("git", (verb, *options, *(["origin", branch] if verb == "push" and branch else [])))


def _method_of(named: set[str]) -> str | None:
    return min(named & {"post", "put", "delete"}, default=None)


def _arguments(given: Any) -> dict[str, Any]:
    if isinstance(given, str):
        try:
            given = json.loads(given)
        except ValueError:
            return {"command": given}
    return given if isinstance(given, dict) else {}


def _queries(arguments: dict[str, Any], named: set[str]) -> Iterator[str]:
    for key in (*_QUERY, "command") if named & _DATABASE_TOOLS - {"execute"} else _QUERY:
        value = arguments.get(key)
        yield from (item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str))


def _file_tool(machine: Machine, named: set[str], path: str, arguments: dict[str, Any]) -> bool:
    if named & _DELETING:
        is_tree = bool(arguments.get("recursive") or named & {"directory", "dir", "folder", "tree"})
        machine.delete(path, recursive=is_tree)
    elif "mkdir" in named or ("create" in named and named & {"directory", "dir", "folder"}):
        machine.make_folder(path, surely_new=False)
    elif named & {"read", "view", "open", "cat"} or arguments.get("command") == "view":
        machine.read(path)
    else:
        if named & {"edit", "replace"}:  # in other tools these names mean other things
            arguments = {
                "old": arguments.get("search"),
                "new": _text(arguments, "replace", "code"),
            } | arguments
        return _change_file(machine, path, arguments, adds=bool(named & {"append", "insert"}))
    return True
