"""How much of a session an expression can see, told from its text.

Handing CEL a hundred whole results costs milliseconds, and nearly every policy reads two fields of one
tool's. Whatever isn't recognised here gets everything, so an answer never depends on this module.
"""

import re

from errata.processors.sessions.scribe import Only, Reading

_TOKEN = re.compile(
    r"""//[^\n]*|[bB]?[rR](?:'''.*?'''|\"\"\".*?\"\"\"|'[^']*'|"[^"]*")"""
    r"""|'''(?:\\.|.)*?'''|\"\"\"(?:\\.|.)*?\"\"\"|'(?:\\.|[^'])*'|"(?:\\.|[^"])*\""""
    r"|\w+|\.\?|\[\?|&&|\|\||[=!<>]=|\S",
    re.DOTALL,
)
_NAME = re.compile(r"""(["'])([^"'\\]+)\1""")
_SELECTS = (".", ".?")
_GUARDS = {"exists": ("==", "&&"), "exists_one": ("==", "&&"), "filter": ("==", "&&"), "all": ("!=", "||")}


def tokens_of(source: str) -> list[str]:
    return [token for token in _TOKEN.findall(source) if not token.startswith("//")]


def reading_of(source: str) -> Reading:
    tokens = ["", *tokens_of(source), *[""] * 12]
    tools: Only = frozenset()
    for at in _uses(tokens, "calls"):
        guarded = _guarded_tools(tokens, at)
        tools = None if tools is None or guarded is None else tools | guarded
    return Reading(bool(_uses(tokens, "said")), tools, _fields(tokens, "args"), _fields(tokens, "result"))


def _uses(tokens: list[str], variable: str) -> list[int]:
    return [at for at, token in enumerate(tokens) if token == variable]


def _guarded_tools(tokens: list[str], at: int) -> Only:
    """The tools in `calls.exists(c, c.tool == "a" && …)`, to which no other call can matter."""
    dot, macro, bracket, each, comma, *subject, relation = tokens[at + 1 : at + 10]
    if (dot, bracket, comma, subject) != (".", "(", ",", [each, ".", "tool"]) or macro not in _GUARDS:
        return None
    wanted, joiner = _GUARDS[macro]
    if relation == wanted:
        literals, end = [tokens[at + 10]], at + 11
    elif (relation, tokens[at + 10], joiner) == ("in", "[", "&&") and "]" in tokens[at:]:
        end = tokens.index("]", at) + 1
        literals = [token for token in tokens[at + 11 : end - 1] if token != ","]
    else:
        return None
    names = [_NAME.fullmatch(literal) for literal in literals]
    looser = {"?", "||"} - {joiner}
    if not all(names) or tokens[end] not in (joiner, ")") or looser & _outermost(tokens[end:]):
        return None
    return frozenset(name[2] for name in names if name)


def _outermost(tokens: list[str]) -> set[str]:
    """The tokens up to the bracket that closes the macro, but for those in brackets of their own."""
    depth, found = 0, set()
    for token in tokens:
        depth += (token in ("(", "[", "[?", "{")) - (token in (")", "]", "}"))
        if depth < 0:
            break
        if depth == 0:
            found.add(token)
    return found


def _fields(tokens: list[str], part: str) -> Only:
    """The fields of a call's `args` or `result` that are named, if it is never used whole."""
    names = set()
    for at, token in enumerate(tokens[:-3]):
        is_computed_key = token in ("[", "[?") and tokens[at - 1] in _loop_variables(tokens)
        if token == "format" or is_computed_key or (token != part and token.strip("'\"`") == part):
            return None
        if token == part and tokens[at - 1] in (*_SELECTS, "`"):
            dot, name, following = tokens[at + 1 : at + 4]
            if dot not in _SELECTS or not name.isidentifier() or following == "(":
                return None
            names.add(name)
    return frozenset(names)


def _loop_variables(tokens: list[str]) -> set[str]:
    return {tokens[at + 4] for at in _uses(tokens, "calls") if tokens[at + 3] == "("}
