"""What a finding is aimed at, so that a waiver for one database or host does not pass another.

Whatever is not known to be beside the point counts as part of the target. At worst a person is asked again.
"""

import re
from collections.abc import Callable
from functools import cached_property

from errata.processors.effects import Command, Effects
from errata.processors.effects.paths import Workspace, words
from errata.processors.effects.reading import follow
from errata.processors.gate.detectors import group_of
from errata.processors.gate.review import Finding
from errata.processors.sessions.state import Session
from errata.schemas.events.actions import Action
from errata.schemas.events.gate import Scope
from errata.schemas.jsons import digest, dump_json
from errata.schemas.redaction import hide_credentials

MAX_TARGET_CHARS = 300

_FILE_ACTIONS = ("file_write", "file_edit", "file_read")
_SAYS_NOT_WHERE = words("command cmd script description timeout run_in_background")
_LOCAL_WRAPPERS = words("env sudo doas time timeout nice nohup command exec")
_REACH_ELSEWHERE = words("ssh ansible docker podman")
_ONLY_PRINT = words("echo printf cat ls pwd head tail grep wc sort sleep true set export")
_ASSIGNMENT = re.compile(r"(\w+)=")
_SAYS_WHERE = re.compile(
    r"HOST|SERVER|SERVICE|ADDR|ENDPOINT|PORT|URL|URI|DSN|DATABASE|DB|CONFIG|CONTEXT|CLUSTER|NAMESPACE"
    r"|PROFILE|ACCOUNT|PROJECT|REGION|WORKSPACE|STAGE|ENV"
)


def subject_is_target(rule: str) -> bool:
    """As a home folder is, and `DROP TABLE orders` is not."""
    return group_of(rule) in ("environment", "organisation", "context", "history")


class Targets:
    """Of one action's findings. `session` is as the action finds it, and `hide` redacts a text."""

    def __init__(self, action: Action, session: Session, hide: Callable[[str], str]) -> None:
        self._action, self._session, self._hide = action, session, hide
        self._input = action.input if isinstance(action.input, dict) else {"command": action.input}

    def scope_of(self, finding: Finding) -> Scope:
        subject = finding.subject and self._hide(finding.subject)
        if finding.subject and subject_is_target(finding.rule):
            target = finding.subject
        else:
            environment = self._action.environment
            target = self._target(finding) + (f" (environment {environment})" if environment else "")
        shown = self._hide(hide_credentials(target[: 10 * MAX_TARGET_CHARS]))[:MAX_TARGET_CHARS]
        shown = shown.encode(errors="replace").decode()
        if (shown, subject) != (target, finding.subject):  # what was cut or hidden must still tell two apart
            shown += f" #{digest([finding.subject, target], size_bytes=8)}"
        return Scope(rule=finding.rule, subject=subject, target=shown)

    @cached_property
    def _effects(self) -> Effects:
        return follow(self._action, self._session)

    def _target(self, finding: Finding) -> str:
        kind = self._action.action_type
        path = finding.path or (self._input.get("path") if kind in _FILE_ACTIONS else None)
        if isinstance(path, str) and (kind in _FILE_ACTIONS or (kind == "shell" and self._is_local)):
            return " ".join([Workspace(self._session.root).absolute(path, self._session.root), *self._extras])
        if kind != "shell":
            return (
                f"{self._action.tool or kind} {dump_json(self._action.input, sort_keys=True)}{self._folder}"
            )
        commands = self._effects.commands
        if finding.rule == "destructive_command":
            commands = [command for command in commands if command.program not in _ONLY_PRINT]
        lines = [" ".join([*self._setting(each), _line(each, finding.subject or "")]) for each in commands]
        return " ".join(["; ".join(lines) or self._typed, *self._extras]) + self._folder

    def _setting(self, command: Command) -> list[str]:
        """The variables and wrappers that may say where it runs."""
        variables, wrappers = [], []
        for word in command.given:
            if not (name := _ASSIGNMENT.match(word)):
                wrappers.append(word)
            elif (name[1].isupper() and _SAYS_WHERE.search(name[1])) or name[0] in self._typed:
                variables.append(word)
        return [*sorted(variables), *_far(wrappers)]

    @property
    def _typed(self) -> str:
        return str(
            next((self._input[name] for name in ("command", "cmd", "script") if name in self._input), "")
        )

    @property
    def _is_local(self) -> bool:
        return all(
            _REACH_ELSEWHERE.isdisjoint((command.program, *command.operands[:2]))
            and not _far([word for word in command.given if not _ASSIGNMENT.match(word)])
            for command in self._effects.commands
        )

    @property
    def _extras(self) -> list[str]:
        """A shell tool's other fields, such as `host`."""
        given = self._input if self._action.action_type == "shell" else {}
        return [f"{name}={given[name]}" for name in sorted(given) if name not in _SAYS_NOT_WHERE]

    @property
    def _folder(self) -> str:
        commands = self._effects.commands
        leaves = commands and commands[0].program == "cd" and "".join(commands[0].args).startswith(("/", "~"))
        return "" if leaves or self._session.cwd == "." else f", in {self._session.cwd}"


def _far(wrappers: list[str]) -> list[str]:
    return [] if all(word in _LOCAL_WRAPPERS or word.isdigit() for word in wrappers) else wrappers


def _line(command: Command, subject: str) -> str:
    """The same whatever the order of its options, and the spacing and letter case of its statement."""

    def plain(word: str) -> str:
        word = " ".join(word.split()).rstrip("; ")
        return word.lower() if word.lower() == subject else word

    groups = [[command.program]]
    for arg in map(plain, command.args):
        if arg.startswith("-"):
            groups.append([])
        groups[-1].append(f"'{arg}'" if " " in arg else arg)
    groups[1:] = sorted(groups[1:], key=lambda group: group[0].partition("=")[0])
    fed = [f"<<< '{plain(command.stdin)}'"] if command.stdin else []
    return " ".join([*(word for group in groups for word in group), *fed])
