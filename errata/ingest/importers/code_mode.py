"""The commands and patches in a script of Codex's code mode. Only its literals are read; it is never run."""

import re
from collections.abc import Iterator

from errata.schemas.loose_json import Record

_STRING = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`(?:[^`\\]|\\.)*+`"""
_SCRIPT = re.compile(r"\btools(\.\w+|\[[^]\n]{1,200}\])\(|^\s*(const|await|//)\s|^\s*text\(", re.MULTILINE)
# Strings and comments are matched so that what they quote is stepped over.
_CALL = re.compile(
    rf"{_STRING}|//[^\n]*|\btools(?:\.|\[['\"])(exec_command|shell_command|shell|apply_patch)\b", re.DOTALL
)
_OBJECT = re.compile(rf"['\"\]]*\(\s*\{{((?:{_STRING}|[^{{}}\"'`])*+)", re.DOTALL)
_FIELD = re.compile(rf"['\"]?\b(\w+)['\"]?\s*:\s*({_STRING})\s*(?:,|$)|{_STRING}", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}


def is_script(text: str) -> bool:
    return bool(_SCRIPT.search(text))


def calls_in(script: str) -> Iterator[tuple[str, Record]]:
    """Each tool's name, and those of its arguments that are written out."""
    texts = (_text(literal) for literal in re.findall(_STRING, script, re.DOTALL))
    patches = (text for text in texts if text.lstrip().startswith("*** Begin Patch"))
    for found in _CALL.finditer(script):
        if found[1] == "apply_patch":  # a patch is usually put in a variable first
            yield found[1], {"input": next(patches, "")}
        elif found[1]:
            given = _OBJECT.match(script, found.end())
            fields = _FIELD.findall(given[1] if given else "")
            yield found[1], {name: _text(value) for name, value in fields if name and not _is_computed(value)}


def _is_computed(literal: str) -> bool:
    return literal.startswith("`") and "${" in literal.replace("\\${", "")


def _text(literal: str) -> str:
    def character(escape: re.Match[str]) -> str:
        return _ESCAPED.get(escape[3], escape[3]) if escape[3] else chr(int(escape[1] or escape[2], 16))

    return _ESCAPE.sub(character, literal[1:-1])
