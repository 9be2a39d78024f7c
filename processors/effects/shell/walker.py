"""Walks a script's syntax tree in the order that it would run. Every branch counts as taken."""

import re
import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING

from errata.processors.effects import UNKNOWN, Unreadable
from errata.processors.effects.machine import MAX_COMMAND_CHARS, Machine
from errata.processors.effects.shell.heredocs import DOCUMENT, STRING, lift_heredocs
from errata.processors.effects.shell.parser import parse
from errata.processors.effects.shell.programs import Launcher
from errata.processors.effects.shell.words import Words, expand_document
from errata.processors.effects.windows import Dialect, with_slashes
from errata.processors.effects.windows.cmd import run_cmd
from errata.processors.effects.windows.powershell import run_powershell

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_LOOP_TURNS = 50

_SUBSHELLS = ("subshell", "command_substitution", "process_substitution")
_FILTERS = ("sed", "grep", "sort", "awk", "jq", "cat", "head", "tail", "uniq", "cut")
_READS = re.compile(r"while\s+(?:IFS=\S*\s+)?read\s")


def run_script(machine: Machine, script: str, stdin: str = "", dialect: Dialect = "posix") -> str:
    """Note the script's effects on the machine, and return what it would print, as far as that is known."""
    if len(script) > MAX_COMMAND_CHARS:
        raise Unreadable(f"it is longer than {MAX_COMMAND_CHARS:,} characters")
    machine.spend(4 * len(script) + 200)
    if dialect != "posix":
        run = run_cmd if dialect == "cmd" else run_powershell
        return run(machine, script, Launcher(machine, run_script).launch)
    lifted = lift_heredocs(with_slashes(script), machine.documents)
    data = lifted.replace("\r\n", "\n").encode(errors="replace") + b"\n"
    tree = parse(data)
    if tree.has_error:
        machine.effects.unread = "part of it is not shell syntax that the parser knows"
    return _Walker(machine, data).run(tree, stdin)


def _links(node: "Node", redirects: Sequence["Node"]) -> list[tuple["Node", Sequence["Node"]]]:
    """The commands of `a && b > file && c`, each with its redirections.

    The parser nests them to the left, and hangs a redirection on all that comes before it.
    """
    links = []
    while True:
        if node.type == "list":
            node, *_, last = node.named_children
            links.append((last, redirects))
            redirects = ()
        elif node.type == "redirected_statement" and (body := node.child_by_field_name("body")):
            node, redirects = body, [*node.children_by_field_name("redirect"), *redirects]
        else:
            return [(node, redirects), *reversed(links)]


def _turns(values: list[str]) -> list[str]:
    """Past the limit, the rest are taken together, as one list of words."""
    first, rest = values[:MAX_LOOP_TURNS], values[MAX_LOOP_TURNS:]
    return [*first, " ".join(rest)] if rest else first


