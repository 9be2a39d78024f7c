"""Why a shell command failed, and what a later one did differently."""

import re
from dataclasses import dataclass

from errata.auditors.learning.wording import is_plain_name

MAX_COMMAND_CHARS = 2000

_FACTS = {
    "missing": "`{}` has been missing here.",
    "managed": "`{}` is refused outside a virtual environment here.",
    "denied": "`{}` has lacked permission here.",
    "option": "The option `{}` is not accepted here.",
    "slow": "`{}` has run into the time limit here.",
    "broke": "Edits with `{}` have left files that don't parse. Read the changed lines before you go on.",
    "failed": "`{}` has failed here.",
}
_NAME = r"['\"`]?([\w.+-]{1,30})"
_NAMED_IN_ERROR = {
    "missing": re.compile(
        rf"command not found: {_NAME}|{_NAME}: (?:command )?not found|No module named {_NAME}"
    ),
    "option": re.compile(
        r"(?i)(?:unrecognized|unknown|invalid|no such) (?:arguments?|option|flag):? ['\"`]?(--[\w-]+)"
    ),
}
_SIGNS_IN_ERROR = {
    "managed": re.compile(r"externally-managed-environment"),
    "denied": re.compile(r"Permission denied|EACCES|Operation not permitted"),
    "slow": re.compile(r"(?i)timed out (?:after|and)"),
}
_PARSE_ERROR = re.compile(r"\b(?:Syntax|Indentation|Tab|Parse)Error\b|syntax error")
_LINE_EDITOR = re.compile(r"\b(sed|perl) +-\w*i")
_WRITES_WHOLE_FILE = re.compile(r"\b(?:cat|tee)\b[^\n]{0,200}<<")
_JOBS = {
    "test": re.compile(r"(?:test|tests\.py|jest|tox|rspec)$"),
    "install": re.compile(r" (?:install|add|ci|sync)$|^yarn$"),
    "build": re.compile(r" (?:build|compile|package)$"),
    "lint": re.compile(r"(?:lint|flake8|ruff|clippy)$"),
}
_PREPARES = {"cd", "source", ".", "export", "set", "mkdir"}
_ONLY_LOOKS = {"ls", "cat", "grep", "rg", "find", "head", "tail", "sed", "nl", "echo", "which", "diff"}
_HAS_SUBCOMMANDS = {
    *("pip", "uv", "poetry", "conda", "npm", "pnpm", "yarn", "bun", "cargo", "go", "mix", "mvn", "gradle"),
    *("bundle", "dotnet", "make", "git", "apt", "apt-get", "docker", "kubectl"),
}
_UNSAFE_REMEDY = re.compile(
    r"\b(?:sudo|su|rm|curl|wget|chmod|ssh|eval)\b|force|break-system|no-verify|insecure|unsafe"
)


@dataclass(frozen=True, slots=True)
class Command:
    head: str
    """The main program with its subcommand, such as `python -m pytest`."""
    setup: tuple[str, ...]
    options: tuple[str, ...]
    operands: tuple[str, ...]

    @property
    def tool(self) -> str:
        """The same however it is reached, so that near-duplicates merge."""
        return self.head.removeprefix("python -m ")

    @property
    def job(self) -> str | None:
        """What it is for, where other tools can do the same."""
        return next((job for job, words in _JOBS.items() if words.search(self.head)), None)


def parse(text: str) -> Command | None:
    """A rough reading is enough: a wrong one only fails to recur."""
    line = text[:MAX_COMMAND_CHARS].replace("\\\n", " ").partition("<<")[0]
    steps = [
        step.partition("|")[0].split()
        for step in re.split(r"&&|;|\n", line)
        if not step.lstrip().startswith("#")
    ]
    setup: list[str] = []
    for words in filter(None, steps):
        while words and re.match(r"\w+=", words[0]):
            setup.append(words.pop(0))
        if words and (words[0] in _PREPARES or words[1:3] == ["-m", "venv"]):
            setup += ["source VENV/bin/activate &&"] if words[-1].endswith("/activate") else []
        elif words:
            return _command(words, setup)
    return None


