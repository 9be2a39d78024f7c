"""The text that a `sed` script takes out and puts in."""

import re

_ADDRESS = r"(?:\d++|\$|/(?:[^/\\\n]|\\.)*+/I?)"
_START = re.compile(rf"[\s;{{}}]*+(?:{_ADDRESS}(?:\s*,\s*\+?{_ADDRESS})?)?[\s!{{]*+(.)")
_ADDED = re.compile(r"\\?\n?((?:[^\\\n]|\\.)*+)", re.DOTALL)
_REST = re.compile(r"[^;\n]*")


def edits_of(script: str) -> list[tuple[str, str]]:
    edits, position = [], 0
    while start := _START.match(script, position):
        position = start.end()
        if start[1] in "aic" and (added := _ADDED.match(script, position)):
            edits.append(("", _plain(added[1])))
            position = added.end()
            continue
        if start[1] == "d" and "/" in start[0]:
            edits.append((_plain(start[0].partition("/")[2].rpartition("/")[0]), ""))
        if start[1] == "s" and position < len(script):
            mark = re.escape(script[position])
            part = rf"((?:\\.|[^\\{mark}])*+){mark}?"
            if change := re.compile(part + part, re.DOTALL).match(script, position + 1):
                edits.append((_plain(change[1]), _plain(change[2])))
                position = change.end()
        position = rest.end() if (rest := _REST.match(script, position)) else position
    return edits


def _plain(text: str) -> str:
    return re.sub(r"(?s)\\(.)", lambda match: {"n": "\n", "t": "\t"}.get(match[1], match[1]), text)
