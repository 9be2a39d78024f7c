"""Lifting here-documents out of a script before it is parsed.

tree-sitter-bash misreads common lines such as `python <<END 2>&1 | tail`, and spends most of its time
in their bodies. As plain redirections from a marked name they parse well.
"""

import re
from typing import NamedTuple

DOCUMENT = "__heredoc__"
STRING = "__herestring__"

_IN_CODE = re.compile(
    r"""\\.|\$'(?:[^'\\]|\\.)*+'?|'[^']*+'?|(?<![^\s;&|(])\#[^\n]*|\(\([^()\n]*+\)\)|["()\n]|<<<[ \t]*"""
    r"""|<<(?P<dash>-?)[ \t]*(?P<word>(?:'[^'\n]*'|"[^"\n]*"|[^\s;&|<>()'"])++)""",
    re.DOTALL,
)
_IN_QUOTES = re.compile(r'\\.|"|\$\(\([^()\n]*+\)\)|\$\(', re.DOTALL)


class Heredoc(NamedTuple):
    body: str
    expands: bool


def lift_heredocs(script: str, documents: list[Heredoc]) -> str:
    """Append the bodies to `documents`, and leave `<__heredoc__N` where each was opened."""
    if "<<" not in script:
        return script
    pieces: list[str] = []
    nesting: list[str] = []
    waiting: list[re.Match[str]] = []
    copied = position = 0
    while token := (_IN_QUOTES if nesting[-1:] == ['"'] else _IN_CODE).search(script, position):
        text, position = token[0], token.end()
        if text.startswith("<<"):
            mark = STRING if text.startswith("<<<") else f"{DOCUMENT}{len(documents) + len(waiting)} "
            waiting += [] if mark == STRING else [token]
            pieces += [script[copied : token.start()], f"<{mark}"]
            copied = position
        elif text == "\n" and waiting:
            pieces.append(script[copied:position])
            for opening in waiting:
                position = _read_body(script, position, opening, documents)
            copied, waiting = position, []
        elif text == ")" or (text == '"' and nesting[-1:] == ['"']):
            del nesting[-1:]
        elif text in ('"', "(", "$("):
            nesting.append(text)
    documents += [Heredoc("", expands=False)] * len(waiting)
    return "".join([*pieces, script[copied:]])


def _read_body(script: str, start: int, opening: re.Match[str], documents: list[Heredoc]) -> int:
    delimiter = re.sub(r"""['"\\]""", "", opening["word"])
    end = start
    while end < len(script):  # as in bash, a body that is never closed runs to the end
        after = script.find("\n", end) + 1 or len(script)
        line = script[end:after].rstrip("\r\n")
        if (line.lstrip("\t") if opening["dash"] else line) in (delimiter, f"{delimiter})", f'{delimiter})"'):
            documents.append(Heredoc(script[start:end], expands=delimiter == opening["word"]))
            return end + line.index(delimiter) + len(delimiter)
        end = after
    documents.append(Heredoc(script[start:], expands=delimiter == opening["word"]))
    return len(script)
