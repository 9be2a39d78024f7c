"""What a finding is aimed at, so that a waiver for one database or host does not pass another.

Whatever is not known to be beside the point counts as part of the target. At worst a person is asked again.
"""

import re
from collections.abc import Callable
from functools import cached_property

from errata.processors.effects import Command, Effects
from errata.processors.effects.paths import Workspace, words
from errata.processors.effects.reading import follow
from errata.processors.effects.shell.wrappers import program_of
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
_LOCAL_WRAPPERS = words("sudo doas time timeout nice nohup command exec")
_REACH_ELSEWHERE = words("ssh ansible docker podman")
_ONLY_PRINT = words("echo printf cat ls pwd head tail grep wc sort sleep true set export")
_ASSIGNMENT = re.compile(r"""(?<![\w-])[A-Z_][A-Z\d_]*+=(?:'[^']*+'|"[^"]*+"|[^\s;&|)]*+)""")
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
        lines = [_line(command, finding.subject or "") for command in commands]
        if not (lines and self._is_local):  # the wrapper that says where is not among the commands
            lines = list(dict.fromkeys([" ".join(self._typed.split()), *lines]))
        return " ".join([*self._variables(), "; ".join(lines), *self._extras]) + self._folder

    @property
    def _typed(self) -> str:
        return str(
            next((self._input[name] for name in ("command", "cmd", "script") if name in self._input), "")
        )

    @property
    def _is_local(self) -> bool:
        # A wrapper after `sudo` leaves no trace in the command, so only a bare one is taken for local.
        return all(
            _REACH_ELSEWHERE.isdisjoint((command.program, *command.operands[:2]))
            and (program_of(command.typed) == command.program or self._is_barely_wrapped(command))
            for command in self._effects.commands
        )

    def _is_barely_wrapped(self, command: Command) -> bool:
        wrapped = re.findall(rf"(?<![\w-]){re.escape(command.typed)} +(?:\d+\w? +)?(\S+)", self._typed)
        programs = {each.program for each in self._effects.commands}
        return command.typed in _LOCAL_WRAPPERS and bool(wrapped) and programs.issuperset(wrapped)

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

    def _variables(self) -> list[str]:
        """One that is set for a single command, or in a subshell, shows only in the typed text."""
        typed = _ASSIGNMENT.findall(self._typed)
        used = set(re.findall(r"\$\{?(\w+)", " ".join(typed)))
        lasting = [
            f"{name}={value}"
            for variables in (self._session.variables, self._effects.variables)
            for name, value in variables.items()
            if name in used or (name.isupper() and _SAYS_WHERE.search(name))
        ]
        return [*sorted(set(lasting) - set(typed)), *typed]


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
