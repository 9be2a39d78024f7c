"""CEL as policies have it. The only module that imports it, and only once there is a policy."""

import operator
import re
from collections.abc import Mapping
from functools import cache
from itertools import pairwise
from typing import Any

from cel_expr_python import cel
from cel_expr_python.ext import ext_bindings, ext_lists, ext_math, ext_optional, ext_strings

from errata.processors.policies.reading import tokens_of
from errata.processors.sessions.check import NotEvaluated

MAX_STEPS = 10_000
"""CEL's own budget for the turns of all loops in one evaluation."""

_T = cel.Type
_VARIABLES = {
    "action": _T.Map(_T.STRING, _T.DYN),
    "args": _T.DYN,
    "calls": _T.List(_T.Map(_T.STRING, _T.DYN)),
    "said": _T.List(_T.STRING),
    "now": _T.TIMESTAMP,
}
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_PROBLEM = re.compile(r"ERROR: <input>:(\d+):(\d+): (.*?)(?: \(in container ''\))?$", re.MULTILINE)
_MIXES_NUMBERS = re.compile(r"no matching overload for '(?:_[-+*/<>=!]+_|@in)'.*(?:int.*double|double.*int)")
_REASONS = {
    r'.*Key not found in map : "?(.*?)"?': r"there is no field `\1`",
    r".*No matching overloads found : [_@]?(.*?)_?\((.*)\)": r"`\1` can't be applied to (\2)",
    r".*Applying SELECT to non-message type": "it reads a field of something that has none, such as a text",
    r".*Iteration budget exceeded.*": f"its loops take over {MAX_STEPS:,} steps",
    r"[A-Z_]+: (.*)": r"\1",
}
_HABITS = {
    "and": "&&", "or": "||", "not": "!", "=": "==", "True": "true", "False": "false", "None": "null",
    "len(": "size(", "any(": "exists(", "some(": "exists(", "every(": "all(", "lower(": "lowerAscii(",
    "startswith(": "startsWith(", "endswith(": "endsWith(", "includes(": "contains(",
}  # fmt: skip
"""What people write who know Python or JavaScript, and CEL's word for it."""


class Unsound(Exception):
    """The message gives the place and the fault."""


class Scope:
    """Variables for any number of expressions. Each is converted once, when it is first read."""

    def __init__(self, variables: Mapping[str, Any]) -> None:
        self.activation = _runtime().Activation(variables)


class Expression:
    def __init__(self, source: str, variables: tuple[str, ...]) -> None:
        compiler = _compiler(variables)
        try:
            kind = compiler.compile(source).return_type()
        except RuntimeError as error:
            kind = _T.DYN
            if problem := _problem_in(str(error), source, variables):
                raise Unsound(problem) from None
        if kind not in (_T.BOOL, _T.DYN):
            raise Unsound(f"line 1, column 1: it gives {kind.name().lower()}, and must give true or false")
        # CEL's checker can't be taught that 2 * 1.5 is a number. Its runtime can, given an unchecked tree.
        self._program = _runtime().deserialize(compiler.compile(source, disable_check=True).serialize())

    def holds(self, scope: Scope) -> bool:
        """Raises `NotEvaluated`."""
        try:
            answer = self._program.eval(scope.activation)
            value = answer.value()
        except RuntimeError as error:
            raise NotEvaluated(_plainly(str(error))) from None
        if type(value) is bool:
            return value
        if answer.type() == _T.ERROR:
            raise NotEvaluated(_plainly(value))
        raise NotEvaluated(f"it gave {answer.type().name().lower()}, not true or false")


def _problem_in(report: str, source: str, variables: tuple[str, ...]) -> str | None:
    problems = _PROBLEM.findall(report)
    for line, column, fault in problems:
        if not _MIXES_NUMBERS.search(fault):
            known = f" (the variables are {', '.join(variables)})" if "undeclared reference" in fault else ""
            text = "".join(source.split("\n")[int(line) - 1 : int(line)])
            pointer = f"\n  {text}\n  {'^':>{column}}"
            return f"line {line}, column {column}: {fault}{known}{pointer}{_habits_in(source)}"
    return None if problems else _plainly(report)


def _habits_in(source: str) -> str:
    tokens = tokens_of(source)
    written = {*tokens, *(f"{name}(" for name, following in pairwise(tokens) if following == "(")}
    cures = [f"`{right}` for `{wrong}`" for wrong, right in _HABITS.items() if wrong in written]
    return f"\nIn CEL, write {', '.join(cures)}." if cures else ""


def _plainly(error: str) -> str:
    for pattern, reason in _REASONS.items():
        if match := re.fullmatch(pattern, error, re.DOTALL):
            return match.expand(reason)[:200]
    return error[:200]


@cache
def _compiler(variables: tuple[str, ...]) -> cel.Env:
    return _environment({name: _VARIABLES[name] for name in variables}, [])


@cache
def _runtime() -> cel.Env:
    pairs = ([_T.INT, _T.DOUBLE], [_T.DOUBLE, _T.INT])
    mixed = [
        cel.FunctionDecl(
            f"_{sign}_",
            [cel.Overload(f"{sign}{pair[0].name()}", _T.DOUBLE, pair, impl=apply) for pair in pairs],
        )
        for sign, apply in _ARITHMETIC.items()
    ]
    return _environment(_VARIABLES, mixed)


def _environment(variables: Mapping[str, cel.Type], functions: list[cel.FunctionDecl]) -> cel.Env:
    total = cel.Overload("list_sum", _T.DYN, [_T.LIST], is_member=True, impl=sum)
    extensions: list[Any] = [
        ext_bindings.ExtBindings(),
        ext_lists.ExtLists(),
        ext_math.ExtMath(),
        ext_optional.ExtOptional(),
        ext_strings.ExtStrings(),
    ]
    return cel.NewEnv(
        variables=variables, extensions=extensions, functions=[cel.FunctionDecl("sum", [total]), *functions]
    )
