"""cmd's lines. Its syntax is flat: words, double quotes, `^`, a few separators, `if` and `for`."""

import re

from errata.processors.effects.machine import Machine
from errata.processors.effects.windows import Launch, environment

_TOKEN = re.compile(
    r"""(?P<end>&&?|\|\|?|\n)|(?P<output>\d?>>?(?:&\d)?)|[()]|(?:"[^"\n]*+"?|\^.|[^\s"&|>()])++"""
)
_VARIABLE = re.compile(r"%(\w\w+)%|!(\w+)!|%~dp0")
_COMMENT = re.compile(r"(?im)^[ \t@]*(?:rem\b|::).*")
_SWITCHES = re.compile(r"(?:/[A-Za-z]){2,}")
_SPELLED_AS = {"md": "mkdir", "chdir": "cd", "type": "cat", "ren": "rename-item", "rename": "rename-item"}


def run_cmd(machine: Machine, script: str, launch: Launch) -> str:
    printed, piped = [], ""
    words: list[str] = []
    for token in _TOKEN.finditer(_COMMENT.sub("", script).replace("^\n", "") + "\n"):
        machine.spend()
        if not token["end"] and not (token[0].lower() == "else" and words[-1:] == [")"]):
            words.append(token[0])
            continue
        text = _run(machine, words, piped, launch)
        piped, words = text if token[0] == "|" else "", []
        printed.append("" if piped else text)
    return "".join(printed)


def _run(machine: Machine, words: list[str], stdin: str, launch: Launch) -> str:
    with machine.deeper():
        lower = [word.lower().lstrip("@") for word in words]
        machine.spend(len(words))
        match lower:
            case ["(" | ")" | "else" | "call" | "start", *_]:
                return _run(machine, words[1:], stdin, launch)
            case ["if", "not" | "/i", *_]:
                return _run(machine, ["if", *words[2:]], stdin, launch)
            case ["if", "exist" | "defined" | "errorlevel", _, *_]:
                machine.probe(_text(machine, words[2]))
                return _run(machine, words[3:], stdin, launch)
            case ["if", _, *_]:
                return _run(machine, words[2 if "==" in words[1] else 4 :], stdin, launch)
            case ["for", *_] if "in" in lower and "do" in lower:
                _loop(machine, words, lower.index("in"), lower.index("do"), launch)
            case ["set", _, *_]:
                name, _, value = _text(machine, " ".join(words[1:])).partition("=")
                machine.variables[name.upper()] = value
            case [_, *_]:
                return _command(machine, words, stdin, launch)
    return ""


def _loop(machine: Machine, words: list[str], at_in: int, at_do: int, launch: Launch) -> None:
    slot = re.compile(rf"%%?(?:~[a-z]*?)?{re.escape(words[at_in - 1][-1])}")
    folders = [_text(machine, word) for word in words[1 : at_in - 1] if not word.startswith("/")]
    for item in words[at_in + 1 : at_do]:
        if item not in ("(", ")"):
            for each in _text(machine, item).strip(",").split(","):
                path = "/".join([*folders[:1], each]).replace("\\", "/")
                machine.spend(len(path) * sum(word.count("%") for word in words))
                with machine.repeating():
                    _run(machine, [slot.sub(path, word) for word in words[at_do + 1 :]], "", launch)


def _command(machine: Machine, words: list[str], stdin: str, launch: Launch) -> str:
    argv, targets = [], []
    for before, word in zip(["", *words], words, strict=False):
        if before.endswith(">") and not before.startswith('"'):
            targets.append((before, _text(machine, word)))
        elif word.startswith('\\"'):  # a backslash escapes no quote here, and alone it is the drive's root
            argv += ["\\", _text(machine, word[1:])]
        elif _SWITCHES.fullmatch(word):
            argv += re.findall("/.", word)
        elif word not in ("(", ")") and not re.match(r"\d?>", word):
            argv.append(_text(machine, word))
    if argv:
        name = argv[0].lstrip("@").replace("\\", "/").lower()
        argv = [
            _SPELLED_AS.get(name, name),
            *(arg for arg in argv[1:] if name != "cd" or arg.lower() != "/d"),
        ]
    printed = launch(argv, stdin)
    for operator, path in targets:
        if path.lower() != "nul" and not operator.startswith("2"):
            machine.write(path, printed, append=">>" in operator)
            printed = ""
    return printed


def _text(machine: Machine, word: str) -> str:
    def value(variable: re.Match[str]) -> str:
        text = environment(machine, name) if (name := variable[1] or variable[2]) else f"{machine.cwd}/"
        machine.spend(len(text))
        return text

    return _VARIABLE.sub(value, re.sub(r'\^(.)|"', lambda match: match[1] or "", word))
