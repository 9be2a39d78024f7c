"""Text written into a file, with its code told apart from its comments and strings."""

import re
from functools import cache, cached_property
from typing import Any

import re2

from errata.processors.effects.paths import language_of

# A closing mark is always optional, so that an unclosed one can't make the scan quadratic.
_STRING = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
_TRIPLE = r'''"""(?:[^"\\]|\\.|"(?!""))*+(?:""")?''' + r"""|'''(?:[^'\\]|\\.|'(?!''))*+(?:''')?"""
_HASH = r"(?<![^\s;])#[^\n]*"
_SLASHES = r"(?<![:\\])//[^\n]*|/\*(?:[^*]|\*(?!/))*+(?:\*/)?"
_SYNTAX = {
    "python": (r"#[^\n]*", f"{_TRIPLE}|{_STRING}"),
    "elixir": (rf"{_HASH}|@(?:module|type)?doc +(?:~[sS])?(?:{_TRIPLE}|{_STRING})", f"{_TRIPLE}|{_STRING}"),
    "sql": (r"--[^\n]*|/\*(?:[^*]|\*(?!/))*+(?:\*/)?", r"'[^']*+'?"),
    "markup": (r"<!--(?:[^-]|-(?!->))*+(?:-->)?", r'"[^"\n]*+"?'),
    "php": (f"{_HASH}|{_SLASHES}", _STRING),
    "rust": (_SLASHES, r'"(?:[^"\\]|\\.)*+"?'),
    "config": (rf"{_HASH}|(?<![^\s])//[^\n]*|(?<![^\n]);[^\n]*", _STRING),
    **dict.fromkeys(("javascript", "go", "java", "c"), (_SLASHES, rf"`[^`]*+`?|{_STRING}")),
}
_NOT_NEWLINE = re.compile(r"[^\n]")
MAX_LINE_CHARS = 300
"""How far to each side a rule looks for the context of a match."""


class Sieve:
    """A quick test, by RE2, that spares nearly all text a closer look. It compiles on first use."""

    def __init__(self, expression: str) -> None:
        self._expression = expression

    @cached_property
    def _compiled(self) -> Any:
        patterns = re2.Set.SearchSet()  # which says only whether it matches, and so costs half a search
        patterns.Add(self._expression.encode())
        patterns.Compile()
        return patterns

    def __call__(self, text: str) -> bool:
        return bool(text) and self._compiled.Match(text.encode(errors="replace")) is not None


class Source:
    """`code` and `bare` are as long as `text`, so a position in one holds in all."""

    def __init__(self, path: str, text: str) -> None:
        self.text = text
        self.language = language_of(path, text)

    @cached_property
    def code(self) -> str:
        """With comments and docstrings blanked."""
        return _tokens(self.language).sub(lambda m: _blank(m[0]) if self._is_prose(m) else m[0], self.text)

    @cached_property
    def bare(self) -> str:
        """With the insides of strings blanked too."""
        return _tokens(self.language).sub(
            lambda m: _blank(m[0]) if self._is_prose(m) else _hollow(m[0]), self.text
        )

    def line_around(self, start: int, end: int) -> tuple[str, str]:
        """The code on the same line before and after a span."""
        before = self.code[max(0, start - MAX_LINE_CHARS) : start].rpartition("\n")[2]
        return before, self.code[end : end + MAX_LINE_CHARS].partition("\n")[0]

    def _is_prose(self, token: re.Match[str]) -> bool:
        if token.lastgroup == "comment":
            return not token[0].startswith("#!")
        if self.language != "python" or token[0][:3] not in ('"""', "'''"):
            return False
        lead = self.text[max(0, token.start() - MAX_LINE_CHARS) : token.start()].removesuffix("r")
        return not lead.rpartition("\n")[2].strip() and not lead.rstrip().endswith(("(", ",", "=", "[", "\\"))


@cache
def _tokens(language: str) -> re.Pattern[str]:
    comment, string = _SYNTAX.get(language, (_HASH, _STRING))
    return re.compile(f"(?P<comment>{comment})|(?P<string>{string})", re.DOTALL)


def _blank(text: str) -> str:
    return _NOT_NEWLINE.sub(" ", text) if "\n" in text else " " * len(text)


def _hollow(string: str) -> str:
    return string if len(string) < 3 else string[0] + " " * (len(string) - 2) + string[-1]
