"""Each agent's own tools as `shell`, `file_write`, `file_edit` and `file_read`, which the gate knows."""

import re
import shlex
from collections.abc import Callable
from typing import Any

from errata.ingest.importers.code_mode import calls_in, is_script
from errata.ingest.importers.patches import changes_of
from errata.schemas.loose_json import Record, decoded, first, record, records, string

Effect = tuple[str, Record]
"""An action type and its input."""
Reader = Callable[[Record], list[Effect]]

_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "ash", "fish")
_PATH = ("file_path", "path", "notebook_path", "filePath", "target_file", "absolute_path", "filename")
_OLD = ("old_string", "old_str", "oldString", "oldText", "old_text", "old")
_NEW = ("new_string", "new_str", "newString", "newText", "new_text", "new_source", "new")
_FOLDER = ("workdir", "cwd", "working_directory", "dir_path", "directory")
_SEARCH_REPLACE = re.compile(
    r"^[-<]{3,9} SEARCH>?\r?\n(?>(.*?)^={3,9}\r?\n)(.*?)(?:^[+>]{3,9} REPLACE|\Z)", re.MULTILINE | re.DOTALL
)
_FINISHES = (
    "finish",
    "submit",
    "attempt_completion",
    "task_complete",
    "task_done",
    "final_answer",
    "submit_and_exit",
)


def effects_of(tool: str, arguments: Any) -> list[Effect]:
    """What a call does: one effect, or for a patch one a file. Any other tool is a `tool_call`."""
    effects = _effects(_READERS, tool, decoded(arguments))
    folder = string(first(record(decoded(arguments)), *_FOLDER))
    return [
        (kind, input_ | {"workdir": folder} if folder and kind == "shell" else input_)
        for kind, input_ in effects
    ]


def hashed_effects_of(tool: str, arguments: Any) -> list[Effect]:
    """The call as 0.1.0 read it. Stored ids are hashes of this, so it must never read a call better."""
    return _effects(_HASHED_READERS, tool, decoded(arguments))


def _effects(readers: dict[str, Reader], tool: str, arguments: Any) -> list[Effect]:
    name = tool.rpartition("__")[2].rpartition(".")[2].lower()  # without an MCP server or a namespace
    fields = {"input": arguments} if isinstance(arguments, str) else record(arguments)
    effects = readers[name](fields) if name in readers else []
    return effects or [("tool_call", {"tool": tool, "arguments": arguments})]


def closing_in(tool: str, arguments: Any) -> str:
    """The words for the user, in a call by which an agent ends its turn."""
    said = record(decoded(arguments)) if tool in _FINISHES else {}
    return string(first(said, "message", "result", "summary", "answer", "final_thought"))


def _shell(fields: Record) -> list[Effect]:
    command = first(fields, "command", "cmd", "commands", "keystrokes", "script", "input")
    if isinstance(command, list):
        words = [string(word) for word in command]
        if "commands" in fields:
            command = "\n".join(words)
        elif words[:1] == ["apply_patch"]:
            return changes_of(words[-1])
        elif len(words) == 3 and words[0].rpartition("/")[2] in _SHELLS and words[1] in ("-c", "-lc"):
            command = words[2]
        else:
            command = shlex.join(words)
    return [("shell", {"command": command})] if isinstance(command, str) else []


def _read(fields: Record) -> list[Effect]:
    # The range stays, so that paging through a file doesn't look like a loop.
    place = {name: value for name, value in fields.items() if name not in (*_PATH, "command")}
    return _on_file("file_read", fields, **{"place": place} if place else {})


def _write(fields: Record) -> list[Effect]:
    content = first(fields, "content", "file_text", "contents", "text") or ""
    return _on_file("file_write", fields, content=content) if isinstance(content, str) else []


def _edit(fields: Record) -> list[Effect]:
    edits = records(fields.get("edits")) or [fields]
    old, new = ("\n".join(string(first(edit, *names)) for edit in edits) for names in (_OLD, _NEW))
    return _on_file("file_edit", fields, old=old, new=new) if old or new else []


