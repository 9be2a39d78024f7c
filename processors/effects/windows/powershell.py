"""Walks a PowerShell script in the order that it would run. Values are text; a list has an item a line."""

import re
from typing import TYPE_CHECKING

from errata.processors.effects import UNKNOWN
from errata.processors.effects.machine import Machine
from errata.processors.effects.paths import words
from errata.processors.effects.shell.parser import parse
from errata.processors.effects.windows import Launch, environment

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_ITEMS = 50

_ALIASES = {
    alias: cmdlet
    for cmdlet, aliases in {
        "Remove-Item": "rm ri del erase rd rmdir",
        "Get-ChildItem": "ls dir gci",
        "Get-Item": "gi",
        "Get-Content": "cat gc type",
        "Set-Content": "sc",
        "Add-Content": "ac",
        "Clear-Content": "clc",
        "Set-Location": "cd chdir sl",
        "Move-Item": "mv move mi",
        "Copy-Item": "cp copy cpi",
        "Rename-Item": "ren rni",
        "New-Item": "ni",
        "mkdir": "md",
        "Where-Object": "? where",
        "ForEach-Object": "% foreach",
        "Select-Object": "select",
        "Sort-Object": "sort",
        "Write-Output": "echo write",
        "Tee-Object": "tee",
        "Get-Process": "ps gps",
        "Start-Process": "start saps",
    }.items()
    for alias in aliases.split()
}
_SAME = words("fullname path pspath name source providerpath tostring trim trimend")
"""The members that leave a path as it is."""
_WHOLE = ("command", "variable", "expandable_string_literal", "expandable_here_string_literal")
_JOINED = words("expandable_bareword concatenated_command_argument path_command_name command_name_expr")
_LISTS = words("bareword_argument_list array_literal_expression argument_expression_list")
_ESCAPE = re.compile(r'`(.)|"(")', re.DOTALL)
_BARE_WORD = re.compile(r"(?<= )(?:--(?= )|--[\w-]++=[^\s'\";|(){}$]++(?![\"'({$])|\w++@\{\w++\})")
"""A program's arguments that the grammar lacks: `--`, `--glob=!a`, and git's `stash@{0}`."""
_FOLDER_NAMES = {"userprofile": "~", "mydocuments": "~/Documents", "mypictures": "~/Pictures"}


def run_powershell(machine: Machine, script: str, launch: Launch) -> str:
    # A POSIX shell leaves `$env:X` as `${env}:X`.
    script = script.replace("${env}:", "$env:").replace("\r\n", "\n")
    tree = parse(data := script.encode(errors="replace") + b"\n", "pwsh")
    if tree.has_error and _BARE_WORD.search(script):
        tree = parse(data := _BARE_WORD.sub(r"'\g<0>'", script).encode(errors="replace") + b"\n", "pwsh")
    if tree.has_error:
        machine.effects.unread = "part of it is not PowerShell syntax that the parser knows"
    return _Walker(machine, data, launch).value(tree)


