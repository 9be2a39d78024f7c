"""The grammars of bash and PowerShell, each loaded on first use and held to a number of steps."""

import re
import threading
from functools import lru_cache
from importlib import import_module
from typing import TYPE_CHECKING, Literal

from errata.processors.effects import Unreadable

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

MAX_PIPES = 1_000
"""Recovering from an error in a pipeline takes the parser time that is quadratic in its length."""
_QUOTED = re.compile(rb"""\\.|'[^']*+'?|"(?:[^"\\$]|\\.|\$(?!\())*+"?|(?<!\S)#[^\n]*|\|\|""", re.DOTALL)
_CHUNK_BYTES = 256
_READS_PER_CHUNK = 24
_SPARE_READS = 400

_of_thread = threading.local()


def parse(script: bytes, grammar: Literal["bash", "pwsh"] = "bash") -> "Node":
    """On broken input the lexer can pass over the same text again and again, so its reads are counted."""
    if len(script) <= _CHUNK_BYTES:
        return _parse_short(script, grammar)
    if script.count(b"|") > MAX_PIPES and _QUOTED.sub(b"", script).count(b"|") > MAX_PIPES:
        raise Unreadable(f"it has more than {MAX_PIPES:,} pipes")
    reads_left = _SPARE_READS + _READS_PER_CHUNK * len(script) // _CHUNK_BYTES

    def read(offset: int, _: object) -> bytes:
        nonlocal reads_left
        reads_left -= 1
        return script[offset : offset + _CHUNK_BYTES] if reads_left > 0 else b""

    tree = _parser(grammar).parse(read)
    if reads_left <= 0:
        raise Unreadable("its syntax is too tangled to parse")
    return tree.root_node


@lru_cache(maxsize=128)
def _parse_short(script: bytes, grammar: str) -> "Node":
    """An agent runs the same few lines again and again."""
    return _parser(grammar).parse(script).root_node


def _parser(grammar: str) -> "Parser":
    if not hasattr(_of_thread, grammar):
        import tree_sitter

        language = tree_sitter.Language(import_module(f"tree_sitter_{grammar}").language())
        setattr(_of_thread, grammar, tree_sitter.Parser(language))
    parser: Parser = getattr(_of_thread, grammar)
    return parser