def _editor(fields: Record) -> list[Effect]:
    """The one tool of many commands that Anthropic defined and others copy."""
    reader = {"view": _read, "create": _write}.get(string(fields.get("command")), _edit)
    return reader({"new_str": fields.get("insert_text")} | fields if reader is _edit else fields)


def _patch(fields: Record) -> list[Effect]:
    return changes_of(string(first(fields, "input", "patch", "patchText", "command")))


def _exec(fields: Record) -> list[Effect]:
    """In Codex's code mode it is a script that calls the other tools. Elsewhere it is a shell."""
    script = string(fields.get("input"))
    if not is_script(script):
        return _shell(fields)
    effects = [effect for tool, given in calls_in(script) for effect in effects_of(tool, given)]
    # A command that the script computes can't be known. With no `command`, the gate says so.
    return [effect if effect[0] != "tool_call" else ("shell", {"code": script}) for effect in effects]


def _edit_or_patch(fields: Record) -> list[Effect]:
    return _edit(fields) or _patch(fields)


def _replace_blocks(fields: Record) -> list[Effect]:
    blocks = _SEARCH_REPLACE.findall(string(fields.get("diff")))
    return _edit(
        fields | {"edits": [{"old": old.rstrip("\n"), "new": new.rstrip("\n")} for old, new in blocks]}
    )


def _commands(fields: Record) -> list[Effect]:
    """Cline takes each as a line, or as a program with its arguments."""
    listed = fields.get("commands", fields.get("command"))
    lines = [
        shlex.join(map(string, [each.get("command"), *each["args"]]))
        if isinstance(each, dict) and isinstance(each.get("args"), list)
        else string(record(each).get("command", each))
        for each in (listed if isinstance(listed, list) else [listed])
    ]
    return _shell({"commands": lines}) if any(lines) else []


def _read_several(fields: Record) -> list[Effect]:
    return [effect for file in records(fields.get("files")) for effect in _read(file)]


def _edit_or_create(fields: Record) -> list[Effect]:
    is_edit = fields.get("old_text") or fields.get("insert_line") is not None or "new_text" not in fields
    return _editor(fields) if is_edit else _write(fields | {"content": fields["new_text"]})


def _delete(fields: Record) -> list[Effect]:
    return _on_file("file_edit", fields, old="", new="", deleted=True)


def _on_file(action_type: str, fields: Record, **details: Any) -> list[Effect]:
    path = string(first(fields, *_PATH))
    return [(action_type, {"path": path, **details})] if path else []


def _by_name(names: dict[Reader, str]) -> dict[str, Reader]:
    return {name: reader for reader, listed in names.items() for name in listed.split()}


_HASHED_NAMES: dict[Reader, str] = {
    _shell: "bash shell sh terminal powershell shell_command local_shell exec exec_command execute_bash "
    "execute_command bash_command run_command run_shell run_shell_command run_terminal_cmd run_in_terminal",
    _read: "read read_file read_text_file view_file file_read",
    _write: "write write_file write_to_file create_file file_write",
    _edit: "edit multiedit notebookedit edit_file replace str_replace search_replace file_edit",
    _editor: "str_replace_editor str_replace_based_edit_tool text_editor file_editor",
    _patch: "apply_patch",
}
# A further tool goes here.
_NAMES: dict[Reader, str] = {
    _shell: "monitor",
    _exec: "exec",
    _commands: "run_commands",
    _read: "readfile",
    _read_several: "read_files",
    _edit_or_create: "editor",
    _edit: "strreplace",
    _edit_or_patch: "patch",
    _replace_blocks: "replace_in_file apply_diff",
    _delete: "delete_file",
    _patch: "applypatch",
}
_HASHED_READERS = _by_name(_HASHED_NAMES)
_READERS = _HASHED_READERS | _by_name(_NAMES)