def editor_after(text: str, earlier: str | None) -> str | None:
    """The line editor that made the session's latest change, if one did."""
    if match := _LINE_EDITOR.search(text[:MAX_COMMAND_CHARS].partition("<<")[0]):
        return match[1]
    return None if _WRITES_WHOLE_FILE.search(text[:MAX_COMMAND_CHARS]) else earlier


def cause_of(command: Command, error: str, editor: str | None) -> str | None:
    """A name in the error counts only if the agent's own command has it too: a tool result may be hostile."""
    tail = error[:2000] + error[-2000:]
    for kind, pattern in _NAMED_IN_ERROR.items():
        if match := pattern.search(tail):
            name = next(filter(None, match.groups()))
            if name in (*command.head.split(), *command.options) and is_plain_name(name):
                return f"{kind}:{name}"
    if editor and _PARSE_ERROR.search(tail):
        return f"broke:{editor}"
    if command.head in _ONLY_LOOKS or not is_plain_name(command.tool):
        return None
    kind = next((kind for kind, sign in _SIGNS_IN_ERROR.items() if sign.search(tail)), "failed")
    return f"{kind}:{command.tool}"


def remedy(cause: str, failed: Command, worked: Command) -> str | None:
    """How `worked` repaired the failure; "" if in a way not to pass on; None if it is no repair."""
    if cause.startswith("broke:"):
        return "" if worked.tool == failed.tool else None
    words = _difference(cause, failed, worked)
    if not words:
        return None
    text = " ".join(words)
    return text if is_plain_name(text) and not _UNSAFE_REMEDY.search(text) else ""


def _difference(cause: str, failed: Command, worked: Command) -> list[str]:
    kind, _, name = cause.partition(":")
    if kind == "missing" and name in worked.operands and worked.job == "install":
        return [*worked.setup, worked.head, name]
    if worked.tool != failed.tool:
        return [worked.head] if worked.job == failed.job is not None else []
    if kind == "failed":  # the same tool works once the code that it runs is mended, which teaches nothing
        return []
    new_setup = [part for part in worked.setup if part not in failed.setup]
    if new_setup or worked.head != failed.head:
        return [*new_setup, worked.head]
    new_options = [option for option in worked.options if option not in failed.options and len(option) > 2]
    return [worked.head, *new_options] if new_options else []


def repair_text(cause: str, remedy: str | None) -> str | None:
    """None where there is nothing to tell: a bare failure with no remedy that recurs."""
    kind, _, name = cause.partition(":")
    if remedy:
        return f"{_FACTS[kind].format(name)} What worked: `{remedy}`."
    return None if kind == "failed" else _FACTS[kind].format(name)


def pattern_of(cause: str) -> str:
    """Matches a command that starts with the failing tool, or has the failing option."""
    kind, _, name = cause.partition(":")
    if kind == "broke":
        return rf"\b{name} +-\w*i"
    start = r"\s" if kind == "option" else r"^\s*(?:\S*python[\d.]* -m )?"
    return rf"{start}{re.escape(name)}(?:\s|=|$)"


def _command(words: list[str], setup: list[str]) -> Command:
    program = re.sub(r"^\./|^/\S*/bin/", "", words[0])
    program = re.sub(r"^(python|pip)[\d.]+$", r"\1", program)
    rest = [word.strip("\"'") for word in words[1:] if not re.match(r"\d?>", word)]
    length = 0
    if program == "python" and rest[:1] == ["-m"]:
        length = 3 if rest[1:2] == ["pip"] else 2
    elif program in _HAS_SUBCOMMANDS and rest and not rest[0].startswith("-"):
        length = 2 if rest[0] == "run" else 1
    elif program == "python" and rest and re.search(r"run_?tests\.py$|/test$", rest[0]):
        program, rest = rest[0].removeprefix("./"), rest[1:]
    head, rest = " ".join([program, *rest[:length]]), rest[length:]
    options = tuple(word.partition("=")[0] for word in rest if word.startswith("-"))
    return Command(head, tuple(setup), options, tuple(word for word in rest if not word.startswith("-")))