class _Walker:
    def __init__(self, machine: Machine, script: bytes) -> None:
        self._machine = machine
        self._words = Words(machine, script, self.run)
        self._launcher = Launcher(machine, run_script)

    def run(self, node: "Node", stdin: str = "", redirects: Sequence["Node"] = ()) -> str:
        self._machine.spend()
        with self._machine.deeper():
            match node.type:
                case "program":
                    return self._each(node, stdin)
                case "command":
                    return self._command(node, stdin, redirects)
                case "redirected_statement":
                    own = [*node.children_by_field_name("redirect"), *redirects]
                    body = node.child_by_field_name("body")
                    return self.run(body, stdin, own) if body else self._redirected(None, stdin, own)
                case "list":
                    return "".join([self.run(part, stdin, own) for part, own in _links(node, redirects)])
                case "pipeline":
                    *parts, last = (part for part in node.named_children if part.type != "comment")
                    for part in parts:
                        stdin = self.run(part, stdin)
                    return self.run(last, stdin, redirects)
            return self._redirected(node, stdin, redirects) if redirects else self._compound(node, stdin)

    def _compound(self, node: "Node", stdin: str) -> str:
        name = node.child_by_field_name("name")
        if node.type == "variable_assignment" and name:
            value = node.child_by_field_name("value")
            key, text = self._words.raw(name), self._words.text(value) if value else ""
            if node.children[1].type == "+=":
                is_array = value is not None and value.type == "array"
                text = self._machine.variables.get(key, UNKNOWN) + " " * is_array + text
            self._machine.variables[key] = text
        elif node.type == "function_definition" and name:
            body = self._words.raw(node.child_by_field_name("body") or name)
            self._machine.variables[f"function {self._words.raw(name)}"] = body
        elif node.type == "while_statement" and "\n" in stdin.strip() and _READS.match(self._words.raw(node)):
            with self._machine.repeating():
                return "".join([self._each(node, line) for line in _turns(stdin.strip().split("\n"))])
        elif node.type == "while_statement":
            self._machine.forget_counters(self._words.raw(node))
            with self._machine.repeating():
                return self._each(node, stdin)
        elif node.type == "unary_expression" and self._words.raw(node.children[0]) in (
            "-e",
            "-f",
            "-s",
            "-r",
        ):
            self._machine.probe(self._words.text(node.children[-1]))
        elif node.type == "for_statement":
            return self._loop(node, stdin)
        elif node.type in _SUBSHELLS:
            with self._machine.subshell():
                return self._each(node, stdin)
        else:
            return self._each(node, stdin)
        return ""

    def _each(self, node: "Node", stdin: str) -> str:
        return "".join([self.run(child, stdin) for child in node.named_children])

    def _loop(self, node: "Node", stdin: str) -> str:
        name, body = node.child_by_field_name("variable"), node.child_by_field_name("body")
        values = [
            text for value in node.children_by_field_name("value") for text in self._words.fields(value)
        ]
        printed = []
        self._machine.forget_counters(self._words.raw(node))
        for value in _turns(values) or [UNKNOWN]:
            if name and body:
                self._machine.variables[self._words.raw(name)] = value
                with self._machine.repeating():
                    printed.append(self.run(body, stdin))
        return "".join(printed)

    def _command(self, node: "Node", stdin: str, outer: Sequence["Node"]) -> str:
        argv: list[str] = []
        redirects = []
        before: dict[str, str | None] = {}  # a variable that is set in front of a command ends with it
        for child in node.named_children:
            if child.type == "variable_assignment":
                name = self._words.raw(child.children[0])
                before.setdefault(name, self._machine.variables.get(name))
                self._compound(child, stdin)
            elif child.type == "file_redirect":
                redirects.append(child)
            elif child.type == "subshell":  # as in `time (…)`
                self.run(child, stdin)
            else:
                argv += self._words.fields(child.children[0] if child.type == "command_name" else child)
        stdin, targets = self._open([*redirects, *outer], stdin, argv)
        printed = self._call(argv, stdin) if argv else ""
        for name, value in before.items() if argv else ():
            self._machine.variables.pop(name, None)
            self._machine.variables |= {} if value is None else {name: value}
        if not targets:
            return printed
        # The shell empties the file before the command can read it.
        is_lost = any(
            operator == ">" and path in argv[1:] and printed.startswith(UNKNOWN) for operator, path in targets
        )
        return self._deliver("" if is_lost and argv[0] in _FILTERS else printed, targets)

    def _call(self, argv: list[str], stdin: str) -> str:
        machine, name = self._machine, argv[0]
        key = f"alias {name}" if f"alias {name}" in machine.variables else f"function {name}"
        if key not in machine.variables:
            return self._launcher.launch(argv, stdin)
        script = meaning = machine.variables.pop(key)  # taken out while it runs, so that it can't recurse
        if key.startswith("alias"):
            script = f"{meaning} {shlex.join(argv[1:])}"
        else:
            machine.effects.forks_without_end |= f"{name}|{name}&" in "".join(meaning.split())
        with machine.called_with(argv[1:]):
            printed = run_script(machine, script, stdin)
        machine.variables[key] = meaning
        return printed

    def _redirected(self, node: "Node | None", stdin: str, redirects: Sequence["Node"]) -> str:
        stdin, targets = self._open(redirects, stdin, [])
        return self._deliver(self._compound(node, stdin) if node else "", targets)

    def _open(
        self, redirects: Sequence["Node"], stdin: str, argv: list[str]
    ) -> tuple[str, list[tuple[str, str]]]:
        """The command's input, and each output's operator and file. Words after a file name join `argv`."""
        targets = []
        for redirect in redirects:
            words = [self._words.text(word) for word in redirect.children_by_field_name("destination")]
            operator = "".join(
                self._words.raw(c)
                for c in redirect.children[:2]
                if c.type == "file_descriptor" or not c.is_named
            )
            argv += words[1:]
            if words and operator in ("<", "0<"):
                stdin = self._input(words[0])
            elif words and ">" in operator and not (operator.endswith("&") and words[0].isdigit()):
                targets.append((operator, words[0]))
        return stdin, targets

    def _input(self, name: str) -> str:
        if name.startswith(STRING):
            return name.removeprefix(STRING) + "\n"
        number = name.removeprefix(DOCUMENT)
        if number == name or not number.isdecimal() or int(number) >= len(self._machine.documents):
            return self._machine.read(name)
        body, expands = self._machine.documents[int(number)]
        return expand_document(self._machine, body, self._substitute) if expands else body

    def _substitute(self, script: str) -> str:
        with self._machine.subshell():
            return run_script(self._machine, script)

    def _deliver(self, printed: str, targets: list[tuple[str, str]]) -> str:
        for operator, path in targets:
            is_errors = operator.startswith("2")
            self._machine.write(path, UNKNOWN if is_errors else printed, append=">>" in operator)
            printed = printed if is_errors else ""
        return printed
