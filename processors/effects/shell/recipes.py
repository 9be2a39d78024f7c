"""The commands behind a name in a Makefile, a justfile or a `package.json` that the session wrote."""

import re

from errata.processors.effects import UNKNOWN, Command
from errata.processors.effects.machine import Machine

RECIPE_FILES = {"make": "Makefile", "just": "justfile"} | dict.fromkeys(
    ("npm", "pnpm", "yarn"), "package.json"
)

_GENERATORS = {
    **dict.fromkeys(("cargo", "rails", "mix", "poetry", "ng", "nest", "laravel"), "new"),
    "django-admin": "startproject",
    "flutter": "create",
    "uv": "venv",
}

_RULE = re.compile(r"(?m)^(\w[\w.-]*+) *+:(?!=)(.*)((?:\n\t.*)*+)")
_SETTING = re.compile(r"(?m)^(\w++) *+[:?]?= *+([^\s'\"]*+)$")
_SCRIPT = re.compile(r'"([\w:.-]++)"\s*+:\s*+"((?:[^"\\]|\\.)*+)"')


def recipe_of(machine: Machine, command: Command) -> str:
    text = machine.text_of(machine.locate(RECIPE_FILES[command.program]))
    if text == UNKNOWN or command.has("-n", "--dry-run"):
        return ""
    machine.spend(len(text))
    if command.program in ("make", "just"):
        return _of_make(
            re.sub(r"\n +", "\n\t", text) if command.program == "just" else text, list(command.operands)
        )
    name = next((operand for operand in command.operands if operand not in ("run", "run-script")), "")
    scripts = dict(_SCRIPT.findall(text))
    return "\n".join(scripts.get(stage + name, "").replace('\\"', '"') for stage in ("pre", "", "post"))


def project_made_by(command: Command) -> str | None:
    """The folder that a generator such as `cargo new` or `create-next-app` starts."""
    verb, name, *_ = (*command.operands, "", "")
    if command.program.startswith("create-") or command.program == "degit":
        return name if command.program == "degit" else verb
    return name if _GENERATORS.get(command.program) == verb else None


def _of_make(makefile: str, targets: list[str]) -> str:
    rules = {name: (needs.split(), recipe) for name, needs, recipe in _RULE.findall(makefile)}
    waiting, lines = targets or list(rules)[:1], []
    while waiting:
        needs, recipe = rules.pop(waiting.pop(), ([], ""))
        waiting += needs
        lines += [f"( {line.lstrip('@-+')}\n)" for line in recipe.split("\n\t") if line.strip("@-+ ")]
    settings = [f"{name}={value}" for name, value in _SETTING.findall(makefile)]
    return re.sub(r"\$\((\w+)\)", r"${\1}", "\n".join(settings + lines)).replace("$$", "$")