class _Walker:
    def __init__(self, machine: Machine, script: bytes, launch: Launch) -> None:
        self._machine, self._script, self._launch = machine, script, launch
        self._replacements: list[tuple[str, str]] = []
        """What `-replace` has done to a text that is yet to be written."""

    def value(self, node: "Node") -> str:
        while node.child_count == 1 and node.type not in _WHOLE:  # each level of precedence is a node
            node = node.children[0]
        with self._machine.deeper():
            text = self._value(node)
        self._machine.spend(len(text))
        return text

    def _value(self, node: "Node") -> str:
        parts = [part for part in node.named_children if part.type != "comment"]
        match node.type:
            case "command":
                return self._command(node, "")
            case "pipeline_chain":
                return self._pipeline(parts)
            case "variable":
                return self._variable(self._raw(node))
            case "verbatim_string_characters":
                return self._raw(node)[1:-1].replace("''", "'")
            case "verbatim_here_string_characters":
                return self._raw(node)[3:-3]
            case "expandable_string_literal":
                return self._expanded(node, quote_bytes=1)
            case "expandable_here_string_literal":
                return self._expanded(node, quote_bytes=3)
            case "assignment_expression":
                self._assign(self._raw(parts[0]).rpartition("]")[2], self.value(parts[-1]))
            case "hash_entry":  # as the arguments that `@name` spreads
                return f"-{self._raw(parts[0])}\n{self.value(parts[1])}"
            case "comparison_expression" if self._raw(node.children[1]).lower().endswith("replace"):
                return self._replaced(self.value(parts[0]), self.value(parts[-1]))
            case "foreach_statement":
                *_, name, items, body = parts
                self._for_each(self._raw(name), self.value(items), body)
            case "function_statement":
                self._machine.variables[f"function {self._raw(parts[0]).lower()}"] = self._raw(node)
            case "member_access":
                return self.value(parts[0]) if self._raw(parts[-1]).lower() in _SAME else UNKNOWN
            case "invocation_expression":
                return self._method(parts)
            case "additive_expression":
                return "".join(map(self.value, parts))
            case "comment" | "empty_statement" | "pipeline_chain_tail":
                pass
            case kind if kind in _JOINED:
                return "".join(map(self.value, parts))
            case _:
                return (
                    "\n".join(filter(None, map(self.value, parts))) if node.child_count else self._raw(node)
                )
        return ""

    def _raw(self, node: "Node") -> str:
        return self._script[node.start_byte : node.end_byte].decode(errors="replace").strip(" ")

    def _replaced(self, text: str, arguments: str) -> str:
        pattern, _, new = arguments.partition("\n")
        old = re.sub(r"\\(\W)", r"\1", pattern)
        self._replacements.append((old, new))
        return text if UNKNOWN in text else f"{text}\n{new}" if "\n" in text else UNKNOWN

    def _variable(self, spelled: str) -> str:
        name = spelled.strip("@${}").lower()
        if name.startswith("env:") or name == "home":
            return environment(self._machine, name.removeprefix("env:"))
        if name in ("pwd", "psscriptroot"):
            return self._machine.cwd
        if name in ("true", "false", "null"):
            return f"${name}"
        name = "_" if name == "psitem" else name
        return self._machine.variables.get(f"${name}", UNKNOWN if name == "_" else f"${{{name}}}")

    def _assign(self, spelled: str, text: str) -> None:
        """`$HOME` is read-only: after `$home = "x"` it is still the profile, and `_variable` says so."""
        name = spelled.strip("${}").lower()
        self._machine.variables[name[4:].upper() if name.startswith("env:") else f"${name}"] = text

    def _expanded(self, node: "Node", quote_bytes: int) -> str:
        def literal(start: int, end: int) -> str:
            text = self._script[start:end].decode(errors="replace")
            return _ESCAPE.sub(lambda m: {"n": "\n", "t": "\t", "r": ""}.get(m[1], m[1] or m[2]), text)

        pieces, position = (
            [],
            self._script.index(b'"' if quote_bytes == 1 else b"@", node.start_byte) + quote_bytes,
        )
        for child in node.named_children:
            pieces += [literal(position, child.start_byte), self.value(child)]
            position = child.end_byte
        return "".join([*pieces, literal(position, node.end_byte - quote_bytes)])

    def _for_each(self, name: str, items: str, body: "Node") -> str:
        lines = items.strip().split("\n")
        printed = []
        self._machine.forget_counters(self._raw(body))
        for item in [*lines[:MAX_ITEMS], *filter(None, ["\n".join(lines[MAX_ITEMS:])])]:
            self._assign(name, item or UNKNOWN)
            with self._machine.repeating():
                printed.append(self.value(body))
        return "\n".join(printed)

    def _method(self, parts: list["Node"]) -> str:
        owner, name = self._raw(parts[0]).lower(), self._raw(parts[1]).lower()
        given = self.value(parts[-1]) if parts[-1].named_child_count else ""
        is_static = owner.startswith("[")
        path, _, rest = given.partition("\n") if is_static else (self.value(parts[0]), "", given)
        if name in ("delete", "deletedirectory"):
            self._machine.delete(path, recursive="$true" in rest or name != "delete")
        elif name in ("writealltext", "writealllines", "appendalltext"):
            self._machine.write(path, rest, append=name.startswith("append"))
        elif name == "kill":
            self._launch(["Stop-Process"], path)
        elif name == "getfolderpath":
            return _FOLDER_NAMES.get(path.lower(), f"~/{path}")
        elif name == "downloadstring":
            return self._launch(["irm", rest], "")
        return {"gettemppath": "/tmp/", "combine": given.replace("\n", "/")}.get(
            name, path if name in _SAME else UNKNOWN
        )

    def _pipeline(self, parts: list["Node"]) -> str:
        text = ""
        for part in parts:
            if part.type == "command":
                text = self._command(part, text)
            elif part.type.startswith("redirection"):
                text = self._redirect(part.named_children if part.type == "redirections" else [part], text)
            else:
                text = self.value(part)
        return text

    def _command(self, node: "Node", stdin: str) -> str:
        *_, head = (part for part in node.named_children if part.type != "command_elements")
        elements = [
            e for part in node.named_children if part.type == "command_elements" for e in part.named_children
        ]
        name = self.value(head).replace("\\", "/")
        name = _ALIASES.get(name.lower(), name)
        argv, blocks, outputs = [name], [], []
        for element in elements:
            if element.type == "redirection":
                outputs.append(element)
            elif self._raw(element).startswith("{"):
                blocks.append(element)
                argv += self._raw(element).split()
            elif element.type != "command_argument_sep":
                argv += self._arguments(element, is_cmdlet="-" in name)
        if self._raw(head).startswith("{"):  # it has just run
            return name
        if f"function {name.lower()}" in self._machine.variables:
            return self._redirect(outputs, self._call(name.lower(), argv[1:]))
        if name.lower() in ("set-content", "out-file") and self._writes_back(argv[1:]):
            return ""
        printed = self._launch(argv, stdin)
        if name.lower() != "where-object" and blocks:
            printed = "\n".join(self._for_each("_", stdin, block) for block in blocks)
        return self._redirect(outputs, printed)

    def _writes_back(self, arguments: list[str]) -> bool:
        """`(Get-Content a) -replace old, new | Set-Content a` is an edit."""
        machine, replacements, self._replacements = self._machine, self._replacements, []
        paths = [path for path in arguments if replacements and machine.locate(path) in machine.effects.reads]
        for old, new in replacements if paths else ():
            machine.edit(paths[0], old, new)
        return bool(paths)

    def _arguments(self, element: "Node", *, is_cmdlet: bool) -> list[str]:
        text = self.value(element)
        if element.type in _LISTS:
            return [text.replace("\n", ",")]
        if re.fullmatch(r"@\w+", self._raw(element)):
            return text.split("\n")
        return [text] if is_cmdlet or self._raw(element)[:1] in "'\"@" else text.split("\n")

    def _call(self, name: str, arguments: list[str]) -> str:
        variables = self._machine.variables
        definition = variables.pop(f"function {name}")  # taken out while it runs, so that it can't recurse
        head, _, body = definition.partition("{")
        declared = re.match(r"(?is)\s*param\s*\((.*?)\)\s*(?:\n|;|(?=[A-Z]))", body)
        given = [argument for argument in arguments if not argument.startswith("-")]
        for parameter, text in zip(
            re.findall(r"\$\w+", declared[1] if declared else head), given, strict=False
        ):
            self._assign(parameter, text)
        self._machine.spend(4 * len(body))
        printed = run_powershell(self._machine, body[declared.end() if declared else 0 : -1], self._launch)
        self._machine.variables[f"function {name}"] = definition
        return printed

    def _redirect(self, outputs: list["Node"], printed: str) -> str:
        for output in outputs:
            operator, *target = output.named_children
            if target and not self._raw(operator).startswith("2"):
                if (path := self.value(target[-1]).strip()) != "$null":
                    self._machine.write(path, printed, append=">>" in self._raw(operator))
                printed = ""
        return printed
