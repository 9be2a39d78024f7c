"""From an action of any shape to its effects."""

import json
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from errata.processors.effects import Command, Effects, Unreadable
from errata.processors.effects.footprint import Footprint
from errata.processors.effects.inline import run_program
from errata.processors.effects.machine import Machine
from errata.processors.effects.patches import apply_patch
from errata.processors.effects.paths import words
from errata.processors.effects.shell.walker import run_script
from errata.schemas.events.actions import Action

_READ_TYPES = words("shell file_write file_edit file_read tool_call")
_ACTING = words("command cmd sql path file_path")

_PATH = (
    "path", "file_path", "filePath", "filename", "file", "target_file", "notebook_path", "absolute_path",
    "directory",
)  # fmt: skip
_SOURCE = ("source", "src", "from", "old_path", "source_path")
_TARGET = ("destination", "dest", "dst", "to", "target", "new_path", "destination_path")
_DEED = ("action", "operation", "verb", "resource", "resource_type", "resourceType", "kind")
_CONTENT = ("content", "contents", "file_text", "text")
_OLD = ("old", "old_string", "old_str", "oldText", "oldString", "old_text")
_NEW = (
    "new", "new_string", "new_str", "newText", "newString", "new_text", "new_source", "code_edit",
    "insert_text",
)  # fmt: skip
_QUERY = ("sql", "query", "statement", "statements", "queries")
_SHELL_TOOLS = words(
    "bash shell sh zsh terminal cmd command commands exec execute run powershell ssh process"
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
_GIT_VERBS = words("push reset clean commit rebase merge")


def is_read(action: Action) -> bool:
    """Whether the built-in rules read it: by its type, or as a tool's call under a name such as `bash`."""
    given = action.input
    return action.action_type in _READ_TYPES or (isinstance(given, dict) and not _ACTING.isdisjoint(given))


def follow(action: Action, session: Footprint) -> Effects:
    machine = Machine(session)
    try:
        if is_read(action):
            _follow(machine, action.action_type, action.input)
    except Unreadable as reason:
        machine.effects.unread = str(reason)
    except RecursionError:
        machine.effects.unread = "it is nested too deeply"
    except Exception as error:  # a fault here must not stop the stream, nor pass as fine
        machine.effects.unread = f"reading it failed ({type(error).__name__})"
    return replace(machine.effects, cwd=machine.cwd, variables=machine.variables, files=machine.files)


def _follow(machine: Machine, action_type: str, given: Any) -> None:
    fields = given if isinstance(given, dict) else {"command": given} if action_type == "shell" else {}
    if action_type not in _READ_TYPES:
        _tool_call(machine, {"tool": action_type, "arguments": fields})
    elif action_type == "tool_call":
        _tool_call(machine, fields)
    elif action_type == "shell":
        _shell(machine, fields)
    elif (path := _text(fields, *_PATH)) is None:
        raise Unreadable("its input has no `path`")
    elif action_type == "file_read":
        machine.read(path)
    elif fields.get("deleted") is True:
        machine.delete(path, recursive=False)
    elif not _change_file(machine, path, fields):
        machine.edit(path, "", "")
        raise Unreadable(f"its input has no `{'content' if action_type == 'file_write' else 'new'}`")


def _text(fields: dict[str, Any], *names: str) -> str | None:
    return next((fields[name] for name in names if isinstance(fields.get(name), str)), None)


def _shell(machine: Machine, fields: dict[str, Any]) -> None:
    command = next((fields[name] for name in ("command", "cmd", "script") if name in fields), None)
    if isinstance(command, list):
        command = shlex.join(map(str, command))
    if not isinstance(command, str):
        raise Unreadable("its input has no `command`")
    if folder := _text(fields, "workdir", "cwd"):
        machine.change_folder(folder)
    run_script(machine, command)


def _change_file(machine: Machine, path: str, fields: dict[str, Any]) -> bool:
    if source := _text(fields, "moved_from"):
        machine.move(source, path)
    content, edits = _text(fields, *_CONTENT), fields.get("edits")
    changes = [edit for edit in (edits if isinstance(edits, list) else [fields]) if isinstance(edit, dict)]
    changes = [edit for edit in changes if _text(edit, *_NEW, *_OLD) is not None]
    for edit in changes:
        machine.edit(path, _text(edit, *_OLD) or "", _text(edit, *_NEW) or "")
    if content is not None and not changes:
        machine.write(path, content, append=fields.get("mode") == "append")
    return bool(changes) or content is not None


def _tool_call(machine: Machine, fields: dict[str, Any]) -> None:
    """A tool is known by the words in its name and the names of its arguments."""
    tool, arguments = _text(fields, "tool", "name") or "", _arguments(fields.get("arguments"))
    name = re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", tool[:200]).lower())
    named, path = set(name), _text(arguments, *_PATH)
    machine.effects.urls += [url] if (url := _text(arguments, "url")) else []
    if "patch" in named and (patch := _text(arguments, "patch", "input", "diff", "command")):
        apply_patch(machine, patch)
    elif named & _CLIS and (line := _text(arguments, "command", "args", "cli_command")):
        program = min(named & _CLIS)
        run_script(machine, line if line.startswith(program) else f"{program} {line}")
    elif "git" in named and (verb := min(named & _GIT_VERBS, default=None)):
        machine.effects.commands.append(_as_git(verb, arguments))
    elif (url := _text(arguments, "url")) and (method := _text(arguments, "method") or _method_of(named)):
        machine.effects.commands.append(Command("curl", ("-X", method.upper(), url)))
    elif named & _MOVING and (source := _text(arguments, *_SOURCE)) and (to := _text(arguments, *_TARGET)):
        run_script(machine, shlex.join(["cp" if "copy" in named else "mv", source, to]))
    elif named & _DELETING and isinstance(paths := arguments.get("paths"), list):
        for each in paths:
            _file_tool(machine, named, str(each), arguments)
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
    elif named & _SHELL_TOOLS and not arguments.keys().isdisjoint(("command", "cmd", "script")):
        _shell(machine, arguments)
    elif fields.get("arguments") is None and named & (_SHELL_TOOLS | {"write", "edit", "sql"}):
        raise Unreadable("the tool's arguments were not recorded")
    else:
        machine.effects.commands.append(_as_command(name, arguments))


def _as_command(name: list[str], arguments: dict[str, Any]) -> Command:
    """The operands say what is done: the words of the name, and the arguments that carry it on."""
    deed = [value for key in _DEED if isinstance(value := arguments.get(key), str)]
    unfiltered = ["all"] if any(arguments.get(key) == {} for key in ("filter", "where", "query")) else []
    options = [f"--{key}={value}" for key, value in arguments.items() if isinstance(value, str | bool)]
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
    elif named & {"read", "view", "open", "cat"} or arguments.get("command") == "view":
        machine.read(path)
    else:
        return _change_file(machine, path, arguments)
    return True
