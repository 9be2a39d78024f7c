"""Shell words: quotes, escapes, variables and braces. What can't be known stays as `${NAME}`."""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from errata.processors.effects import UNKNOWN
from errata.processors.effects.machine import Machine
from errata.processors.effects.windows import FOLDER_VARIABLES

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_ALTERNATIVES = 64
MAX_CUT_CHARS = 200

_GIVEN = {
    **FOLDER_VARIABLES,
    "IFS": " ",
    "TMPDIR": "/tmp",
    "RUNNER_TEMP": "/tmp",
    "XDG_CONFIG_HOME": "~/.config",
    "XDG_DATA_HOME": "~/.local/share",
}
_VARIABLE = re.compile(r"\$\{?(\w+|[@*])(?:\[[@*]\])?(?:(:?[-=?])(.*)|([^}].*))?", re.DOTALL)
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|[0-3][0-7]{2}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}
_BRACES = re.compile(r"(?<!\$)\{([^{},]*+,[^{}]*+)\}")
_IN_DOCUMENT = re.compile(r"\\([$`\\])|(\$\w+|\$\{[^{}\n]*+\})|\$\(([^()]*+)\)|`([^`]*+)`")


def unescape(text: str) -> str:
    """As `printf` and `$'…'` do."""

    def character(match: re.Match[str]) -> str:
        code = match[1]
        if len(code) == 3:
            return chr(int(code[1:], 16) if code[0] == "x" else int(code, 8))
        return _ESCAPED.get(code, match[0])

    return _ESCAPE.sub(character, text)


class Words:
    def __init__(self, machine: Machine, script: bytes, run: Callable[["Node"], str]) -> None:
        self._machine, self._script, self._run = machine, script, run

    def raw(self, node: "Node") -> str:
        return self._script[node.start_byte : node.end_byte].decode(errors="replace")

    def fields(self, node: "Node") -> list[str]:
        """The arguments that one word becomes."""
        text, kind = self.text(node), node.type
        if kind == "word":
            return [text]
        if kind in ("simple_expansion", "expansion", "command_substitution"):
            return text.split()
        if kind == "string" and " " in text and self.raw(node).endswith(('@"', '[@]}"')):
            return text.split()
        if kind == "concatenation" and "IFS" in self.raw(node):
            return text.split()
        return alternatives(self._machine, text) if kind == "concatenation" and "," in text else [text]

    def text(self, node: "Node") -> str:
        text = self._text(node)
        self._machine.spend(len(text))
        return text

    def _text(self, node: "Node") -> str:
        match node.type:
            case "word" | "number":
                text = self.raw(node)
                return re.sub(r"\\(.)", r"\1", text) if "\\" in text else text
            case "raw_string":
                return self.raw(node)[1:-1]
            case "ansi_c_string":
                return unescape(self.raw(node)[2:-1])
            case "string":
                return self._quoted(node)
            case "simple_expansion" | "expansion":
                return variable(self._machine, self.raw(node))
            case "command_substitution":
                return self._run(node).rstrip("\n")
            case "process_substitution":
                pipe = f"/dev/fd/{node.start_byte}"
                self._machine.files[pipe] = self._run(node)
                return pipe
            case "concatenation" | "command_name":
                return "".join(map(self.text, node.children))
            case "array":
                return " ".join(map(self.text, node.named_children))
        return self.raw(node)

    def _quoted(self, node: "Node") -> str:
        pieces, position = [], node.start_byte + 1
        for child in node.named_children:
            if child.type != "string_content":
                # The parser counts the blanks before a `$` as part of the expansion.
                start = self._script.find(b"$", child.start_byte, child.end_byte)
                start = (
                    start
                    if start >= 0 and not self._script[child.start_byte : start].strip()
                    else child.start_byte
                )
                pieces += [self._literal(position, start), self.text(child)]
                position = child.end_byte
        return "".join([*pieces, self._literal(position, node.end_byte - 1)])

    def _literal(self, start: int, end: int) -> str:
        text = self._script[start:end].decode(errors="replace")
        return re.sub(r'\\([$`"\\])', r"\1", text) if "\\" in text else text


def variable(machine: Machine, expansion: str) -> str:
    match = _VARIABLE.fullmatch(expansion.strip().removesuffix("}"))
    if not match:
        return UNKNOWN
    name, operator, default, other_operation = match.groups()
    value = machine.cwd if name == "PWD" else machine.variables.get(name, _GIVEN.get(name))
    if other_operation and other_operation not in ("%/", "%%/"):
        return UNKNOWN if value is None else _operated(machine, value, other_operation)
    if value is not None and (value or not operator):
        return value
    if operator and operator.endswith("?"):
        return UNKNOWN  # unlike a bare variable, it can't be empty
    return default.strip("\"'").replace("$HOME", "~") if operator else f"${{{name}}}"


def _operated(machine: Machine, value: str, operation: str) -> str:
    """An array's element, as in `${a[0]}`, or a value with an end cut off, as in `${path%/*}`."""
    if index := re.fullmatch(r"\[(\d)\]", operation):
        return "".join(value.split()[int(index[1]) :][:1])
    cut = re.fullmatch(r"(%%?|##?)([^$]{1,40})", operation)
    if not cut or "$" in value or len(value) > MAX_CUT_CHARS:
        return UNKNOWN
    machine.spend(len(value) ** 2)
    parts = [(value[:n], value[n:]) for n in range(len(value) + 1)]
    if cut[1][0] == "%":
        parts = [(tail, head) for head, tail in reversed(parts)]
    kept = [rest for end, rest in parts if fnmatchcase(end, cut[2])] or [value]
    return kept[-1 if len(cut[1]) == 2 else 0]


def alternatives(machine: Machine, text: str) -> list[str]:
    """The words that braces stand for, as in `a/{b,c}`."""
    done: list[str] = []
    waiting = [text]
    while waiting and len(done) + len(waiting) < MAX_ALTERNATIVES:
        word = waiting.pop(0)
        if braces := _BRACES.search(word):
            for choice in braces[1].split(","):
                machine.spend(len(word))
                waiting.append(word[: braces.start()] + choice + word[braces.end() :])
        else:
            done.append(word)
    return done + waiting


def expand_document(machine: Machine, body: str, run_script: Callable[[str], str]) -> str:
    """The body of a here-document whose delimiter is not quoted."""

    def expanded(match: re.Match[str]) -> str:
        escaped, name, *scripts = match.groups()
        text = escaped or (
            variable(machine, name) if name else run_script(scripts[0] or scripts[1] or "").rstrip("\n")
        )
        machine.spend(len(text))
        return str(text)

    return _IN_DOCUMENT.sub(expanded, body)
