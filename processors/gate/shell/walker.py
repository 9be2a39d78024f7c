"""Walks a script's syntax tree in the order that it would run. Every branch counts as taken."""

import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING

from errata.processors.gate.effects import UNKNOWN, Unreadable
from errata.processors.gate.machine import MAX_COMMAND_CHARS, Machine
from errata.processors.gate.shell.heredocs import DOCUMENT, STRING, Heredoc, lift_heredocs
from errata.processors.gate.shell.parser import parse
from errata.processors.gate.shell.programs import Launcher
from errata.processors.gate.shell.windows import as_posix
from errata.processors.gate.shell.words import Words, expand_document

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_LOOP_TURNS = 50

_SUBSHELLS = ("subshell", "command_substitution", "process_substitution")


def run_script(machine: Machine, script: str, stdin: str = "") -> str:
    """Note the script's effects on the machine, and return what it would print, as far as that is known."""
    if len(script) > MAX_COMMAND_CHARS:
        raise Unreadable(f"it is longer than {MAX_COMMAND_CHARS:,} characters")
    machine.spend(4 * len(script) + 200)
    documents: list[Heredoc] = []
    data = lift_heredocs(as_posix(script), documents).replace("\r\n", "\n").encode(errors="replace") + b"\n"
    tree = parse(data)
    if tree.has_error:
        machine.effects.unread = "part of it is not shell syntax that the parser knows"
    return _Walker(machine, data, documents).run(tree, stdin)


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


class _Walker:
    def __init__(self, machine: Machine, script: bytes, documents: list[Heredoc]) -> None:
        self._machine, self._documents = machine, documents
        self._words = Words(machine, script, self.run)
        self._launcher = Launcher(machine, run_script)
        self._functions: dict[str, Node] = {}

    def run(self, node: "Node", stdin: str = "", redirects: Sequence["Node"] = ()) -> str:
        self._machine.spend()
        with self._machine.deeper():
            match node.type:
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
            self._machine.variables[self._words.raw(name)] = self._words.text(value) if value else ""
        elif node.type == "function_definition" and name:
            self._functions[self._words.raw(name)] = node.child_by_field_name("body") or name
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
        if len(values) > MAX_LOOP_TURNS:  # the rest are taken together, as one list of words
            values[MAX_LOOP_TURNS:] = [" ".join(values[MAX_LOOP_TURNS:])]
        printed = []
        for value in values or [UNKNOWN]:
            if name and body:
                self._machine.variables[self._words.raw(name)] = value
                printed.append(self.run(body, stdin))
        return "".join(printed)

    def _command(self, node: "Node", stdin: str, outer: Sequence["Node"]) -> str:
        argv: list[str] = []
        redirects = []
        for child in node.named_children:
            if child.type == "variable_assignment":
                self._compound(child, stdin)
            elif child.type == "file_redirect":
                redirects.append(child)
            elif child.type == "subshell":  # as in `time (…)`
                self.run(child, stdin)
            else:
                argv += self._words.fields(child.children[0] if child.type == "command_name" else child)
        stdin, targets = self._open([*redirects, *outer], stdin, argv)
        if argv and (alias := self._machine.variables.pop(f"alias {argv[0]}", None)):
            printed = run_script(self._machine, f"{alias} {shlex.join(argv[1:])}", stdin)
            self._machine.variables[f"alias {argv[0]}"] = alias
        elif argv and (function := self._functions.pop(argv[0], None)):  # taken out, so that it can't recurse
            self._launcher.bind(argv[1:])
            printed = self.run(function, stdin)
            self._functions[argv[0]] = function
        else:
            printed = self._launcher.launch(argv, stdin)
        return self._deliver(printed, targets)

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
        if number == name or not number.isdecimal() or int(number) >= len(self._documents):
            return self._machine.read(name)
        body, expands = self._documents[int(number)]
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
